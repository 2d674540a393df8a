"""The `codex` command as the judge, which works with a subscription and no API key."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from donewhen.adapters.agents.codex.errors import error_from
from donewhen.adapters.agents.codex.setup import Setup
from donewhen.adapters.judges.choice import HOSTS_OWN_MODEL
from donewhen.adapters.judges.claude_command import TIMEOUT_SECONDS
from donewhen.adapters.loose_json import Json
from donewhen.adapters.model_errors import ModelError, cannot_start, exited
from donewhen.adapters.processes import Processes, Ran
from donewhen.domain.values import Failure, Spend
from donewhen.service.ports import Answer, Question, Watch

_READ_ONLY = ("exec", "--json", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only")
# As settings, since Codex passes over one that it does not know, but refuses such a --disable.
_FEATURES_OFF = (
    *("hooks", "goals", "apps", "plugins", "memories", "multi_agent", "shell_tool", "shell_snapshot"),
    *("view_image", "image_generation", "sleep_tool", "tool_suggest", "unbounded_connection_retries"),
)
_NOTHING_BUT_THE_MODEL = (
    *(f"features.{name}=false" for name in _FEATURES_OFF),
    *("agents.enabled=false", "tools.experimental_request_user_input.enabled=false", "web_search=disabled"),
    *("skills.include_instructions=false", "include_permissions_instructions=false", "notify=[]"),
    *("include_environment_context=false", "include_collaboration_mode_instructions=false"),
    *('developer_instructions=""', "project_doc_max_bytes=0", "model_reasoning_effort=low"),
)
# Some tools cannot be turned off, and a call to one shows only in this log.
_LOG_TOOL_CALLS = {"RUST_LOG": "codex_core::stream_events_utils=info"}
_LOGGED_CALL = re.compile(r"ToolCall: (\S+)")
_NO_TOOL = ("", "agent_message", "reasoning", "error")
_LACKS_MODEL = re.compile(r"status 404|model_not_found|model is not supported")


class CodexCommandJudge:
    def __init__(
        self,
        processes: Processes,
        model: str,
        fallback_model: str | None,
        setup: Setup,
        env: Mapping[str, str],
    ) -> None:
        self._processes, self._model, self._fallback_model = processes, model, fallback_model
        settings = [
            *_NOTHING_BUT_THE_MODEL,
            *(f"mcp_servers.{name}.enabled=false" for name in setup.mcp_servers),
        ]
        self._argv = ["codex", *_READ_ONLY, *setup.provider_args, *(f"--config={each}" for each in settings)]
        self._env = {**env, **_LOG_TOOL_CALLS}

    def ask(self, question: Question, watch: Watch) -> Answer | None:
        try:
            ran = self._run(question, watch)
        except OSError as error:
            return Answer(failure=cannot_start("codex", error))
        if ran.stopped:
            return None
        answer = replace(_answer(ran), model=self._model)
        if not (failure := answer.failure):
            return answer
        if self._fallback_model and _LACKS_MODEL.search(failure.message):
            self._model, self._fallback_model = self._fallback_model, None
            return self.ask(question, watch)
        message = f"The judge ({self._model}, through the codex command) failed: {failure.message}"
        return replace(answer, failure=replace(failure, message=message))

    def _run(self, question: Question, watch: Watch) -> Ran:
        with TemporaryDirectory(prefix="donewhen-judge-") as folder:
            system, schema = Path(folder, "system.md"), Path(folder, "schema.json")
            system.write_text(question.system)
            schema.write_text(json.dumps(question.schema))
            model = [] if self._model == HOSTS_OWN_MODEL else [f"--model={self._model}"]
            files = [f"--config=model_instructions_file={system}", f"--output-schema={schema}"]
            return self._processes.run(
                [*self._argv, *model, *files, "-"],
                cwd=Path("/"),  # belongs to no project, and no agent can leave instructions in it
                env=self._env,
                watch=watch,
                input=question.prompt.encode(errors="replace"),
                timeout=TIMEOUT_SECONDS,
                separate_stderr=True,
                kill_leftovers=True,
            )


def _answer(ran: Ran) -> Answer:
    if ran.exit_code is None:
        return Answer(failure=Failure("transient", f"It gave no answer in {TIMEOUT_SECONDS} s"))
    events = [event for line in ran.output.encode().splitlines() if (event := Json.decode(line))]
    end = next((event for event in events if event["type"].text in ("turn.completed", "turn.failed")), None)
    if end is None:
        return Answer(failure=exited("codex", ran.exit_code, ran.errors, was_up=bool(events)))
    if end["error"]:
        error = error_from(end["error"]["message"].text)
        return Answer(too_long=True) if error.overflowed else Answer(failure=error.failure())
    spend = Spend(int(end["usage"]["input_tokens"].number + end["usage"]["output_tokens"].number) or None)
    items = [event["item"] for event in events]
    shown = (item["type"].text for item in items if item["type"].text not in _NO_TOOL)
    if tools := [*_LOGGED_CALL.findall(ran.errors), *shown]:
        trouble = ModelError(f"It used a tool ({tools[0]}), so its reply does not rest on the evidence alone")
        return Answer(spend=spend, failure=trouble.failure())
    text = "\n".join(item["text"].text for item in items if item["type"].text == "agent_message")
    return Answer(text, spend, failure=None if text.strip() else Failure("transient", "Its reply was empty"))
