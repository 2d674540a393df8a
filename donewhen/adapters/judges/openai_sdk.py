"""The OpenAI SDK as the judge, on OpenAI itself or on any server that speaks Chat Completions."""

from collections.abc import Mapping

from donewhen.adapters.judges.background import BackgroundJudge, Caller


class OpenAIJudge(BackgroundJudge):
    def __init__(self, model: str, fallback_model: str | None, env: Mapping[str, str]) -> None:
        def load() -> Caller:
            from donewhen.adapters.judges import openai_caller

            return openai_caller.Caller(model, fallback_model, env)

        super().__init__(load)
