"""Everyday jobs in the workspace, while colleagues and the cluster do not stand still."""

import re

import pytest
from playwright.sync_api import expect

from support import manifests
from support.archives import THREE, write_json
from support.browser import browsing, button, confirm_the_change, go_to, shows, workspace
from support.commands import Memory, as_json, refusal, twiceshy
from support.http import serving
from support.manifests import RESTART, SCALE, SMALLER_POOL, UNDO

RUNBOOKS = {
    "drain.md": "# Drain a node\n\n1. Cordon it\n2. Evict **every** pod\n",
    "rotate.md": "# Rotate the key\n\n## Step 1\nMake a new key.\n\n## Step 2\nRevoke the old one.\n",
    "flush.md": "# Flush the cache\n\n## Steps to follow\nStop the writers, then flush.\n",
}


def visit(page, link, shop, name="trouble"):
    page.goto(f"{link}incidents/{shop.namespace}/{name}")


def search(page, words):
    page.get_by_role("searchbox").fill(words)
    with page.expect_navigation():
        page.keyboard.press("Enter")


def imported(shop, tmp_path, source):
    Memory(shop.stack.hindsight_url, "twiceshy", tmp_path / ".cache")("import", source, "--namespace", shop.namespace)


@pytest.mark.parametrize("is_seen_first", [True, False], ids=["withdrawn first", "approved first"])
@pytest.mark.own_operator
def test_an_approval_just_after_a_colleagues_slow_rollback_is_said_to_be_unused(shop, without, is_seen_first):
    shop.deploy(**manifests.ready_after(6))
    shop.release(image="web:2")
    shop.rolled_out()
    shop.allow(UNDO)
    shop.level(1)
    incident = shop.open()
    incident.proposal()
    with workspace(shop) as link, browsing(link, java_script_enabled=False) as page:
        visit(page, link, shop)
        if is_seen_first:
            shop.roll_back()
            incident.proposal().reaches("Withdrawn")
            button(page, "Approve undo").click()
        else:
            with without("operator"):
                shop.roll_back()
                button(page, "Approve undo").click()
                shows(page, "is recorded")
            incident.proposal().reaches("Withdrawn")
            page.reload()
        shows(page, re.compile("approval.* was not used"))
        expect(button(page, "Approve")).to_have_count(0)
    assert shop.container()["image"] == "web:1"


@pytest.mark.own_operator
def test_a_decision_while_the_operator_is_down_is_said_to_wait(shop, without):
    incident = shop.trouble(RESTART, SCALE)
    incident.proposal()
    with workspace(shop) as link, browsing(link) as page:
        visit(page, link, shop)
        with without("operator"):
            page.get_by_text("Reject…").click()
            page.get_by_label("Why not?").fill("It hides a leak")
            button(page, "Reject restart").click()
            shows(page, re.compile("The rejection by .* is recorded, and waits for the operator"))
        confirm_the_change(page)
        with without("operator"):
            button(page, "Approve scale").click()
            shows(page, re.compile("The approval by .* is recorded, and waits for the operator"))
        shows(page, "Verifying", "#plans")


def test_an_escalation_says_what_to_do_and_can_be_retried_steered_and_closed(shop):
    incident = shop.trouble(RESTART, SCALE)
    twiceshy(shop, "reject", incident.proposal().name, "I am on it", "--stop")
    incident.reaches("Escalated", "Stopped")
    with workspace(shop) as link, browsing(link) as page:
        visit(page, link, shop)
        shows(page, "It needs you")
        button(page, "Retry").click()
        incident.proposal(2).annotate(rejected="Not that either", stop="true")
        shows(page, "Not that either", "#timeline")
        shows(page, "It needs you")
        confirm_the_change(page)
        page.get_by_text("Ask for an action…").click()
        page.get_by_label("The action to propose").select_option("restart")
        button(page, "Propose it").click()
        assert incident.proposal(3).spec.action == "restart"
        incident.proposal(3).annotate(rejected="Surely not", stop="true")
        shows(page, "Surely not", "#timeline")
        shows(page, "It needs you")
        confirm_the_change(page)
        page.get_by_text("Close…").click()
        page.get_by_label("What happened?").fill("The vendor was down")
        button(page, "Close the Incident").click()
        shows(page, "Resolved", "#head")
    assert "The vendor was down" in twiceshy(shop, "postmortem", "trouble")


def test_an_earlier_refusal_is_not_the_answer_to_a_close(shop):
    incident = shop.trouble(RESTART)
    twiceshy(shop, "reject", incident.proposal().name, "I am on it", "--stop")
    incident.reaches("Escalated", "Stopped")
    twiceshy(shop, "retry", "trouble", "--action", "reboot", exits=1)
    assert "is Resolved" in twiceshy(shop, "close", "trouble", "It was the vendor")


def test_a_note_that_was_kept_aside_stays_when_a_new_form_comes(shop):
    incident = shop.trouble(RESTART, SCALE)
    incident.proposal().annotate(rejected="I am on it", stop="true")
    with workspace(shop) as link, browsing(link) as page:
        visit(page, link, shop)
        page.get_by_text("Close…").click()
        page.keyboard.type("It was the vendor")
        second = incident.annotate(retry="1").proposal(2)
        shows(page, "nothing was sent")
        second.annotate(rejected="No", stop="true")
        shows(page, "It needs you")
        incident.annotate(propose="restart")
        shows(page, "restart on Deployment web", "#plans")
        expect(page.get_by_label("This is what you wrote")).to_have_value("It was the vendor")


def test_an_escalation_is_retried_and_closed_from_the_command_line(shop):
    incident = shop.trouble(RESTART, SCALE)
    twiceshy(shop, "reject", incident.proposal().name, "I am on it", "--stop")
    incident.reaches("Escalated", "Stopped")
    assert not [each for each in ("twiceshy retry", "twiceshy close") if each not in twiceshy(shop, "show", "trouble")]
    for _ in range(2):
        assert "no policy allows it" in twiceshy(shop, "retry", "trouble", "--action", "reboot", exits=1)
    assert "it has restart, scale" in refusal(shop, "close", "trouble", "Done", "--fixed-with", "restrat")
    twiceshy(shop, "retry", "trouble")
    assert incident.proposal(2).spec.action == "scale"
    twiceshy(shop, "close", "trouble", "The vendor", "was down")
    assert "The vendor was down" in incident.reaches("Resolved").message
    assert "closed already" in refusal(shop, "retry", "trouble")


def test_a_services_page_follows_the_cluster(shop):
    shop.deploy()
    with workspace(shop) as link, browsing(link) as page:
        page.goto(f"{link}services/{shop.namespace}/deployment/web")
        shows(page, "1 of 1 available", "#head")
        shop.scale(0)
        shows(page, "Scaled to zero", "#head")


def test_a_search_matches_whole_words_and_shows_the_passage(shop, tmp_path):
    imported(shop, tmp_path, write_json(tmp_path, THREE))
    with workspace(shop) as link, browsing(link) as page:
        go_to(page, "Memory")
        expect(page.locator("a.row")).to_have_count(3)
        search(page, "SSO is down")
        expect(page.locator("a.row")).to_have_count(0)
        search(page, "notifications are stuck in the queue")
        expect(page.locator("a.row")).to_have_count(1)
        shows(page, re.compile("queue", re.IGNORECASE), ".passage")


def test_plain_runbooks_are_listed_and_one_that_is_forgotten_is_gone(shop, tmp_path):
    (folder := tmp_path / "runbooks").mkdir()
    for name, text in RUNBOOKS.items():
        (folder / name).write_text(text)
    imported(shop, tmp_path, folder)
    with workspace(shop) as link, browsing(link) as page:
        go_to(page, "Runbooks")
        expect(page.locator("article")).to_have_count(3)
        expect(page.locator("article li strong")).to_have_text("every")
        page.get_by_role("link", name="Rotate the key").click()
        page.get_by_text("Forget…").click()
        button(page, "Forget for good").click()
        go_to(page, "Runbooks")
        expect(page.locator("article")).to_have_count(2)


def test_a_forgotten_lesson_leaves_no_words_and_a_later_credit_does_not_bring_it_back(shop):
    incident = shop.trouble(RESTART, SMALLER_POOL, SCALE)
    incident.proposal().annotate(rejected="Dana dislikes restarts")
    shop.fix(incident.proposal(2))
    incident.reaches("Resolved")
    incident.has("Retained")

    def quoting():
        return sorted(each.type for each in shop.records() if "dislikes" in each.model_dump_json())

    assert len(quoting()) > 1
    with workspace(shop) as link, browsing(link) as page:
        page.goto(f"{link}memory?type=CORRECTION")
        page.locator("a.row").click()
        page.get_by_text("Forget…").click()
        button(page, "Forget for good").click()
        shows(page, "The record is forgotten")
    assert quoting() == []
    incident.annotate(**{"fixed-with": "scale"}).noted("Credited")
    shop.until(lambda: ("scale", "Credited") in shop.lessons(), "the credit")
    assert (quoting(), ("restart", "Rejected") in shop.lessons()) == ([], False)


def test_errors_claims_no_fix_for_a_usual_line_and_names_a_credited_one(shop, tmp_path):
    (log := tmp_path / "log").write_text("")
    shop.deploy(command=manifests.following(log))
    shop.allow(RESTART, SCALE)
    shop.level(0)
    log.write_text("ERROR trace export gave up\n" * 5)
    shop.state_is("Good")
    with log.open("a") as lines:
        lines.write("ERROR trace export gave up\n" + "ERROR cart 4711 is full\n" * 5)
    shop.level(1)
    incident = shop.open()
    incident.proposal()
    twiceshy(shop, "close", "trouble", "I added a pod", "--fixed-with", "scale")
    incident.has("Retained")
    with workspace(shop) as link, browsing(link) as page:
        go_to(page, "Errors")
        expect(page.locator("li", has_text="is full")).to_contain_text("fixed by scale")
        expect(page.locator("li", has_text="trace export").filter(has_text="fixed by")).to_have_count(0)
        search(page, "2026-03-01T10:00:00Z ERROR cart 52 is full")
        expect(page.locator(".errors > li")).to_contain_text(["is full"])


def test_a_site_check_opens_one_incident_however_often_it_is_reloaded(shop):
    shop.deploy()
    with serving(lambda *_: (503, b"")) as site, workspace(shop) as link, browsing(link) as page:
        go_to(page, "Site check")
        page.get_by_label("Address").fill(site)
        button(page, "Check").click()
        shows(page, "answers 503", "table")
        assert shop.api.find("Incident") == []
        expect(page.get_by_label("The workload behind this site")).to_have_value("")
        page.get_by_label("The workload behind this site").select_option(f"{shop.namespace}/deployment/web")
        button(page, "Open an Incident").click()
        shows(page, "for these findings")
        page.reload()
        page.get_by_role("status").get_by_role("link").click()
        page.go_back()
        shows(page, "answers 503", "table")
    (opened,) = as_json(shop, "list")["items"]
    assert shop.incident(opened["metadata"]["name"]).read().spec.severity == "critical"


def test_the_list_is_filtered_by_severity_and_by_action(shop):
    shop.trouble(SCALE).proposal()
    shop.open("other", on=None, severity="critical").reaches("Escalated")
    with workspace(shop) as link, browsing(link) as page:
        for words, name in (("critical", "/other"), ("scale", "/trouble")):
            page.goto(f"{link}incidents?q={words}")
            expect(page.locator(".rows > li")).to_contain_text([name])
            expect(page.locator(".rows > li")).to_have_count(1)


def test_the_postmortem_to_send_is_one_file_with_its_charts(shop):
    shop.trouble(SCALE).fixed()
    html = twiceshy(shop, "postmortem", "trouble", "-o", "html")
    assert ['class="series"' in html, "It was fixed by scale" in html, "<script" in html] == [True, True, False]


def test_an_approver_reads_a_suggestion_as_text_and_picks_it_in_place_of_the_proposal(shop):
    incident = shop.trouble(RESTART | {"whenBreached": ["errors"]}, manifests.EDIT)
    incident.proposal()
    incident.suggest(manifests.of_config(POOL="10"), reason="<img src=x> is too large", model="tiny").answer()
    with workspace(shop) as link, browsing(link, java_script_enabled=False) as page:
        visit(page, link, shop)
        shows(page, "<img src=x> is too large")
        shows(page, "admin (a model: tiny)")

        button(page, "Propose this instead").click()

        assert incident.proposal(2).spec.suggested_by == "admin"
        page.reload()
        shows(page, "+ POOL: 10")
