"""The steps that a driver can be asked to take. A step's id is the version of the event that began it."""

from typing import ClassVar

from donewhen.domain.values import Spend, StepKind, TurnReason, Value, WaitReason


class RunTurn(Value, frozen=True, tag="turn"):
    kind: ClassVar[StepKind] = "turn"
    id: int
    deadline: float | None
    number: int
    why: TurnReason
    retry: bool = False
    charged: Spend = Spend()  # what it has reported so far


class RunGuards(Value, frozen=True, tag="guards"):
    kind: ClassVar[StepKind] = "guards"
    id: int
    deadline: float


class AskJudge(Value, frozen=True, tag="judge"):
    kind: ClassVar[StepKind] = "judge"
    id: int
    deadline: float
    wide: bool = False


class Wait(Value, frozen=True, tag="wait"):
    kind: ClassVar[str] = "wait"
    id: int
    deadline: float
    reason: WaitReason
    note: str = ""


class Stop(Value, frozen=True, tag="stop"):
    pass


Work = RunTurn | RunGuards | AskJudge
Step = Work | Wait | Stop
