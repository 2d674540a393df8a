"""Keep a coding agent working until checks and a judge show that the job is done."""

# Every command and hook imports this package, so it loads nothing, not even `typing`, until a name is used.
TYPE_CHECKING = False

# ruff: noqa: F405
__all__ = [
    "DonewhenError",
    "Failure",
    "Refused",
    "Reply",
    "Result",
    "Steps",
    "ToolCall",
    "Turn",
    "clear",
    "edit",
    "fork",
    "parse_command",
    "pause",
    "receipt",
    "resume",
    "run",
    "run_async",
    "start",
    "status",
]

if TYPE_CHECKING:
    from donewhen.api import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'donewhen' has no attribute {name!r}")
        from donewhen import api

        return getattr(api, name)

    def __dir__() -> list[str]:
        return __all__
