"""The web view in a real Chromium."""

from contextlib import closing

import pytest
from playwright.sync_api import expect

from tests.support.browser import chromium, log_in
from tests.support.service import TOKEN, ran, ruling

MARKUP = '<img src=x onerror="window.ran=1"><script>window.ran=1</script> `<b>bold</b>` {{ 7 * 7 }}'


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser, service):
    """No page may load anything from elsewhere, break its own content policy, or raise an error."""
    requested, complaints = [], []
    with closing(browser.new_context(viewport={"width": 360, "height": 740})) as context:
        page = context.new_page()
        page.on("request", lambda request: requested.append(request.url))
        page.on("pageerror", complaints.append)
        page.on(
            "console", lambda message: "Content Security" in message.text and complaints.append(message.text)
        )
        yield page
    assert [url for url in requested if not url.startswith(service.url)] == []
    assert complaints == []


def test_the_token_logs_in_and_logging_out_shuts_the_door(page, service, api):
    api.set("a private condition")
    page.goto(service.url)
    for token in ("wrong", TOKEN):
        expect(page.get_by_text("a private condition")).to_have_count(0)
        page.get_by_label("Token").fill(token)
        page.keyboard.press("Enter")
        expect(page.get_by_text("That is not the token.")).to_have_count(int(token != TOKEN))
    expect(page.get_by_text("a private condition")).to_be_visible()
    assert page.evaluate("document.cookie") == ""
    page.get_by_role("button", name="Log out").click()
    expect(page.get_by_label("Token")).to_be_visible()


def test_the_link_logs_in_and_the_list_is_live_with_trouble_first(page, service, api):
    log_in(page, service)
    assert page.url == f"{service.url}/"
    expect(page.get_by_text("No goals yet")).to_be_visible()
    page.evaluate("window.notReloaded = true")
    api.report(api.set("it stops", options={"turns": 1}), checks=ran(1))
    api.set("it runs")
    expect(page.locator(".goals a")).to_have_text(["it stops", "it runs"])
    expect(page.get_by_role("region", name="Needs attention")).to_contain_text("it stops")
    assert page.title().startswith("(1)")
    assert page.evaluate("window.notReloaded")


def test_a_goals_page_is_live_and_pauses_and_clears_by_keyboard(page, service, api):
    turn = api.set()
    log_in(page, service)
    page.get_by_role("link", name="it works").press("Enter")
    page.get_by_role("button", name="Pause").focus()
    api.report(turn, checks=ran(1, "FAILED test_login"))
    expect(page.get_by_role("region", name="Checks")).to_contain_text("FAILED test_login")
    page.keyboard.press("Enter")  # the update has kept the focus
    expect(page.get_by_role("region", name="Timeline")).to_contain_text("Paused (user) by web")
    assert api.read(turn)["cause"] == "user"
    page.get_by_text("Clear…").press("Enter")
    page.get_by_role("button", name="Clear the goal").press("Enter")
    expect(page.locator(".headline")).to_contain_text("Cleared")


def test_markup_stays_text_and_long_words_fit_a_phone(page, service, api):
    service.ask = lambda question, watch: ruling(question, "not_yet_met", MARKUP)
    log_in(page, service)
    turn = api.set(f"{MARKUP} {'x' * 150}", checks=[MARKUP], session=MARKUP)
    evidence = [{"origin": "tool", "title": MARKUP, "text": MARKUP}]
    api.report(turn, evidence=evidence, checks=ran(1, MARKUP, command=MARKUP))
    for path, holder in (
        (None, ".goals a"),
        (f"/goals/{turn['goal']['id']}", "h1"),
        (f"/?search={MARKUP}!", "h2"),
    ):
        if path:  # the first comes as a live update
            page.goto(service.url + path)
        expect(page.locator(holder)).to_contain_text(MARKUP)
        assert page.locator("main img, main script, main b").count() == 0
        assert page.evaluate("window.ran") is None
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
