"""Our own SQLite event table passes the suite that `eventsourcing` ships for it."""

from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

from eventsourcing.tests import persistence as suites

from donewhen.adapters.stores.sqlite import open_sqlite


class TestApplicationRecorder(suites.ApplicationRecorderTestCase):
    def create_recorder(self):
        store = open_sqlite(Path(self.enterContext(TemporaryDirectory())))
        self.addCleanup(store.close)
        return store.factory.application_recorder()

    def new_originator_id(self):
        return uuid4().hex  # our streams are named by text
