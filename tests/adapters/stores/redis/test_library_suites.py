"""The suites that `eventsourcing` ships for persistence modules."""

from eventsourcing.application import Application
from eventsourcing.domain import Aggregate
from eventsourcing.tests import persistence as suites
from eventsourcing.utils import Environment

from donewhen.adapters.stores.redis import factory, recorders
from tests.support.redis_servers import shared_server


def environment():
    return {"PERSISTENCE_MODULE": factory.__name__, "REDIS_URL": shared_server().url()}


class OnRedis:
    def setUp(self):
        self.factory = factory.RedisFactory(environment())
        self.addCleanup(self.factory.close)


class TestAggregateRecorder(OnRedis, suites.AggregateRecorderTestCase):
    def create_recorder(self):
        return self.factory.aggregate_recorder()


class TestApplicationRecorder(OnRedis, suites.ApplicationRecorderTestCase):
    def create_recorder(self):
        return self.factory.application_recorder()

    def test_insert_subscribe(self):
        self.optional_test_insert_subscribe()


class TestTrackingRecorder(OnRedis, suites.TrackingRecorderTestCase):
    def create_recorder(self):
        return self.factory.tracking_recorder()


class TestProcessRecorder(OnRedis, suites.ProcessRecorderTestCase):
    def create_recorder(self):
        return self.factory.process_recorder()


class TestNonInterleavingIds(OnRedis, suites.NonInterleavingNotificationIDsBaseCase):
    def create_recorder(self):
        return self.factory.application_recorder()


class OwnTrackingRecorder(recorders.RedisTrackingRecorder):
    pass


class TestFactory(suites.InfrastructureFactoryTestCase):
    def setUp(self):
        self.env = Environment("TestCase", environment())
        super().setUp()

    def expected_factory_class(self):
        return factory.RedisFactory

    def expected_aggregate_recorder_class(self):
        return recorders.RedisAggregateRecorder

    def expected_application_recorder_class(self):
        return recorders.RedisApplicationRecorder

    def expected_tracking_recorder_class(self):
        return recorders.RedisTrackingRecorder

    def tracking_recorder_subclass(self):
        return OwnTrackingRecorder

    def expected_process_recorder_class(self):
        return recorders.RedisProcessRecorder


def test_a_stock_application_runs_on_it_with_snapshots():
    env = {**environment(), "IS_SNAPSHOTTING_ENABLED": "yes"}
    with Application(env) as writer, Application(env) as reader:
        aggregate = Aggregate()
        aggregate.trigger_event(Aggregate.Event)
        writer.save(aggregate)
        writer.take_snapshot(aggregate.id)
        assert [snapshot.originator_version for snapshot in reader.snapshots.get(aggregate.id)] == [2]
        assert reader.repository.get(aggregate.id) == aggregate
        assert [notification.id for notification in reader.notification_log.select(1, 10)] == [1, 2]
