"""What was typed or clicked for one decision never lands on the next."""

import contextlib
import random

import pytest
from playwright.sync_api import expect

from support.browser import browsing, button, confirm_the_change, shows, workspace
from support.manifests import RESTART, SCALE, SMALLER_POOL

KEPT = "This is what you wrote"
ENDINGS = {
    "Tab, Tab, Space": ["Tab", "Tab", "Space"],
    "Tab, Tab, Enter": ["Tab", "Tab", "Enter"],
    "Esc, r, words, Enter": ["Escape", "r", *" at a", "Enter"],
}


@contextlib.contextmanager
def overtaken(shop, *actions, **options):
    """Yields the Incident, and a page on which a rejection was being typed when a colleague decided."""
    incident = shop.trouble(*actions)
    first = incident.proposal()
    with workspace(shop) as link, browsing(link, **options) as page:
        page.goto(f"{link}incidents/{shop.namespace}/trouble")
        page.get_by_text("Reject…").click()
        page.get_by_label("Why not?").fill("It hides a leak")
        first.annotate(rejected="A colleague was first").reaches("Rejected")
        yield incident, page


def posts_of(page):
    sent = []
    page.on("request", lambda request: request.method == "POST" and sent.append(request.post_data))
    return sent


@pytest.mark.parametrize("ending", ENDINGS)
def test_finishing_a_rejection_approves_nothing_and_its_text_is_kept(shop, ending):
    with overtaken(shop, RESTART, SCALE) as (incident, page):
        sent, second = posts_of(page), incident.proposal(2)
        shows(page, "scale on Deployment web", "#plans")
        for key in ENDINGS[ending]:
            page.keyboard.press(key)
        text = "It hides a leak at a\n" if "words" in ending else "It hides a leak"
        expect(page.get_by_label(KEPT)).to_have_value(text)
        page.reload()
        expect(button(page, "Approve")).to_have_count(0)
        assert (sent, second.read().metadata.annotations, shop.writes()) == ([], {}, 0)

        confirm_the_change(page)
        expect(page.get_by_label(KEPT)).to_have_value(text)
        button(page, "Approve scale").click()
        second.reaches("Verifying")
        expect(page.get_by_label(KEPT)).to_have_count(0)


@pytest.mark.parametrize("actions", [(RESTART, SCALE), (RESTART,)], ids=["proposal", "escalation"])
def test_no_stray_keys_or_clicks_send_anything(shop, actions):
    chance = random.Random(1)
    with overtaken(shop, *actions) as (_, page):
        sent, here = posts_of(page), page.url
        shows(page, "has changed", "#changed")
        expect(page.locator("#plans button")).to_have_text(["Confirm"])
        keys = ["Tab", "Tab", "Shift+Tab", "Space", "Enter", "Escape", *"ar1", *"scale"]
        for _ in range(20):
            page.get_by_label(KEPT).focus()
            for key in chance.choices(keys, k=8):
                # A link decides nothing, and would only end the test early.
                if key != "Enter" or not page.evaluate("document.activeElement.matches('a')"):
                    page.keyboard.press(key)
        button(page, "Confirm").dblclick()
        assert (sent, page.url) == ([], here)
        assert page.get_by_label(KEPT).input_value().startswith("It hides a leak")


def test_a_form_from_before_the_change_and_a_wrong_code_are_refused_without_scripts(shop):
    with overtaken(shop, RESTART, SCALE, SMALLER_POOL, java_script_enabled=False) as (incident, page):
        second, here = incident.proposal(2), page.url
        button(page, "Reject restart").click()
        shows(page, "It hides a leak", "#unsent")
        expect(button(page, "Approve")).to_have_count(0)

        origin = {"Origin": "/".join(here.split("/")[:3])}
        for form in ({"do": "acknowledge", "code": "scale"}, {"do": "approve", "uid": second.read().metadata.uid}):
            assert page.request.post(here, form=form, headers=origin).status == 409
        assert second.read().metadata.annotations == {}

        second.annotate(rejected="Nor that")
        third = incident.proposal(3)
        confirm_the_change(page)
        shows(page, "it may have changed again", "#refusal")
        confirm_the_change(page)
        button(page, f"Approve {third.spec.action}").click()
        third.reaches("Verifying")
