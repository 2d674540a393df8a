"""JSON from a program whose format is not ours. A field of the wrong shape counts as absent."""

import json
from collections.abc import Iterator


class Json:
    """Any JSON value, read with no surprises."""

    def __init__(self, value: object) -> None:
        self.value = value

    @classmethod
    def decode(cls, data: bytes) -> "Json":
        try:
            return cls(json.loads(data.decode(errors="replace")))
        except (ValueError, RecursionError):
            return cls(None)

    def __getitem__(self, key: str) -> "Json":
        return Json(self.value.get(key) if isinstance(self.value, dict) else None)

    def __iter__(self) -> Iterator["Json"]:
        return map(Json, self.value if isinstance(self.value, list) else ())

    def __bool__(self) -> bool:
        return bool(self.value)

    @property
    def fields(self) -> dict[str, "Json"]:
        return {key: self[key] for key in self.value} if isinstance(self.value, dict) else {}

    @property
    def text(self) -> str:
        # JavaScript can cut a string inside a character, and half of one cannot be stored.
        return self.value.encode(errors="replace").decode() if isinstance(self.value, str) else ""

    @property
    def number(self) -> float:
        return self.value if isinstance(self.value, int | float) and 0 <= self.value < 1e15 else 0
