"""python -m ops.screenshot [FOLDER]

Draws the manual's screenshots from made-up goals. With a FOLDER: every page, light, dark and narrow.
"""

import sys
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
from playwright.sync_api import expect

from donewhen.domain.values import Criterion, Spend, Verdict
from donewhen.service.judging.view import shown_in
from donewhen.service.ports import Answer
from donewhen.testing import FakeClock
from tests.support.browser import chromium, log_in
from tests.support.manual import DOCS
from tests.support.service import Service, ran

PYTEST = "pytest -q tests/auth"
FAILING = (
    "FAILED tests/auth/test_refresh.py::test_expired_token - assert 500 == 401\n1 failed, 41 passed in 3.2s"
)
IN_THE_MANUAL = {("full", "light"): "web.png", ("goal", "dark"): "web-goal.png"}
LOOKS = {
    "light": {"viewport": {"width": 1100, "height": 740}},
    "dark": {"viewport": {"width": 1100, "height": 1066}, "color_scheme": "dark"},
    "phone": {"viewport": {"width": 375, "height": 760}},
}


def fill(service: Service, clock: FakeClock) -> dict[str, str]:
    """Returns the path of each page that is worth a look."""
    api = service.client

    def judge_says(kind, reason, **met):
        def ask(question, watch):
            cited = [
                name for name, origin in shown_in(question.prompt).items() if origin in ("check", "tool")
            ]
            criteria = zip(met.items(), reversed(cited), strict=False)
            found = tuple(Criterion(text.replace("_", " "), ok, (item,)) for (text, ok), item in criteria)
            return Answer(
                msgspec.json.encode(Verdict(found, kind, reason)).decode(), Spend(6100, 0.01), "haiku"
            )

        service.ask = ask

    def work(reply, turns, last=None, **news):
        for number in range(1, turns + 1):
            clock.advance(70 + number * 97 % 160)
            commands, spend = (
                reply["goal"]["checks"],
                {"tokens": 52_000 + number * 9000, "usd": 0.13 * number},
            )
            result = last if last and number == turns else (1, FAILING)
            reply = api.report(
                reply,
                evidence=[{"origin": "tool", "title": "Bash: ruff check .", "text": "All checks passed!"}],
                files={"tree": f"tree-{number}", "changes": "M auth/tokens.py"},
                checks=[each for command in commands for each in ran(*result, command=command)],
                spend=spend,
                **news,
            )
        return reply

    def goal(condition, project, checks=(), **options):
        return api.set(condition, checks, project=project, user="ci", options=options)

    judge_says("met", "Both suites pass.", the_cart_tests_pass=True, lint_is_clean=True)
    work(goal("the cart totals round to whole cents", "shop", ["pytest -q"]), 3, (0, "58 passed"))
    judge_says(
        "not_yet_met", "An expired token still gets a 500.", the_auth_tests_pass=False, lint_is_clean=True
    )
    auth = work(goal("the auth tests pass and lint is clean", "api", [PYTEST], turns=5, budget_usd=4), 5)
    fork = api.do("fork", auth, at=8)
    judge_says("needs_person", "The staging database wants a password.", the_migration_ran=False)
    work(goal("the orders table is migrated on staging", "shop"), 1)
    work(goal("every page of the docs builds without a warning", "docs", ["make docs"], turns=20), 2)
    return {"full": "/", "goal": f"/goals/{auth['goal']['id']}", "fork": f"/goals/{fork['id']}"}


def main(folder: Path | None) -> None:
    clock = FakeClock(time.time() - 1800)
    with (
        TemporaryDirectory() as home,
        closing(Service(Path(home), clock, DONEWHEN_LEASE_SECONDS="86400")) as service,
        chromium() as browser,
    ):
        pages = {look: browser.new_page(**options) for look, options in LOOKS.items()}

        def draw(name: str, path: str) -> None:
            for look, page in pages.items():
                page.goto(service.url + path)
                if name != "login":
                    expect(page.get_by_role("status")).to_have_text("Live")
                if folder:
                    page.screenshot(path=folder / f"{name}-{look}.png", full_page=True)
                elif file := IN_THE_MANUAL.get((name, look)):
                    page.screenshot(path=DOCS / file)

        draw("login", "/")
        for page in pages.values():
            log_in(page, service)
        draw("empty", "/")
        for name, path in fill(service, clock).items():
            draw(name, path)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else None)
