"""What tokens cost, from the price list that ships with `genai_prices`. Nothing is fetched."""

import threading
from typing import NamedTuple

from donewhen.adapters.loose_json import Json

_ANTHROPIC_COUNTS = (
    "input_tokens",
    "output_tokens",
    "cache_read_input_tokens",
    "cache_creation_input_tokens",
)
_PRICE_LISTS = {"bedrock": "aws", "vertex": "google", "foundry": "azure"}


class Usage(NamedTuple):
    fresh: int = 0
    output: int = 0
    cache_read: int = 0
    cache_written: int = 0

    @classmethod
    def from_anthropic(cls, usage: Json) -> "Usage":
        return cls(*(int(usage[name].number) for name in _ANTHROPIC_COUNTS))

    @property
    def tokens(self) -> int:
        return sum(self)


def price_of(usage: Usage, model: str, provider: str = "anthropic") -> float | None:
    import genai_prices

    counts = genai_prices.Usage(
        input_tokens=usage.tokens - usage.output,
        output_tokens=usage.output,
        cache_read_tokens=usage.cache_read,
        cache_write_tokens=usage.cache_written,
    )
    try:
        return float(
            genai_prices.calc_price(
                counts, model, provider_id=_PRICE_LISTS.get(provider, provider)
            ).total_price
        )
    except LookupError:
        return None


def load_prices() -> None:
    """The first look-up takes a fifth of a second, which is better spent before anyone is waiting."""
    price_of(Usage(1), "claude-haiku-5-5")


def load_prices_meanwhile() -> None:
    threading.Thread(target=load_prices, daemon=True).start()
