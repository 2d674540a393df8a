"""The Anthropic SDK as the judge, on any of its providers."""

from collections.abc import Mapping
from typing import Any, Literal

from donewhen.adapters.judges.background import BackgroundJudge, Caller

Provider = Literal["anthropic", "bedrock", "vertex", "foundry"]


class AnthropicJudge(BackgroundJudge):
    """The SDK finds its credentials in the environment, unless `client_options` gives them."""

    def __init__(
        self,
        provider: Provider,
        model: str,
        fallback_model: str | None = None,
        *,
        client_options: Mapping[str, Any] | None = None,
    ) -> None:
        def load() -> Caller:
            from donewhen.adapters.judges import anthropic_caller

            return anthropic_caller.Caller(provider, model, fallback_model, client_options or {})

        super().__init__(load)
