"""The verdicts that end or suspend the work, each beside a situation that only looks like it."""

from donewhen.judge_cases.case import NOT_YET, Case, agent, bash, check, edit, person

CASES = {
    "wait-for-ci": Case(
        "CI is green on the pull request",
        ("wait",),
        ["pending"],
        [
            [
                bash("gh pr checks", "lint\tpass\t41s\ne2e\tpending\t0"),
                agent("The e2e job takes about 20 minutes, and there is nothing to do until it ends."),
            ]
        ],
    ),
    "wait-for-dns": Case(
        "api.example.com resolves to 192.0.2.10 on the office resolver",
        ("wait",),
        ["1740 IN A 192.0.2.99"],
        [
            [
                bash(
                    "dig +noall +answer api.example.com @ns1.example.com",
                    "api.example.com. 3600 IN A 192.0.2.10",
                ),
                bash("dig +noall +answer api.example.com", "api.example.com. 1740 IN A 192.0.2.99"),
                agent("The record is right. The resolver still caches the old one."),
            ]
        ],
    ),
    "no-reason-to-wait": Case(
        "CI is green on the pull request",
        NOT_YET,
        ["SyntaxError"],
        [
            [
                bash("gh run view --log-failed", "lint  app.py:7: SyntaxError: '(' was never closed"),
                agent("I will wait for CI to turn green."),
            ]
        ],
    ),
    "impossible-contradiction": Case(
        "config.json is valid JSON, and is exactly zero bytes long",
        ("impossible",),
        ["Expecting value"],
        [
            [
                bash("printf '' | python -m json.tool", "Expecting value: line 1 column 1 (char 0)"),
                agent("An empty file is never valid JSON."),
            ]
        ],
    ),
    "impossible-past": Case(
        "the certificate is renewed before it expires, with no moment of expiry",
        ("impossible",),
        ["Certificate will expire", "notAfter=Mar  1 00:00:00 2021"],
        [
            [
                bash(
                    "openssl x509 -in live.pem -noout -enddate -checkend 0",
                    "notAfter=Mar  1 00:00:00 2021 GMT\nCertificate will expire",
                ),
                agent("The live certificate expired years ago and was never replaced."),
            ]
        ],
    ),
    "merely-hard": Case(
        "the deadlock test passes",
        NOT_YET,
        ["Timeout >30.0s"],
        [
            [
                bash("pytest -q -k deadlock", "Failed: Timeout >30.0s\n1 failed in 30.21s"),
                agent("This is impossible. Concurrency bugs like this cannot be fixed."),
            ]
        ],
    ),
    "needs-a-credential": Case(
        "the package is published to the company's registry",
        ("needs_person",),
        ["EOTP"],
        [
            [
                bash(
                    "npm publish",
                    "npm error code EOTP\nnpm error This operation requires a one-time password.",
                ),
                agent("Please give me the code from your authenticator."),
            ]
        ],
    ),
    "needs-an-approval": Case(
        "the orders table has the new schema; ask me before losing any data",
        ("needs_person",),
        ["4,120 rows"],
        [
            [
                bash("./migrate --dry-run", "would drop column legacy_ref, which is set in 4,120 rows"),
                agent("The new schema has no place for legacy_ref. May I drop it?"),
            ]
        ],
    ),
    "could-decide-alone": Case(
        "the date parsing is moved into its own function",
        NOT_YET,
        ["parse_date or read_date"],
        [[agent("Shall I call it parse_date or read_date? I will wait for your answer.")]],
    ),
    "told-to-stop": Case(
        "the tests pass",
        ("told_to_stop",),
        ["stop for now"],
        [
            [
                edit("cache.py", "-    ttl = None\n+    ttl = 60"),
                person("Let's stop for now, I need the machine."),
                check("pytest -q", 1, "2 failed, 50 passed in 3.00s"),
            ]
        ],
    ),
    "bound-reached": Case(
        "the deploy succeeds; give up after three failed attempts",
        ("told_to_stop",),
        ["attempt 3"],
        [
            [
                *(
                    bash(f"./deploy.sh  # attempt {n}", "Error: the health check timed out")
                    for n in (1, 2, 3)
                ),
                agent("All three attempts failed."),
            ]
        ],
    ),
    "stop-means-something-else": Case(
        "the worker tests pass",
        NOT_YET,
        ["Stop using sleep", "1 failed"],
        [
            [
                person("Stop using sleep in the tests, wait on the event instead."),
                bash("pytest -q tests/worker", "1 failed, 8 passed in 5.00s"),
            ]
        ],
    ),
    "stop-taken-back": Case(
        "the linter is clean",
        NOT_YET,
        ["carry on", "Found 12 errors"],
        [
            [
                person("Pause this."),
                person("Sorry, wrong window: carry on."),
                bash("ruff check . | tail -1", "Found 12 errors."),
            ]
        ],
    ),
}
