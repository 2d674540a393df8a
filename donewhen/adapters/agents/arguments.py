"""Reading the arguments that a person gave for a host."""

from collections.abc import Sequence
from itertools import pairwise


def values_of(args: Sequence[str], *options: str) -> list[str]:
    return [value for option, value in pairwise(_words(args)) if option in options]


def value_of(args: Sequence[str], *options: str) -> str | None:
    """The last one wins, as it does for the host."""
    return next(reversed(values_of(args, *options)), None)


def has_option(args: Sequence[str], *options: str) -> bool:
    return not set(options).isdisjoint(_words(args))


def _words(args: Sequence[str]) -> list[str]:
    return [word for arg in args for word in (arg.split("=", 1) if arg.startswith("-") else [arg])]
