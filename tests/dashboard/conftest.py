import pytest

from tests.dashboard.gym import TV, chromium

# Headless Chromium has no voice, so this notes what it is asked to say.
LISTENER = """
    window.spoken = [];
    speechSynthesis.speak = (utterance) => spoken.push(utterance.text);
"""


@pytest.fixture(scope="module")  # no longer: Playwright's event loop cannot run beside a test's
def browser(tool):
    with chromium(tool("chromium")) as browser:
        yield browser


@pytest.fixture
def visit(browser):
    """Opens a page in a fresh browser. A script's error or a stray request fails the test."""
    from playwright.sync_api import expect

    expect.set_options(timeout=60_000)
    contexts, faults = [], []

    def note_request(request):
        if not request.url.startswith(("http://127.0.0.1:", "http://gateway.test:", "data:")):
            faults.append(request.url)

    def note_error(message):
        if message.type == "error" and "Failed to load resource" not in message.text:
            faults.append(message.text)

    def visit(url, screen=TV):
        contexts.append(context := browser.new_context(**screen))
        context.set_default_timeout(60_000)
        context.add_init_script(LISTENER)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", note_error)
        page.on("request", note_request)
        page.goto(url)
        return page

    visit.faults = faults
    yield visit
    for context in contexts:
        context.close()
    assert not faults
