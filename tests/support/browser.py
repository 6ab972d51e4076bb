"""`twiceshy ui` as its own process, and a real browser."""

import contextlib
import shutil
import subprocess

import pytest
from playwright.sync_api import expect, sync_playwright

from support.commands import clean_environment, settings_for
from support.programs import TWICESHY

_PATIENCE_MS = 60_000


@contextlib.contextmanager
def workspace(shop, kubeconfig=None, **settings):
    """Yields its link."""
    env = clean_environment(**settings_for(shop.stack, kubeconfig) | settings)
    with subprocess.Popen([*TWICESHY, "ui", "-n", shop.namespace], env=env, stdout=subprocess.PIPE, text=True) as ui:
        try:
            link = ui.stdout.readline().strip()
            assert link.startswith("http://127.0.0.1:")
            yield link
            ui.terminate()
            assert ui.wait(30) == 0
        finally:
            ui.kill()


@contextlib.contextmanager
def browsing(link, **options):
    """Yields a page. Fails if a script breaks, or the page reaches outside the workspace.

    Playwright runs an event loop in this thread, so nothing within can call `asyncio.run`.
    """
    chromium = shutil.which("chromium") or pytest.skip("needs Chromium: apt-get install chromium")
    expect.set_options(_PATIENCE_MS)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as browser:
        page, faults = browser.new_page(**options), []
        page.set_default_timeout(_PATIENCE_MS)
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("console", lambda said: "Content Security Policy" in said.text and faults.append(said.text))
        page.on("request", lambda request: request.url.startswith(link) or faults.append(request.url))
        page.on("response", lambda response: response.status == 500 and faults.append(f"500 of {response.url}"))
        page.goto(link)
        yield page
        assert faults == []


def go_to(page, section):
    page.get_by_role("navigation", name="Sections").get_by_role("link", name=section).click()
    page.wait_for_load_state()


def button(page, name):
    return page.get_by_role("button", name=name)


def confirm_the_change(page):
    code = page.locator("#changed code").inner_text()
    page.get_by_label("To confirm, type").fill(code)
    with page.expect_navigation():
        page.keyboard.press("Enter")


def shows(page, text, within="main"):
    expect(page.locator(within)).to_contain_text(text)
