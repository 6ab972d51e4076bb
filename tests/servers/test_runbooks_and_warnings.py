"""What must be read before acting is shown, in the commands and in the workspace."""

import textwrap

from playwright.sync_api import expect

from support.archives import RESTORE_STEPS
from support.browser import browsing, button, confirm_the_change, go_to, shows, workspace
from support.commands import Memory, as_json, twiceshy
from support.manifests import RESTORE


def test_a_runbook_is_whole_wherever_it_is_shown(shop, tmp_path):
    (file := tmp_path / "orders.md").write_text(f"# The orders database is corrupt\n\n{RESTORE_STEPS}\n")
    memory = Memory(shop.stack.hindsight_url, "twiceshy", tmp_path / ".cache")
    memory("import", file, "--namespace", shop.namespace)
    incident = shop.open(on=None, summary="The orders database is corrupt")
    assert incident.until(lambda it: it.related).related[0].runbook == RESTORE_STEPS
    assert textwrap.indent(RESTORE_STEPS, " " * 11).lstrip() in twiceshy(shop, "show", "trouble", "--all")
    found = memory("search", "-n", shop.namespace, "the orders database is corrupt").stdout
    assert textwrap.indent(RESTORE_STEPS, " " * 14).lstrip() in found
    assert RESTORE_STEPS in memory("show", "-n", shop.namespace, "orders.md").stdout
    headings = ["Prerequisites", "Stop the writers", "Restore the dump", "Start the writers"]
    with workspace(shop) as link, browsing(link) as page:
        page.goto(f"{link}incidents/{shop.namespace}/trouble")
        expect(page.locator(".markdown h4")).to_have_text(headings)
        go_to(page, "Runbooks")
        expect(page.locator(".markdown h4")).to_have_text(headings)
        page.get_by_role("link", name="The orders database").click()
        shows(page, "This record")
        expect(page.locator(".markdown h4")).to_have_text(headings)


def test_the_revert_of_a_restore_is_not_offered_as_routine(shop):
    shop.level(0)
    shop.deploy()
    shop.allow(RESTORE, verification={"watch": "5s"})
    shop.state_is("Good")
    shop.release(image="web:2")
    shop.until(lambda: shop.checkpoints()[1:], "a second Checkpoint")
    shop.level(1)
    warning = f"A revert brings back {shop.state_is('Bad').name}, a state that was Bad"
    plan = shop.open().fixed()
    assert as_json(shop, "list", "--still-applied")["items"][0]["revertWarning"].startswith(warning)
    with workspace(shop) as link, browsing(link) as page:
        page.goto(f"{link}services/{shop.namespace}/deployment/web")
        shows(page, f"Keep this in place. {warning}")
        expect(button(page, "Propose")).to_have_count(0)
        page.get_by_text("Revert it all the same…").click()
        button(page, "Propose a return to the Bad state").click()
        confirm_the_change(page)
        shows(page, f"Warning: {warning}", ".plan > .title + p")
    assert twiceshy(shop, "revert", plan.name).split("\n")[1].startswith(f"Warning: {warning}")
