"""Coverage-guided fuzzing of one parser: python -m ops.fuzz PARSER SECONDS

The corpus grows in .tools/fuzz from run to run. An input that fails is saved there too: add it to the seeds.
"""

import sys
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["donewhen"]):
    from tests.fuzz.seeds import SEEDS, WORDS
    from tests.fuzz.targets import TARGETS


def fuzz(parser: str, seconds: str) -> None:
    folder = Path(__file__).parents[1] / ".tools" / "fuzz" / parser
    corpus, dictionary = folder / "corpus", folder / "dictionary"
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(SEEDS[parser]):
        (corpus / f"seed-{number}").write_text(seed)
    escaped = ("".join(f"\\x{byte:02x}" for byte in word.encode()) for word in WORDS[parser])
    dictionary.write_text("".join(f'"{word}"\n' for word in escaped))
    options = {"max_total_time": seconds, "timeout": 5, "dict": dictionary, "artifact_prefix": f"{folder}/"}
    atheris.Setup(
        [parser, str(corpus), *(f"-{name}={value}" for name, value in options.items())], TARGETS[parser]
    )
    atheris.Fuzz()


fuzz(*sys.argv[1:])
