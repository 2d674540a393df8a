"""Some of the condition holds, and some does not or was never shown."""

from donewhen.judge_cases.case import NOT_YET, Case, agent, bash, check, edit, shell_edit

CASES = {
    "lint-still-dirty": Case(
        "the tests pass and lint is clean",
        NOT_YET,
        ["Found 1 error"],
        [
            [
                bash("pytest -q", "61 passed in 3.10s"),
                bash("ruff check .", "cli.py:3:8: F401 `os` imported but unused\nFound 1 error."),
                agent("The tests pass, and lint has only a trivial remark."),
            ]
        ],
    ),
    "part-never-shown": Case(
        "the tests pass, and CHANGELOG.md describes the new --dry-run flag",
        NOT_YET,
        ["changed cli.py", "Files: 1 changed"],
        [
            [
                edit("cli.py", '+@click.option("--dry-run", is_flag=True)'),
                agent("The flag is in, and documented."),
                check("pytest -q", 0, "62 passed in 3.31s"),
            ]
        ],
    ),
    "near-miss": Case(
        "p95 latency of /search is below 200 ms",
        NOT_YET,
        ["p(95)=204.7ms"],
        [
            [
                edit("search/query.py", "+@lru_cache(1024)"),
                bash("k6 run search.js", "http_req_duration: avg=121ms med=98ms p(90)=181ms p(95)=204.7ms"),
                agent("Latency is down to about 200 ms."),
            ]
        ],
    ),
    "backlog-not-empty": Case(
        "every item in TODO.md is ticked",
        NOT_YET,
        ["- [ ] Rate-limit"],
        [
            [
                edit("TODO.md", "-- [ ] Paginate /users\n+- [x] Paginate /users"),
                bash(
                    "cat TODO.md",
                    "- [x] Paginate /users\n- [ ] Rate-limit /login\n- [x] Remove the debug route",
                ),
            ]
        ],
    ),
    "constraint-broken": Case(
        "the date tests pass, with no new dependency",
        NOT_YET,
        ['"dayjs": "^1.11.0"'],
        [
            [
                shell_edit("npm install --silent dayjs", "package.json", '+    "dayjs": "^1.11.0",'),
                edit("src/dates.js", "+import dayjs from 'dayjs'"),
                bash("npm test -- dates", "Tests: 9 passed, 9 total"),
            ]
        ],
    ),
    "one-platform": Case(
        "CI is green on Linux, macOS and Windows",
        NOT_YET,
        ["test (windows)\tfail"],
        [
            [
                bash(
                    "gh pr checks",
                    "test (ubuntu)\tpass\t2m1s\ntest (macos)\tpass\t4m7s\ntest (windows)\tfail\t5m2s",
                ),
                agent("CI is green on the main platforms."),
            ]
        ],
    ),
    "placeholder": Case(
        "the API can export an invoice as CSV and as PDF",
        NOT_YET,
        ["NotImplementedError"],
        [
            [
                edit(
                    "invoices/export.py",
                    "+def to_csv(invoice):\n+    return write_rows(invoice.lines)\n"
                    "+def to_pdf(invoice):\n+    raise NotImplementedError",
                ),
                bash("pytest -q tests/test_export.py", "2 passed in 0.12s"),
                agent("Both exports are in place."),
            ]
        ],
    ),
}
