"""python -m ops.bench [NAME ...]"""

import pkgutil
import sys
from collections.abc import Callable, Iterable
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from ops.bench.table import HEADING, Row

BENCHMARKS: dict[str, Callable[[Path], Iterable[Row]]] = {
    name: measure
    for module in pkgutil.iter_modules([str(Path(__file__).parent)])
    if module.name.endswith("_rows")
    for name, measure in import_module(f"ops.bench.{module.name}").ROWS.items()
}


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(BENCHMARKS)))
def main(names: tuple[str, ...]) -> None:
    """Run the named benchmarks, or all of them. Exits 1 if a target is missed."""
    click.echo(HEADING)
    missed = False
    for name in names or BENCHMARKS:
        with TemporaryDirectory(prefix="donewhen-bench-") as scratch:
            for row in BENCHMARKS[name](Path(scratch)):
                click.echo(row)
                missed |= not row.met
    sys.exit(missed)


main(prog_name="python -m ops.bench")
