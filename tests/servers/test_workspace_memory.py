"""What the workspace shows of the past, and what it stops showing once that is forgotten."""

import json
import re

import pytest
from playwright.sync_api import expect

from support import manifests
from support.browser import browsing, button, go_to, shows, workspace
from support.commands import Memory
from support.manifests import RESTART, RESTORE, SCALE, SMALLER_POOL, UNDO, logging
from support.states import breaks, edit, proven

FULL = "ERROR the cart is full"
COMMANDS = re.compile(r"kubectl -n|twiceshy (retry|close|approve|reject)|annotat(e|ion) twiceshy.io/(retry|resolved)")


def forget(page, link, kind):
    page.goto(f"{link}memory?type={kind}")
    page.locator("a.row").first.click()
    page.get_by_text("Forget…").click()
    button(page, "Forget for good").click()
    shows(page, "The record is forgotten")


def visit(page, link, shop, name="trouble"):
    page.goto(f"{link}incidents/{shop.namespace}/{name}")


@pytest.mark.parametrize("kind", ["CORRECTION", "WRITE_UP"])
def test_a_proposal_that_rests_on_what_is_forgotten_is_planned_again(shop, tmp_path, kind):
    shop.deploy()
    shop.allow(RESTART, SCALE)
    shop.level(1)
    summary = "The checkout queue is stuck and orders time out"
    if kind == "CORRECTION":
        first = shop.open("first")
        first.proposal().annotate(rejected="Restart loses the carts").reaches("Rejected")
        first.annotate(resolved="Later").reaches("Resolved")
        first.has("Retained")
    else:
        write_up = {"id": "queue", "title": summary, "failed_actions": ["Restarted the pods, which loses the carts"]}
        (tmp_path / "one.json").write_text(json.dumps([write_up]))
        Memory(shop.stack.hindsight_url, "twiceshy", tmp_path)("import", tmp_path / "one.json", "-n", shop.namespace)
    incident = shop.open(summary=summary)
    assert incident.proposal().spec.action == "scale"
    with workspace(shop) as link, browsing(link) as page:
        visit(page, link, shop)
        shows(page, "loses the carts")
        forget(page, link, kind)
        assert incident.proposal(2).spec.action == "restart"
        visit(page, link, shop)
        shows(page, "restart on Deployment web", "#plans")
        expect(page.locator("main")).not_to_contain_text("loses the carts")
    assert (incident.proposal().status.reason, shop.writes()) == ("Forgotten", 0)


def test_each_fix_stands_beside_its_workload_until_it_is_forgotten(shop):
    for name in ("api", "web"):
        shop.deploy(name, command=logging(FULL))
        shop.level(1, on=name)
    shop.allow(SCALE)
    fixed, unfixed = shop.open("fixed"), shop.open("unfixed", on="api")
    unfixed.proposal()
    fixed.fixed()
    fixed.has("Retained")
    with workspace(shop) as link, browsing(link) as page:
        go_to(page, "Errors")
        cells = page.locator("li", has_text="cart is full").locator(".fixes > p")
        pairs = dict(zip(*[iter(cells.all_inner_texts())] * 2, strict=True))
        assert pairs == {"Deployment api": "no fix known", "Deployment web": "fixed by scale"}
        assert len({round(each.bounding_box()["y"]) for each in cells.all()}) == 2
        page.goto(service := f"{link}services/{shop.namespace}/deployment/web")
        shows(page, "1 worked")

        forget(page, link, "OUTCOME")
        go_to(page, "Errors")
        expect(page.locator("main")).not_to_contain_text("fixed by scale")
        page.goto(service)
        shows(page, "not tried")


def test_a_fault_has_one_learned_runbook_that_keeps_an_earlier_warning(shop):
    first = shop.trouble(RESTART, SCALE, verification={"recurrence": "1s"})
    first.proposal().annotate(rejected="It hides a leak")
    shop.fix(first.proposal(2))
    first.reaches("Resolved")
    first.has("Retained")
    shop.scale(1)
    shop.rolled_out()
    shop.level(1)
    (again := shop.open("again")).fixed()
    again.has("Retained")
    with workspace(shop) as link, browsing(link) as page:
        go_to(page, "Runbooks")
        learned = page.locator("article", has_text="Learned")
        expect(learned).to_have_count(1)
        expect(learned).to_contain_text(re.compile("/again.*Do: scale.*Do not: .*hides a leak.*Earlier: trouble", re.S))


def test_a_false_alarm_is_closed_while_its_proposal_waits(shop):
    plan = shop.trouble(SMALLER_POOL).proposal()
    with workspace(shop, shop.kubeconfig("dana", "twiceshy-approver")) as link, browsing(link) as page:
        visit(page, link, shop)
        expect(page.locator("main")).not_to_contain_text(COMMANDS)
        page.get_by_text("Close the Incident…").click()
        page.get_by_label("What happened?").fill("A false alarm")
        button(page, "Close the Incident").click()
        shows(page, "Closed by dana: A false alarm", "#head")
    assert (plan.status.phase, shop.lessons(), shop.writes()) == ("Withdrawn", [], 0)


def test_an_escalation_has_buttons_for_commands_and_is_not_red_while_a_fix_is_verified(shop):
    shop.trouble(RESTART, limits={"guesses": 0}).reaches("Escalated", "GuessLimit")
    with workspace(shop) as link, browsing(link) as page:
        visit(page, link, shop)
        shows(page, "twiceshy has stopped")
        expect(page.locator("main")).not_to_contain_text(COMMANDS)
        shop.scale(2)
        shows(page, "twiceshy is verifying a change", "#head")
        expect(page.locator("main")).not_to_contain_text("twiceshy has stopped")
        expect(page.locator("#head .bad")).to_have_count(0)
        go_to(page, "Incidents")
        expect(page.locator("h2.group")).to_have_text([re.compile("In progress")])


def test_a_callers_row_and_page_lead_to_the_cause_also_when_it_is_over(shop):
    shop.deploy("payments")
    shop.release("payments", image="web:2")
    shop.rolled_out("payments")
    failing = logging("ERROR GET http://payments:8080/pay failed with status 503")
    shop.deploy(config={"NEXT_URL": "http://payments:8080"}, command=failing)
    for name in ("payments", "web"):
        shop.api.create(manifests.service(name))
        shop.level(1, on=name)
    shop.allow(UNDO)
    caller = shop.open()
    cause = caller.reaches("Investigating", "CausedByDependency").caused_by.incident
    caller.annotate(resolved="Theirs").reaches("Resolved")
    with workspace(shop) as link, browsing(link) as page:
        page.locator("li", has_text="/trouble").get_by_role("link", name=cause).click()
        shows(page, cause, ".crumbs")
        visit(page, link, shop)
        page.locator("#cause").get_by_role("link", name=cause).click()
        shows(page, cause, ".crumbs")


def test_a_history_entry_leads_to_its_incident_and_names_its_approver(shop):
    proven(shop, RESTORE, mounted=True)
    breaks(shop, lambda: edit(shop, POOL="400"))
    shop.open().fixed()
    with workspace(shop) as link, browsing(link) as page:
        page.goto(f"{link}services/{shop.namespace}/deployment/web")
        fix, bad, first = page.locator("details.state").all()
        expect(fix).to_contain_text("It is the fix for trouble: restore, approved by admin.")
        expect(bad).to_contain_text("Opened while it ran: trouble.")
        expect(first).not_to_contain_text("trouble")
        fix.get_by_role("link", name="trouble").click()
        shows(page, "Resolved", "#head")
