"""`twiceshy mark`, `retry --to` and `close --expected`, and the same in the workspace."""

from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from support.browser import browsing, button, shows, workspace
from support.commands import as_json, refusal, twiceshy
from support.manifests import RESTART, RESTORE


@pytest.fixture
def two_states(shop):
    shop.level(0)
    shop.deploy()
    shop.allow(RESTART, RESTORE)
    shop.state_is("Good")
    shop.release(image="web:2")
    shop.state_is("Good", number=2)


def notes(incident, *names):
    return [incident.read().metadata.annotations.get(f"twiceshy.io/{name}") for name in names]


def hours_expected(incident):
    return round((datetime.fromisoformat(notes(incident, "expected")[0]) - datetime.now(UTC)) / timedelta(hours=1))


@pytest.mark.usefixtures("two_states")
def test_marks_from_the_commands_carry_a_name_and_can_be_taken_back(shop):
    dana = {"KUBECONFIG": str(shop.kubeconfig("dana", "twiceshy-approver"))}
    said = twiceshy(shop, "mark", "deploy/web", 2, "--bad", "It rounds", "prices", **dana)
    assert "Marked Bad by dana (It rounds prices)" in said
    twiceshy(shop, "mark", "web", 2, "--keep", "--reason", "Anti-fraud", **dana)
    latest = as_json(shop, "history", "web")["items"][0]
    assert (latest["number"], latest["verdict"], latest["keep"]) == (2, "Good", {"by": "dana", "reason": "Anti-fraud"})
    assert latest["mark"] == {"verdict": "Bad", "by": "dana", "reason": "It rounds prices"}
    assert f"State 2, {latest['checkpoint']}  Bad" in twiceshy(shop, "history", "web")

    assert "no change to keep" in refusal(shop, "mark", "web", 1, "--keep", "Why not")
    assert "has no state 7; `twiceshy history` shows 1, 2" in refusal(shop, "mark", "web", 7, "--good", "Fine")
    assert "give one of" in twiceshy(shop, "mark", "web", 1, "--good", "--bad", "Both", exits=2)
    assert "give one reason" in twiceshy(shop, "mark", "web", 1, "--good", exits=2)
    shop.kubectl("create", "role", "patcher", "--verb=patch", "--resource=checkpoints")
    shop.kubectl("create", "rolebinding", "patcher", "--role=patcher", "--user=eve")
    eve = {"KUBECONFIG": str(shop.kubeconfig("eve", "twiceshy-viewer"))}
    for words in (["--clear"], ["--good", "Fine"]):
        assert "eve may not mark" in refusal(shop, "mark", "web", 2, *words, **eve)

    assert "its trial said Good" in twiceshy(shop, "mark", "web", 2, "--clear", **dana)
    assert [(each.mark, each.keep) for each in shop.checkpoints()] == [(None, None)] * 2
    assert "no such mark" in refusal(shop, "mark", "web", 2, "--clear")


@pytest.mark.usefixtures("two_states")
def test_a_state_is_asked_for_and_errors_are_expected_only_by_an_approver(shop):
    dana = {"KUBECONFIG": str(shop.kubeconfig("dana", "twiceshy-approver"))}
    shop.kubectl("create", "role", "patcher", "--verb=patch", "--resource=incidents")
    shop.kubectl("create", "rolebinding", "patcher", "--role=patcher", "--user=eve")
    eve = {"KUBECONFIG": str(shop.kubeconfig("eve", "twiceshy-viewer"))}
    shop.level(1)
    (incident := shop.open()).proposal()

    assert "name the action restore" in refusal(shop, "retry", "trouble", "--action", "restart", "--to", 1)
    assert "takes the verb approve" in refusal(shop, "retry", "trouble", "--to", 1, **eve)
    twiceshy(shop, "retry", "trouble", "--to", 1, **dana)
    assert notes(incident, "propose", "restore-to", "restore-to-by") == ["restore", "1", "dana"]
    assert "dana asked for state 1" in refusal(shop, "retry", "trouble", **eve)
    twiceshy(shop, "retry", "trouble", **dana)
    assert notes(incident, "restore-to", "restore-to-by") == [None, None]

    assert "takes the verb approve" in refusal(shop, "close", "trouble", "A load test", "--expected", **eve)
    assert "1s to 30d" in refusal(shop, "close", "trouble", "A load test", "--expected", "--for", "31d")
    assert "goes with --expected" in twiceshy(shop, "close", "trouble", "A load test", "--for", "1h", exits=2)
    twiceshy(shop, "close", "trouble", "A load test", "--expected", **dana)
    assert (hours_expected(incident), *notes(incident, "expected-by", "resolved")) == (4, "dana", "A load test")
    incident.reaches("Resolved")
    twiceshy(shop, "close", "trouble", "It takes longer", "--expected", "--for", "2d", **dana)
    assert hours_expected(incident) == 48
    twiceshy(shop, "close", "trouble", "--not-expected", **dana)
    assert notes(incident, "expected", "expected-by") == [None, None]
    assert "was not closed as expected" in refusal(shop, "close", "trouble", "--not-expected")


@pytest.mark.usefixtures("two_states")
def test_marks_a_state_and_expected_errors_in_the_workspace(shop):
    shop.level(1)
    (incident := shop.open()).proposal()
    with workspace(shop, shop.kubeconfig("dana", "twiceshy-approver", "view")) as link, browsing(link) as page:
        page.goto(f"{link}services/{shop.namespace}/deployment/web")
        state = page.locator(".state", has_text="State 2")
        state.get_by_text("Mark state 2…").click()
        page.keyboard.type("Anti-fraud")
        state.get_by_label("What do you say").select_option("Keep")
        button(page, "Mark it as dana").click()
        shows(page, "Every Restore keeps its change, as asked by dana (Anti-fraud)")
        page.get_by_text("Take a mark back…").click()
        button(page, "Let a Restore take its change back").click()
        expect(page.get_by_text("Take a mark back…")).to_have_count(0)
        assert shop.checkpoints()[1].keep is None

        lee, first = shop.user("lee", "twiceshy-approver"), shop.checkpoints()[0].name
        lee.annotate("Checkpoint", first, mark="Bad", mark_reason="It leaks", mark_by="lee")
        shows(page, "Marked Bad by lee")
        expect(button(page, "Propose a return")).to_have_count(0)
        page.get_by_text("Take a mark back…").click()
        button(page, "Let its trial's verdict count again").click()
        button(page, "Propose a return to state 1").click()
        shows(page, "Something is wrong", "h1")
        assert notes(incident, "propose", "restore-to", "restore-to-by") == ["restore", "1", "dana"]

    # A workspace that has not yet shown the Incident asks for no confirmation.
    incident.until(lambda it: it.requests.propose and not it.requests.action and it.phase == "AwaitingApproval")
    with workspace(shop) as link, browsing(link) as page:
        page.goto(f"{link}incidents/{shop.namespace}/trouble")
        page.get_by_text("These errors are expected…").click()
        page.keyboard.type("A load test")
        page.get_by_label("For how long?").fill("3h")
        button(page, "Close it, and expect them").click()
        shows(page, "Resolved", "#head")
        assert hours_expected(incident) == 3
