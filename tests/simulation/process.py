"""One simulated `donewhen run` or `resume`: the real service and driver, with every port call intercepted."""

from contextlib import suppress
from functools import partial

from eventsourcing.persistence import IntegrityError
from msgspec.structs import replace

from donewhen.domain.errors import Refused, StoreError, WorkspaceError
from donewhen.domain.values import Failure
from donewhen.service.launch import Interrupted
from donewhen.service.ports import Answer, TurnResult
from donewhen.service.storage.store import Recorders, Store
from donewhen.testing.stage import Stage

STORE_PORTS = ("events", "snapshots", "blobs", "leases", "lease")
REPEATABLE_PORTS = ("events", "snapshots", "blobs", "lease", "service", "children")
DELAYS = (0.5, 3, 30, 2000)
OVERSLEEPS = (0, 0, 1, 5, 60, 900)  # a real sleep may last longer than was asked, and this makes waits cheap
RESET = Failure("transient", "The connection was reset.")


class Killed(BaseException):
    pass


class _Port:
    def __init__(self, process, name, real):
        self._process, self._name, self._real = process, name, real

    def __getattr__(self, method):
        return partial(self._process.call, self._name, getattr(self._real, method))


class _Clock:
    def __init__(self, process):
        self._process, self._scheduler = process, process.world.scheduler
        self.advance = self._scheduler.sleep

    def now(self):
        return self._scheduler.now

    def sleep(self, seconds):
        self._process.call("clock", self.advance, max(seconds, self._process.world.random.choice(OVERSLEEPS)))


class _Stage(Stage):
    @property
    def rig(self):
        rig, ports = super().rig, ("agent", "judge", "workspace", "children")
        return rig._replace(**{name: _Port(self.process, name, getattr(rig, name)) for name in ports})


class Process:
    def __init__(self, world):
        self.world = world
        self.killed = self.lost_its_store = False
        self._leases = []

    @property
    def died(self):
        return self.killed or self.lost_its_store

    def main(self, command):
        self._stage = self._set_the_stage()
        try:
            command(self._stage)
        except StoreError:
            if not self.lost_its_store:
                raise
        except (Killed, Refused, Interrupted, WorkspaceError):
            pass
        assert self.died or not any(lease.held for lease in self._leases), "it kept its lease"
        self._drop_leases()

    def _set_the_stage(self):
        world, plot, factory = self.world, self.world.plot, self.world.store.factory
        port = partial(_Port, self)
        events, snapshots = factory.application_recorder(), factory.aggregate_recorder("snapshots")
        recorders = Recorders(port("events", events), port("snapshots", snapshots))
        leases = port("leases", world.store.leases)
        leases.acquire = partial(self.call, "leases", self._acquire)
        store = Store("simulated", recorders, port("blobs", world.store.blobs), leases)
        stage = _Stage(plot.turns, plot.verdicts, checks=plot.checks, store=store, clock=_Clock(self))
        # The scripts go on from where the last process left them, and so do the files.
        stage.agent.requests, stage.judge.questions = (
            world.person.agent.requests,
            world.person.judge.questions,
        )
        stage.workspace.files, stage.process = world.person.workspace.files, self
        stage.goals.advance = partial(self.call, "service", partial(self._advance, stage.goals.advance))
        world.witness.watch(self, stage)
        return stage

    def _acquire(self, goal_id):
        if lease := self.world.store.leases.acquire(goal_id):
            self._leases.append(lease)
        return lease and _Port(self, "lease", lease)

    def _advance(self, advance, *report):
        self.world.reports.append(report)
        return advance(*report)

    def _drop_leases(self):
        for lease in self._leases:
            lease.release()

    def call(self, port, function, *args, **options):
        if self.killed:  # no clean-up runs after SIGKILL
            raise Killed
        call = partial(function, *args, **options)
        match fault := self.world.fault_at(port):
            case None:
                pass
            case "crash":
                self._die()
            case "crash after":
                with suppress(Exception):
                    call()
                self._die()
            case "lost request" if port in STORE_PORTS:
                self._lose_the_store()
            case "lost request" | "lost reply":
                return self._lose(port, call)
            case "duplicate":
                return self._duplicate(port, call)
            case "delay":
                self.world.scheduler.sleep(self.world.random.choice(DELAYS))
            case "ctrl+c":
                self._stage.interrupt()
            case _:
                self.world.meddle(fault)
        return call()

    def _die(self):
        self.killed = True
        self._drop_leases()
        raise Killed

    def _lose_the_store(self):
        self.lost_its_store = True
        raise OSError(RESET.message)

    def _lose(self, port, call):
        """The call takes effect, and the caller hears what that port says when a connection breaks."""
        if port in STORE_PORTS:
            with suppress(IntegrityError):
                call()
            self._lose_the_store()
        reply = call()
        if port == "service":
            return call()
        if port == "workspace":
            raise WorkspaceError(RESET.message)
        return replace(reply, failure=RESET) if isinstance(reply, TurnResult | Answer) else reply

    def _duplicate(self, port, call):
        """Nothing can repeat a turn or a judging, but its report can come again at any time."""
        self.world.repeat_a_report()
        reply = call()
        if port in REPEATABLE_PORTS:
            with suppress(IntegrityError):
                call()
        return reply
