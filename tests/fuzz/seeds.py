"""Where fuzzing starts: whole inputs, among them each that once found a fault, and words to splice in."""

import json

from tests.fuzz import exports


def _lines(*records):
    return "\n".join(map(json.dumps, records))


def _assistant(*content, **more):
    message = {"id": "m", "model": "x", "content": content, "usage": {"input_tokens": 3}}
    return {"type": "assistant", "message": message, **more}


_CALL = {"type": "tool_use", "id": "c", "name": "Bash", "input": {"command": "ls", "timeout": 5}}
_RESULT = {"type": "tool_result", "tool_use_id": "c", "content": [{"type": "text", "text": "a"}]}
_USAGE = {"total_cost_usd": 0.5, "modelUsage": {"m": {"inputTokens": 3}}}
_MET = '{"criteria":[{"criterion":"a","met":true,"evidence":["E7"]}],"verdict":"met","reason":"ok"}'

SEEDS = {
    "importer": exports.SEEDS,
    "grammar": [
        "/donewhen clear 3fa9",
        "/goal it's done --turns=3 --tokens 2m --time 1h30m --budget-usd $5",
        'set `fmt --check` passes --check "a \\"b\\"" --protect \'tests/**\' --no-trust-agent',
        "resume 3fa9c2d1 --take \u2014turns none --judge-model \u201cm\u201d --stall-after 1,000",
        "edit 3fa9 the tests pass\nand lint is clean",
        "stop the flaky tests --max-turns 3",
    ],
    "stream": [
        _lines(
            _assistant({"type": "text", "text": "Hi"}, _CALL),
            {"type": "user", "message": {"content": [_RESULT]}, "tool_use_result": {"backgroundTaskId": "b"}},
            {"type": "system", "subtype": "task_notification", "tool_use_id": "c", "summary": "exit code 1"},
        ),
        _lines(
            {"type": "result", "permission_denials": [{"tool_name": "x", "tool_input": {"a": 1}}], **_USAGE}
        ),
        _lines({"type": "result", "is_error": True, "api_error_status": 429, "errors": ["limit"], **_USAGE}),
        _lines(
            _assistant({"type": "text", "text": "usage limits. Access on 2026-05-01 at 00:00 UTC"}, error="e")
        ),
        _lines({"type": "system", "subtype": "api_retry", "attempt": 1, "permissionMode": "plan"}),
        _lines({"type": "system", "subtype": "background_tasks_changed", "tasks": [{"description": "d"}]}),
        _lines(
            {"type": "control_response", "response": {"request_id": "usage", "response": {"session": _USAGE}}}
        ),
    ],
    "verdicts": [
        _MET,
        f"Here it is:\n```json\n{_MET}\n```",
        f"{_MET} {_MET}",
        '{"criteria":[],"verdict":"wait","reason":"\\u00e9","wait_seconds":1.5e2}',
        '{"verdict":"met","reason":"\\ud800"}',
        '{"verdict":"wait","reason":"","wait_seconds":1' + "0" * 400 + "}",
    ],
}

_JSON = [*'{}[]",:', "null", "true", "NaN", "Infinity", "1e999", "-1", "9" * 30, "\\ud800", "\\u0000"]
WORDS = {
    "importer": [*_JSON, *exports.WORDS],
    "grammar": [
        *[
            "status",
            "set",
            "edit",
            "pause",
            "resume",
            "take",
            "clear",
            "stop",
            "help",
            "none",
            "/goal",
            "3fa9",
        ],
        *["--turns", "--tokens", "--time", "--check", "--protect", "--take", "--no-", "--trust-agent"],
        *" \n=\"'`\\\u201c\u201d\u2014\u00a0\u0663",
    ],
    "stream": [
        *_JSON,
        "\n",
        '"is_error":true,',
        '"structured_output":',
        '"error":"rate_limit",',
        "resets 3pm",
    ],
    "verdicts": [
        *_JSON,
        '"verdict":',
        '"reason":',
        '"criteria":',
        '"wait_seconds":',
        '"met"',
        '"wait"',
        "```",
    ],
}
