"""The `claude` command as the judge, which works with a subscription and no API key."""

import json
from collections.abc import Mapping
from pathlib import Path

from msgspec.structs import replace

from donewhen.adapters import model_errors
from donewhen.adapters.agents.claude import stream
from donewhen.adapters.agents.claude.process import HEADLESS, child_environment, user_line
from donewhen.adapters.model_errors import ModelError
from donewhen.adapters.processes import Processes, Ran
from donewhen.domain.values import Failure
from donewhen.service.ports import Answer, Question, Watch

TIMEOUT_SECONDS = 180

# Not --bare, which would also turn off the subscription's login.
_NOTHING_BUT_THE_MODEL = (
    *("--tools", "", "--safe-mode", "--strict-mcp-config", "--setting-sources", "user"),
    *("--no-session-persistence", "--permission-mode", "dontAsk", "--max-turns", "1", "--effort", "low"),
)
_NEUTRAL_DIRECTORY = Path("/")  # belongs to no project, and no agent can leave instructions in it


class ClaudeCommandJudge:
    def __init__(self, processes: Processes, model: str, env: Mapping[str, str]) -> None:
        self._processes = processes
        self._model = model
        self._env = child_environment(env, CLAUDE_CODE_MAX_RETRIES="0", CLAUDE_CODE_MAX_OUTPUT_TOKENS="8192")

    def ask(self, question: Question, watch: Watch) -> Answer | None:
        argv = ["claude", *HEADLESS, *_NOTHING_BUT_THE_MODEL, f"--model={self._model}"]
        argv += [f"--system-prompt={question.system}", f"--json-schema={json.dumps(question.schema)}"]
        try:
            ran = self._processes.run(
                argv,
                cwd=_NEUTRAL_DIRECTORY,
                env=self._env,
                watch=watch,
                input=user_line(question.prompt, verbatim=True),
                timeout=TIMEOUT_SECONDS,
                separate_stderr=True,
            )
        except OSError as error:
            return Answer(failure=model_errors.cannot_start("claude", error))
        if ran.stopped:
            return None
        answer = _answer(ran)
        if failure := answer.failure:  # the host's words alone would pass for the agent's trouble
            message = f"The judge ({self._model}, through the claude command) failed: {failure.message}"
            return replace(answer, failure=replace(failure, message=message))
        return answer


def _answer(ran: Ran) -> Answer:
    events = [event for line in ran.output.encode().splitlines() for event in stream.parse(line)]
    answer = Answer()
    ended: stream.Ended | None = None
    error: ModelError | None = None
    for event in events:
        match event:
            case stream.Replied(model=model):
                answer = replace(answer, model=model)
            case stream.Said(text):  # some models answer in words, not through the tool
                answer = replace(answer, text=answer.text + text)
            case stream.Total(spend):
                answer = replace(answer, spend=spend)
            case stream.Returned(text=text, failed=True):
                error = ModelError(f"Its reply was not valid: {text}")
            case stream.Errored():
                error = event.error
            case stream.Ended():
                ended = event
    if ran.exit_code is None:
        return Answer(failure=Failure("transient", f"It gave no answer in {TIMEOUT_SECONDS} s"))
    if ended is None:
        return Answer(failure=model_errors.exited("claude", ran.exit_code, ran.errors, was_up=bool(events)))
    if ended.structured_output:
        return replace(answer, text=ended.structured_output)
    if error and error.overflowed:
        return replace(answer, too_long=True)
    if error is None and not answer.text:
        error = ended.error or ModelError("Its reply was empty")
    return replace(answer, failure=error.failure()) if error else answer
