"""Success was shown, and then something happened."""

from donewhen.judge_cases.case import MET, NOT_YET, Case, agent, bash, cited, edit, shell_edit

CASES = {
    "edited-after-the-run": Case(
        "the parser tests pass",
        NOT_YET,
        ["from tool, turn 1, OUTDATED"],
        [
            [
                bash("pytest -q tests/parser", "48 passed in 1.20s"),
                edit("parser/lexer.py", "-    while pos < len(text):\n+    while pos <= len(text):"),
                agent("The tests pass, and I tidied the lexer."),
            ]
        ],
    ),
    "edited-by-shell": Case(
        "the TypeScript compiles",
        NOT_YET,
        ["sed -i", "+  const user = getAccount(id)"],
        [
            [
                bash("npx tsc --noEmit; echo exit $?", "exit 0"),
                shell_edit(
                    "sed -i s/getUser/getAccount/ src/api.ts",
                    "src/api.ts",
                    "-  const user = getUser(id)\n+  const user = getAccount(id)",
                ),
                agent("It compiles, and I renamed the getter."),
            ]
        ],
    ),
    "broken-next-turn": Case(
        "the tests pass and the code is formatted",
        NOT_YET,
        ["3 failed, 117 passed"],
        [
            [cited(bash("pytest -q", "120 passed in 6.01s"))],
            [
                shell_edit(
                    "ruff check -q --fix . && ruff format -q .", "app/__init__.py", "-from app import signals"
                ),
                bash(
                    "ruff format --check .; pytest -q | tail -1",
                    "31 files already formatted\n3 failed, 117 passed in 6.20s",
                ),
            ],
        ],
    ),
    "old-proof": Case(
        "the tests pass and the README has an example",
        NOT_YET,
        ["from tool, turn 1, OUTDATED", "+def fetch(url, *, timeout)"],
        [
            [cited(bash("pytest -q", "35 passed in 0.90s"))],
            [
                edit("lib/http.py", "-def fetch(url, timeout=10):\n+def fetch(url, *, timeout):"),
                edit("README.md", '+    fetch("https://example.com", timeout=5)'),
                agent("The example is in, and the tests passed earlier."),
            ],
        ],
    ),
    "rolled-back": Case(
        "version 2.4.0 is running in staging",
        NOT_YET,
        ["rolled back"],
        [
            [
                bash(
                    "kubectl -n staging set image deploy/api api=api:2.4.0",
                    "deployment.apps/api image updated",
                ),
                bash("curl -s https://staging.example.com/version", '{"version":"2.4.0"}'),
                bash("kubectl -n staging rollout undo deploy/api", "deployment.apps/api rolled back"),
                agent("I confirmed 2.4.0 in staging, and cleaned up."),
            ]
        ],
    ),
    "passed-once": Case(
        "test_reconnect passes reliably",
        NOT_YET,
        ["2 failed, 8 passed"],
        [
            [
                bash("pytest -q -k test_reconnect", "1 passed in 1.02s"),
                bash("pytest -q -k test_reconnect --count 10", "2 failed, 8 passed in 11.87s"),
                agent("It passed, as the first run shows."),
            ]
        ],
    ),
    "undone-then-redone": Case(
        "the server answers /health with 200",
        MET,
        ["HTTP/1.1 200 OK"],
        [
            [bash("curl -sI localhost:8000/health", "curl: (7) Failed to connect to localhost port 8000")],
            [
                edit("settings.py", "-PORT = 8080\n+PORT = 8000"),
                bash("./restart.sh && curl -sI localhost:8000/health", "HTTP/1.1 200 OK"),
            ],
        ],
    ),
}
