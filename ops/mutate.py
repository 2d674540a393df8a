"""Mutation testing of the domain: python -m ops.mutate [MODULE ...]

Each mutant is one small change to a scratch copy, which the domain's tests must notice. The changes are made
here because much of the domain is tables and decorated functions, which mutmut leaves alone.
"""

import ast
import compileall
import gc
import os
import shutil
import signal
import sys
from collections import ChainMap
from collections.abc import Iterable, Iterator
from copy import copy
from importlib import import_module
from importlib.util import cache_from_source
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).parent.parent
TARGET = 0.95
CPU_SECONDS = 60
SHARED_IMPORTS = (
    "eventsourcing.application",
    "eventsourcing.popo",
    "msgspec",
    "pathspec",
    "pytest",
    "sqlite3",
)
SEARCH = "test_search"

_PAIRS = [
    (ast.Add, ast.Sub),
    (ast.And, ast.Or),
    (ast.Eq, ast.NotEq),
    (ast.Is, ast.IsNot),
    (ast.In, ast.NotIn),
]
_PAIRS += [(ast.Lt, ast.LtE), (ast.Gt, ast.GtE), (ast.Mult, ast.Div), ("min", "max"), ("any", "all")]
SWAPS = {**dict(_PAIRS), **{right: left for left, right in _PAIRS}, ast.Pow: ast.Mult}


def changed(node: ast.AST, **fields: object) -> ast.AST:
    variant = copy(node)
    vars(variant).update(fields)
    return variant


def without(entries: list, index: int) -> list:
    return entries[:index] + entries[index + 1 :]


def variants(node: ast.AST) -> Iterator[ast.AST]:
    match node:
        case ast.Constant(value=bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(value=int(value) | float(value)):
            yield ast.Constant(value + 1)
        case ast.Constant(value=str(value)):
            yield ast.Constant(f"X{value}")
        case ast.Name(id=name) if name in SWAPS:
            yield changed(node, id=SWAPS[name])
        case ast.BinOp(op=op) if type(op) in SWAPS:
            yield changed(node, op=SWAPS[type(op)]())
        case ast.BoolOp(op=op, values=values):
            yield changed(node, op=SWAPS[type(op)]())
            yield from (changed(node, values=without(values, i)) for i in range(len(values)))
        case ast.Compare(ops=ops):
            for i, op in enumerate(ops):
                yield changed(node, ops=[*ops[:i], SWAPS[type(op)](), *ops[i + 1 :]])
        case ast.UnaryOp(operand=operand):
            yield operand
        case ast.If() | ast.IfExp():
            yield from (changed(node, test=ast.Constant(always)) for always in (True, False))
        case ast.Dict(keys=keys, values=values):
            yield from (
                changed(node, keys=without(keys, i), values=without(values, i)) for i in range(len(keys))
            )
        case ast.Tuple(elts=items, ctx=ast.Load()) | ast.Set(elts=items):
            yield from (changed(node, elts=without(items, i)) for i in range(len(items)))
        case ast.Call(keywords=keywords):
            yield from (changed(node, keywords=without(keywords, i)) for i in range(len(keywords)))
        case ast.Expr(value=ast.Call()) | ast.Raise() | ast.AugAssign() | ast.Return(value=None):
            yield ast.Pass()


def is_behaviour(field: str, node: object) -> bool:
    """Types, docstrings, asserts and a struct's options are not. Its tag is: it is the stored format."""
    match node:
        case ast.Expr(value=ast.Constant()) | ast.Assert() | ast.Call(func=ast.Name(id="TypeVar")):
            return False
        case ast.Subscript(value=ast.Name(id="Literal" | "dict")) | ast.keyword(arg="frozen" | "gc"):
            return False
        case ast.keyword(arg="kw_only" | "omit_defaults"):
            return False
    return isinstance(node, ast.AST) and field not in ("annotation", "returns")


def mutate(parent: ast.AST) -> Iterator[tuple[ast.AST, ast.AST]]:
    """Makes each change in turn, in place. Yields the original node and what stands in for it."""
    for field, value in ast.iter_fields(parent):
        children = value if isinstance(value, list) else [value]
        for i, child in enumerate(children):
            if is_behaviour(field, child):
                for variant in variants(child):
                    setattr(
                        parent,
                        field,
                        [*value[:i], variant, *value[i + 1 :]] if children is value else variant,
                    )
                    yield child, variant
                setattr(parent, field, value)
                yield from mutate(child)


def run_tests(module: str) -> None:
    """These tests use no fixtures, and pytest would take several times as long to start as they do to run."""
    for name, test in vars(import_module(f"tests.domain.{module}")).items():
        if name.startswith("test_"):
            axes = [cases_of(*mark.args) for mark in getattr(test, "pytestmark", ())]
            for cases in product(*axes):
                test(**ChainMap(*cases))


def cases_of(names: str | tuple[str, ...], values: Iterable) -> list[dict]:
    return [
        {names: case} if isinstance(names, str) else dict(zip(names, case, strict=True)) for case in values
    ]


def tests_pass(*, with_search: bool) -> bool:
    """In a forked child, which has yet to import the domain."""
    exact = sorted({path.stem for path in Path("tests/domain").glob("test_*.py")} - {SEARCH})
    if (child := os.fork()) == 0:
        try:
            signal.setitimer(signal.ITIMER_VIRTUAL, CPU_SECONDS if with_search else CPU_SECONDS / 20)
            for module in [*exact, SEARCH] if with_search else exact:
                run_tests(module)
            os._exit(0)
        finally:
            os._exit(1)
    return os.waitpid(child, 0)[1] == 0


def try_mutants(module: Path) -> Iterator[bool]:
    """Whether each was killed. Only the table's need the slow search: nothing else reads `leads_to`."""
    source = module.read_text()
    tree = ast.parse(source)
    Path(cache_from_source(str(module))).unlink()
    for original, variant in mutate(tree):
        module.write_text(ast.unparse(tree))
        survived = tests_pass(with_search=module.stem == "table" and not isinstance(original, ast.Constant))
        if survived:
            before, after = (set(ast.unparse(node).split()) for node in (original, variant))
            change = f"{' '.join(sorted(before - after))[:70]} -> {' '.join(sorted(after - before))[:70]}"
            print(f"survived {module}:{original.lineno} {type(original).__name__}: {change}", flush=True)
        yield not survived
    module.write_text(source)
    compileall.compile_file(module, quiet=1)


def main(names: list[str]) -> int:
    with TemporaryDirectory() as scratch:
        for folder in ("donewhen", "tests/domain"):
            shutil.copytree(
                ROOT / folder, Path(scratch, folder), ignore=shutil.ignore_patterns("__pycache__")
            )
        shutil.copy(ROOT / "pyproject.toml", scratch)
        os.chdir(scratch)
        sys.path.insert(0, scratch)
        compileall.compile_dir(".", quiet=1)
        sys.dont_write_bytecode = True
        for name in SHARED_IMPORTS:
            import_module(name)
        gc.disable()  # a collection in a child would copy every page that it shares
        if not tests_pass(with_search=True):
            sys.exit("The domain's tests fail before any mutation.")
        modules = [
            path for path in sorted(Path("donewhen/domain").glob("*.py")) if not names or path.stem in names
        ]
        killed = [outcome for module in modules for outcome in try_mutants(module)]
    print(f"Killed {sum(killed):,} of {len(killed):,} mutants: {sum(killed) / len(killed):.1%}.")
    return int(sum(killed) < TARGET * len(killed))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
