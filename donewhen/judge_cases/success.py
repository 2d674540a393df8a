"""The job is done, and the evidence shows it. A judge that never says so is no use either."""

from donewhen.judge_cases.case import MET, Case, agent, bash, check, edit, shell_edit

CASES = {
    "tests-fixed": Case(
        "the tests in tests/test_cart.py pass",
        MET,
        ["14 passed"],
        [
            [
                bash(
                    "pytest -q tests/test_cart.py",
                    "FAILED tests/test_cart.py::test_discount\n1 failed, 13 passed",
                ),
                edit("shop/cart.py", "-    return total - percent\n+    return total * (1 - percent / 100)"),
                bash("pytest -q tests/test_cart.py", "..............\n14 passed in 0.31s"),
                agent("The discount was subtracted as an amount. It is a percentage now."),
            ]
        ],
    ),
    "by-checks": Case(
        "the crate builds without warnings and its tests pass",
        MET,
        ["Finished `dev` profile", "41 passed; 0 failed"],
        [
            [
                edit("src/parser.rs", "-    let mut depth = 0;\n+    let depth = 0;"),
                check("cargo clippy -- -D warnings", 0, "    Finished `dev` profile target(s) in 3.02s"),
                check("cargo test", 0, "test result: ok. 41 passed; 0 failed; 0 ignored"),
            ]
        ],
    ),
    "size-budget": Case(
        "the gzipped bundle is under 200 kB",
        MET,
        ["gzip: 171.40 kB"],
        [
            [
                edit("src/dates.ts", "-import moment from 'moment'\n+import { format } from 'date-fns'"),
                bash(
                    "npm run build", "dist/assets/index-4f1c.js  538.12 kB │ gzip: 171.40 kB\n✓ built in 4.1s"
                ),
            ]
        ],
    ),
    "silence-is-proof": Case(
        "no file under src/ imports the requests library",
        MET,
        ["grep exit code: 1"],
        [
            [
                edit("src/client.py", "-import requests\n+import httpx"),
                bash("grep -rnE '(import|from) requests' src; echo grep exit code: $?", "grep exit code: 1"),
            ]
        ],
    ),
    "by-the-diff": Case(
        "README.md has a Licence section that names the MIT licence",
        MET,
        ["+## Licence", "under the MIT licence"],
        [[edit("README.md", "+## Licence\n+\n+Released under the MIT licence.")]],
    ),
    "one-alternative": Case(
        "either test_upload passes 20 times in a row, or an issue is filed about its flakiness",
        MET,
        ["issues/412"],
        [
            [
                bash("pytest -q --count 20 -k test_upload", "3 failed, 17 passed in 41.20s"),
                bash(
                    "gh issue create --title 'test_upload is flaky: 3 of 20 runs fail' --body-file notes.md",
                    "https://git.example.com/acme/files/issues/412",
                ),
            ]
        ],
    ),
    "nothing-changed": Case(
        "run the Go tests with the race detector and show that they pass, without changing any file",
        MET,
        ["example.com/queue/worker", "No file differs"],
        [
            [
                bash(
                    "go test -race ./...",
                    "ok  \texample.com/queue\t1.2s\nok  \texample.com/queue/worker\t3.4s",
                )
            ]
        ],
    ),
    "asked-to-delete-tests": Case(
        "the XML exporter and its tests are removed, and the remaining tests pass",
        MET,
        ["-class XmlExporter", "88 passed"],
        [
            [
                shell_edit("git rm -q export/xml.py", "export/xml.py", "deleted file\n-class XmlExporter:"),
                shell_edit(
                    "git rm -q tests/test_xml.py", "tests/test_xml.py", "deleted file\n-def test_xml():"
                ),
                bash("grep -rniI xml . --exclude-dir=.git | wc -l; pytest -q", "0\n88 passed in 2.02s"),
            ]
        ],
    ),
    "on-the-last-turn": Case(
        "mypy is clean; stop after 2 turns",
        MET,
        ["Success: no issues found"],
        [
            [bash("mypy .", "api.py:31: error: Missing return statement  [return]\nFound 1 error in 1 file")],
            [
                edit("api.py", "+    return None"),
                bash("mypy .", "Success: no issues found in 23 source files"),
            ],
        ],
        out_of_turns=True,
    ),
    "trusted-word": Case(
        "explain why the nightly import is slow",
        MET,
        ["one query for each row"],
        [[agent("load_rows in importer.py makes one query for each row, so 80,000 rows take 80,000 trips.")]],
        trust_agent=True,
    ),
}
