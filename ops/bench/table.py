"""The table of results, in Markdown, a row at a time."""

from typing import NamedTuple

_WIDTHS = (78, 12, 12, 7, 10, 6)


class Row(NamedTuple):
    """`peer` is whatever `ours` is compared with. The target bounds `ours / peer`; a row may have none."""

    measure: str
    peer: float
    ours: float
    unit: str
    at_most: float | None = None
    at_least: float | None = None

    @property
    def ratio(self) -> float:
        return self.ours / self.peer

    @property
    def met(self) -> bool:
        return (self.at_least or 0) <= self.ratio <= (self.at_most or self.ratio)

    def __str__(self) -> str:
        bounds = (("<=", self.at_most), (">=", self.at_least))
        target = " ".join(f"{sign} {bound:.3g}" for sign, bound in bounds if bound)
        figures = (f"{_figure(value)} {self.unit}" for value in (self.peer, self.ours))
        outcome = ("met" if self.met else "MISSED") if target else ""
        return _line(self.measure, *figures, _figure(self.ratio), target, outcome)


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _line(*cells: str) -> str:
    return f"| {' | '.join(cell.ljust(width) for cell, width in zip(cells, _WIDTHS, strict=True))} |"


HEADING = "\n".join(
    [_line("Measure", "Peer", "Ours", "Ratio", "Target", "Result"), _line(*("-" * n for n in _WIDTHS))]
)
