"""A real Chromium, for the web view."""

from contextlib import closing, contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.support.cli import PATIENCE_SECONDS
from tests.support.hosts import TOOLS
from tests.support.service import TOKENS

expect.set_options(timeout=PATIENCE_SECONDS * 1000)


@contextmanager
def chromium():
    assert (TOOLS / "chromium").exists(), "Run `make .tools/.chromium` first."
    with (
        sync_playwright() as playwright,
        closing(playwright.chromium.launch(executable_path=TOOLS / "chromium")) as browser,
    ):
        yield browser


def log_in(page, service, role="full"):
    page.goto(f"{service.url}/login?code={TOKENS.issue('link', role)}")
    expect(page.get_by_role("status")).to_have_text("Live")
