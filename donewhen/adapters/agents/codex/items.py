"""What each of the things that Codex does amounts to as evidence."""

import json
import re
import shlex
from collections.abc import Sequence

from donewhen.adapters.agents.claude.tools import Tool, bounded
from donewhen.adapters.loose_json import Json
from donewhen.domain.values import Item

_REFUSAL = re.compile(
    r"Read-only file system|Operation not permitted|Permission denied"
    r"|patch rejected|rejected by (?:user|policy)"
)
_COMMAND_IN_SCRIPT = re.compile(r"""\bcmd["']?\s*:\s*("(?:[^"\\]|\\.)*"|'[^']*'|`[^`]*`)""")


def item_of(done: Json) -> Item | None:
    """From one of the rollout's completed items. What a script prints is none: the model wrote the script."""
    failed = done["status"].text in ("failed", "declined")
    match done["type"].text:
        case "AgentMessage" if (text := text_of(done["content"])).strip():
            return Item("agent", text)
        case "Plan" if done["text"].text:
            return Item("agent", done["text"].text)
        case "CommandExecution":
            output, code = done["aggregated_output"].text.rstrip("\n"), done["exit_code"].value
            tool = Tool(shell_title([word.text for word in done["command"]]))
            return tool.item(f"Exit code {code}\n{output}" if code else output, failed=failed or bool(code))
        case "FileChange":
            tool = Tool(bounded(f"Patch: {' '.join(done['changes'].fields)}"), edits=True)
            return tool.item((done["stdout"].text + done["stderr"].text).strip(), failed=failed)
        case "McpToolCall":
            call = f"{done['server'].text}.{done['tool'].text}: {json.dumps(done['arguments'].value)}"
            result = done["error"]["message"].text or text_of(done["result"]["content"])
            return Tool(bounded(call)).item(result, failed=failed)
    return None


def shell_title(argv: Sequence[str]) -> str:
    is_script = len(argv) == 3 and argv[1] in ("-c", "-lc")
    return bounded(f"Shell: {argv[2] if is_script else shlex.join(argv)}")


def refusal_in(output: str) -> str | None:
    found = _REFUSAL.search(output)
    return found and found[0]


def call_title(call: Json) -> str:
    """For a call that was refused, and so left no item. It may be a script that calls the tools."""
    source = call["arguments"].text or call["input"].text
    if "*** Begin Patch" in source:
        return bounded("Patch: " + " ".join(re.findall(r"\*\*\* \w+ File: ([^\n\\]+)", source)))
    if command := _COMMAND_IN_SCRIPT.search(source):
        return bounded(f"Shell: {command[1][1:-1]}")
    return bounded(f"{call['name'].text}: {source}")


def text_of(content: Json) -> str:
    return content.text or "\n".join(part["text"].text or f"[{part['type'].text}]" for part in content)
