"""Our own SQLite recorders pass the suites that `eventsourcing` ships."""

from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

from eventsourcing.tests import persistence as suites

from donewhen.adapters.stores.sqlite import open_sqlite


class OnSQLite:
    def setUp(self):
        store = open_sqlite(Path(self.enterContext(TemporaryDirectory())))
        self.addCleanup(store.close)
        self.factory = store.factory

    def new_originator_id(self):
        return uuid4().hex  # our streams are named by text


class TestAggregateRecorder(OnSQLite, suites.AggregateRecorderTestCase):
    def create_recorder(self):
        return self.factory.aggregate_recorder(purpose="snapshots")


class TestApplicationRecorder(OnSQLite, suites.ApplicationRecorderTestCase):
    def create_recorder(self):
        return self.factory.application_recorder()
