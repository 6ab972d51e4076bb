"""The workspace, in headless Chromium."""

import re

import psutil
import pytest
import requests
from playwright.sync_api import expect
from yarl import URL

from support.archives import write_json
from support.browser import browsing, button, confirm_the_change, go_to, shows, workspace
from support.commands import Memory
from support.http import serving
from support.manifests import RESTART, SCALE, SMALLER_POOL, patch
from support.shop import RemediationHandle

NOISY = ["sh", "-c", "echo 'ERROR the cart is full'; sleep 3600"]
MARKUP = '"><b class=injected>bold</b><img src=x onerror=alert(1)>{{7*7}}'
SECTIONS = ("Incidents", "Services", "Errors", "Memory", "Runbooks", "Site check")


def test_one_proposal_is_rejected_and_the_next_approved_in_the_users_own_name(shop):
    shop.deploy()
    shop.allow(RESTART, SCALE, SMALLER_POOL)
    shop.level(1)
    with workspace(shop, shop.kubeconfig("dana", "twiceshy-approver")) as link, browsing(link) as page:
        shows(page, "No incidents in")
        incident = shop.open()
        page.get_by_role("link", name="Something is wrong").click()
        page.get_by_text("Reject…").click()
        page.get_by_label("Why not?").fill("It only hides the leak")
        page.get_by_label("Propose instead").select_option("smaller-pool")
        button(page, "Reject restart").click()

        shows(page, re.compile(r"- .*40\s*\+ .*10"), ".diff")
        confirm_the_change(page)
        button(page, "Approve smaller-pool").click()
        shows(page, "Verifying", "#plans")
        shop.heal(incident.proposal(2))
        shows(page, "Resolved", "#head")
        shows(page, "It only hides the leak", "#timeline")
        expect(page.locator(".chart .label")).to_have_text(["opened", "smaller-pool"])
        expect(page.locator(".chart .level.bad")).to_have_text("0.5")
        expect(page.locator(".chart .series")).to_have_attribute("d", re.compile("M.*L"))

        incident.has("Retained")
        shop.level(1)
        shop.open("again").proposal()
        go_to(page, "Incidents")
        page.locator("li", has_text="/again").get_by_role("link").click()
        shows(page, "It only hides the leak", "#past")
    assert [(each.action, each.by) for each in incident.status.attempts] == [
        ("restart", "dana"),
        ("smaller-pool", "dana"),
    ]
    assert shop.config() == {"POOL": "10"}


def test_a_user_without_approve_sees_the_clusters_refusal(shop):
    plan = shop.trouble(SMALLER_POOL).proposal()
    shop.kubectl("create", "role", "patcher", "--verb=patch", "--resource=remediations")
    shop.kubectl("create", "rolebinding", "patcher", "--role=patcher", "--user=eve")
    for user, said in (("eve", "eve may not set twiceshy.io/approved"), ("vic", "twiceshy-approver")):
        with workspace(shop, shop.kubeconfig(user, "twiceshy-viewer")) as link, browsing(link) as page:
            page.get_by_role("link", name="Something is wrong").click()
            shows(page, f"{user} lacks the verb approve")
            button(page, "Approve").click()
            shows(page, said, "#refusal")
            page.goto(f"{link}incidents?ns=kube-system")
            shows(page, "You may not see this")
    assert (plan.status.phase, plan.read().metadata.annotations, shop.writes()) == ("Proposed", {}, 0)


def test_words_typed_outside_any_box_approve_nothing(shop):
    plan = shop.trouble(RESTART).proposal()
    with workspace(shop) as link, browsing(link) as page:
        page.get_by_role("link", name="Something is wrong").click()
        shows(page, "Approve restart")
        page.keyboard.type("a bad idea \nbad idea\n")
        page.keyboard.type("r")
        page.keyboard.type("It is a leak")
        button(page, "Reject restart").click()
        assert plan.reaches("Rejected").message.endswith("It is a leak")
    assert shop.writes() == 0


@pytest.mark.parametrize("gone", ["proposal", "incident"])
def test_a_rejection_that_comes_too_late_gives_its_text_back(shop, gone):
    incident = shop.trouble(RESTART, SCALE)
    first = incident.proposal()
    with workspace(shop) as link, browsing(link, java_script_enabled=False) as page:
        page.get_by_role("link", name="Something is wrong").click()
        page.get_by_text("Reject…").click()
        page.get_by_label("Why not?").fill("It hides a leak")
        if gone == "proposal":
            first.annotate(rejected="A colleague was first").reaches("Rejected")
        else:
            incident.delete()
            shop.until(lambda: not shop.api.find("Incident"), "the Incident to be gone")
        button(page, "Reject restart").click()
        shows(page, "It hides a leak", "#unsent")


def test_a_click_on_a_proposal_that_was_replaced_approves_nothing(shop):
    incident = shop.trouble(RESTART, SCALE)
    first = incident.proposal()
    with workspace(shop) as link, browsing(link, java_script_enabled=False) as page:
        page.get_by_role("link", name="Something is wrong").click()
        shows(page, "Approve restart")
        first.delete()
        incident.reaches("Escalated")
        second = incident.annotate(retry="1").proposal(2)
        button(page, "Approve restart").click()
        shows(page, "deleted or replaced", "#refusal")
    assert (second.status.phase, shop.writes()) == ("Proposed", 0)


def test_it_is_worked_by_keyboard_and_keeps_what_is_typed_while_it_updates(shop):
    incident = shop.trouble(RESTART, SMALLER_POOL)
    plan = incident.proposal()
    with workspace(shop) as link, browsing(link, color_scheme="dark") as page:

        def brightness():
            return int(re.search(r"\d+", page.evaluate("getComputedStyle(document.body).backgroundColor"))[0])

        assert brightness() < 60
        page.keyboard.press("t")
        page.keyboard.press("j")
        with page.expect_navigation():
            page.keyboard.press("Enter")
        assert brightness() > 200

        page.keyboard.press("r")
        page.keyboard.type("a rest")
        shop.api.patch("Incident", incident.name, {"spec": {"summary": "Still wrong"}})
        shows(page, "Still wrong", "h1")
        expect(page.get_by_label("Why not?")).to_have_value("a rest")
        page.keyboard.press("Escape")
        page.keyboard.press("a")
        expect(button(page, "Approve restart")).to_be_focused()
        assert plan.read().metadata.annotations == {}
        page.keyboard.press("Enter")
        plan.reaches("Verifying")


def test_what_an_incident_leaves_behind_is_on_each_page_and_outlasts_it(shop):
    shop.deploy(command=NOISY)
    shop.allow(RESTART, SMALLER_POOL)
    shop.level(1)
    incident = shop.open()
    incident.proposal().annotate(rejected="It only hides the leak")
    shop.fix(incident.proposal(2))
    incident.reaches("Resolved")
    with workspace(shop) as link, browsing(link) as page:
        go_to(page, "Services")
        shows(page, re.compile(r"restart\s*1 rejected\s*smaller-pool\s*1 worked"))
        page.get_by_role("link", name="web", exact=True).click()
        button(page, "Propose a revert").click()
        assert shop.config() == {"POOL": "10"}
        confirm_the_change(page)
        button(page, "Approve revert-smaller-pool").click()
        assert RemediationHandle(shop, incident.status.reversal.remediation).outcome().phase == "Verified"
        assert shop.config() == {"POOL": "40"}
        page.goto(f"{link}services/{shop.namespace}/deployment/web")
        expect(page.locator(".chart .label")).to_have_text(["opened", "smaller-pool", "revert-smaller-pool"])

        incident.has("Retained")
        incident.delete()
        go_to(page, "Errors")
        shows(page, re.compile(r"the cart is full.*fixed by smaller-pool", re.DOTALL))
        page.get_by_role("link", name="trouble").click()
        shows(page, "This is what memory kept")
        with page.expect_download() as download:
            page.get_by_role("link", name="Download Markdown").click()
        assert "It only hides the leak" in download.value.path().read_text()
        go_to(page, "Runbooks")
        shows(page, "smaller-pool")

        shop.level(1)
        shop.open("again").proposal()
        go_to(page, "Memory")
        page.get_by_role("link", name=re.compile("^Correction")).click()
        shows(page, "changed 1 decision")
        page.locator("a.row").click()
        shows(page, re.compile(r"again\s*smaller-pool\s*restart"), "table")
        page.get_by_text("Forget…").click()
        button(page, "Forget for good").click()
        shows(page, "The record is forgotten")
    assert shop.lessons() == [("smaller-pool", "Worked")]


def test_markup_stays_text_and_no_page_is_wider_than_a_phone(shop, stack, tmp_path):
    summary = f"Notifications are stuck in the queue {MARKUP} {'w' * 200}"
    write_up = {"id": "INC-9", **dict.fromkeys(("title", "symptoms", "runbook", "lesson"), summary)}
    memory = Memory(stack.hindsight_url, "twiceshy", tmp_path / ".cache")
    memory("import", write_json(tmp_path, [write_up]), "--namespace", shop.namespace)
    shop.deploy(command=["sh", "-c", f"echo 'ERROR {MARKUP}'; sleep 3600"], config={"POOL": MARKUP})
    shop.allow(RESTART, patch("pool", configMap="web", set={"POOL": "10"}) | {"description": MARKUP})
    shop.level(1)
    incident = shop.open(summary=summary, findings=[MARKUP])
    incident.proposal().annotate(rejected=MARKUP)
    incident.proposal(2)
    assert incident.status.related
    one, service = f"incidents/{shop.namespace}/trouble", f"services/{shop.namespace}/deployment/web"
    record = f"memory/record?id=INC-9&of={shop.namespace}"
    with workspace(shop) as link, browsing(link, viewport={"width": 360, "height": 740}) as page:
        for path in ("", one, f"{one}/postmortem", service, "errors", "memory", record, "runbooks"):
            page.goto(link + path)
            shows(page, "<b class=injected>bold</b>")
            assert (path, page.locator(".injected, main img").count()) == (path, 0)
            assert (path, page.evaluate("document.documentElement.scrollWidth")) == (path, 360)
        page.get_by_role("searchbox").fill(MARKUP)
        with page.expect_navigation():
            page.keyboard.press("Enter")
        expect(page.get_by_role("searchbox")).to_have_value(MARKUP)
        expect(page.locator("article")).to_have_count(1)


def test_with_prometheus_and_hindsight_down_a_decision_can_still_be_made(shop):
    plan = shop.trouble(SMALLER_POOL).proposal()
    with serving(lambda *_: (503, b"")) as down:
        urls = {f"TWICESHY_{name}_URL": f"http://{down}" for name in ("PROMETHEUS", "HINDSIGHT")}
        with workspace(shop, **urls) as link, browsing(link) as page:
            said = ("Something is wrong", "cannot be read", "are left out", "not available", "not available", "Address")
            for section, text in zip(SECTIONS, said, strict=True):
                go_to(page, section)
                shows(page, text)
            page.goto(f"{link}incidents/{shop.namespace}/trouble")
            shows(page, "503", "#charts")
            button(page, "Approve").click()
            plan.reaches("Verifying")


def test_a_page_says_when_it_no_longer_updates(shop):
    with workspace(shop) as link, browsing(link) as page:
        page.context.set_offline(True)
        shows(page, "may be out of date", "#stale")
        page.context.set_offline(False)
        expect(page.locator("#stale")).to_be_hidden()


@pytest.fixture
def session():
    with requests.Session() as session:
        session.trust_env = False
        yield session


def test_only_its_own_pages_with_this_runs_token_are_answered(shop, session):
    plan = shop.trouble(RESTART).proposal()
    form = {"uid": plan.read().metadata.uid, "do": "approve"}
    with workspace(shop) as link, workspace(shop) as other:
        url, page = URL(link), f"incidents/{shop.namespace}/trouble"
        own = str(url.origin())

        def approve(at=link, **headers):
            return session.post(at + page, form, headers=headers, timeout=30, allow_redirects=False).status_code

        listening = [each for each in psutil.net_connections() if each.laddr.port == url.port and not each.raddr]
        assert [each.laddr.ip for each in listening] == ["127.0.0.1"]
        for path in ("/", "/static/live.js", URL(other).path, "/é/"):
            assert session.get(own + path, timeout=30).status_code == 403
        assert session.get(link, headers={"Host": f"shop.example:{url.port}"}, timeout=30).status_code == 403
        assert [approve(), approve(Origin="null"), approve(Origin=str(URL(other).origin()))] == [403] * 3
        assert approve(own + URL(other).path, Origin=own) == 403
        assert plan.read().metadata.annotations == {}
        assert approve(Origin=own) == 303
        plan.reaches("Verifying")
