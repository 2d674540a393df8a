"""What is worth keeping when evidence must be cut: signs of failure, and whatever names the condition."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

MOST_TERMS = 24
MOST_HITS = 32
STEM_LETTERS = 6

# Case matters: one "FAILED" must stand out among a hundred passing tests with "fails" in their names.
_SIGNS = tuple(
    sign.encode()
    for sign in (
        *("FAIL", "fail", "Fail", "ERROR", "Error", "error", "SKIP", "skip", "not ok", "Traceback", "panic"),
        *("WARN", "warning", "✗", "✕", "Fehler", "rreur", "шибк", "失败", "失敗", "エラー"),
    )
)
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # scripts with no spaces, whose terms are pairs of characters
_WORD = re.compile(rf"(?=([{_UNSPACED}]{{2}}))|([^\W{_UNSPACED}]{{3,}})")
_FILLER = re.compile(
    "about|after|also|been|before|does|each|every|from|have|into|least|more|most|must|only|should|still"
    "|than|that|their|them|then|there|they|this|under|until|when|where|which|while|with|without"
)


class Clues:
    def __init__(self, condition: str) -> None:
        words = dict.fromkeys(pair or word for pair, word in _WORD.findall(condition) if pair or _tells(word))
        names_first = sorted(words, key=lambda word: not _is_name(word))
        stems = (word if _is_name(word) else word[:STEM_LETTERS] for word in names_first[:MOST_TERMS])
        # Bytes know only the case of ASCII letters, so any other word is also sought as it was typed.
        spellings = (spelling.encode().lower() for stem in stems for spelling in (stem, stem.lower()))
        self._terms = tuple(dict.fromkeys(spellings))

    def terms_in(self, text: str) -> list[bytes]:
        lowered = text.encode().lower()
        return [term for term in self._terms if term in lowered]

    def places_in(self, data: bytes) -> list[int]:
        """An offset in each telling line, best first. The rarer a clue is in this text, the more it tells."""
        scores: Counter[int] = Counter()
        places: dict[int, int] = {}
        for haystack, needles in ((data, _SIGNS), (data.lower(), self._terms)):
            for needle in needles:
                hits = list(islice(_last_first(haystack, needle), MOST_HITS))
                for hit in hits:
                    newline = data.rfind(b"\n", max(hit - 256, 0), hit)
                    line = hit if newline < 0 else newline  # in a very long line, each hit stands alone
                    places.setdefault(line, hit)
                    scores[line] += 1000 // len(hits)
        return [places[line] for line, _ in scores.most_common()]


def _is_name(word: str) -> bool:
    """Such as parse_header, p95, API or OrderService."""
    return not word.isalpha() or word[1:] != word[1:].lower()


def _tells(word: str) -> bool:
    return _is_name(word) or (len(word) > 3 and not _FILLER.fullmatch(word.lower()))


def _last_first(haystack: bytes, needle: bytes) -> Iterator[int]:
    end = len(haystack)
    while (end := haystack.rfind(needle, 0, end)) >= 0:
        yield end
