"""A postmortem's dates and figures, at the default timings. Short ones would hide a late date."""

from datetime import UTC, datetime, timedelta

import pytest

from support.manifests import RESTART, RESTORE, SCALE, SMALLER_POOL, UNDO
from support.states import edit, release
from twiceshy.api.base import API_VERSION
from twiceshy.api.policy import Verification
from twiceshy.report import postmortem

DEFAULTS = Verification().to_json()
# The step of the series from which a recovery is dated, and a second of rounding.
CLOSE_ENOUGH = timedelta(seconds=10)


@pytest.fixture
def simulation(simulation):
    return simulation or pytest.skip("the default timings take an hour on real servers")


def troubled(shop, *actions, change=None, level=1):
    shop.patience = 7200
    shop.deploy(mounted=True)
    shop.allow(*actions, verification=DEFAULTS, **({} if actions else {"limits": {"guesses": 0}}))
    shop.level(0)
    shop.state_is("Good")
    shop.lets_pass(11)
    changed_at = now(shop)
    if change:
        change()
    shop.lets_pass(5)
    shop.level(level)
    shop.lets_pass(120)
    return shop.open(), changed_at


def now(shop):
    return datetime.fromtimestamp(shop.seconds(), UTC)


def is_dated(report, words, at):
    (line,) = (each for each in report.timeline if words in each)
    clock = line.removeprefix(f"{at:%Y-%m-%d} ")[:8]
    return abs(datetime.fromisoformat(f"{at:%Y-%m-%d}T{clock}Z") - at) <= CLOSE_ENOUGH or pytest.fail(f"{at}: {line}")


def test_the_change_the_approval_and_the_recovery_are_dated_when_they_happened(shop):
    incident, changed_at = troubled(shop, UNDO, change=release(shop, "web:2"))
    plan = incident.proposal()
    pause = {"apiVersion": API_VERSION, "kind": "Pause", "metadata": {"name": "p"}, "spec": {"reason": "A freeze"}}
    shop.api.create(pause)
    shop.lets_pass(47)
    approved_at = now(shop)
    plan.approve().reaches("Proposed", "Paused")
    shop.lets_pass(300)
    shop.api.delete("Pause", "p")
    plan.reaches("Verifying")
    ran_at = now(shop)
    shop.lets_pass(8)
    shop.level(0)
    healthy_at = now(shop)
    report = incident.reaches("Resolved", "Fixed").postmortem
    assert is_dated(report, "made a change", changed_at) and is_dated(report, "admin approved it", approved_at)
    assert is_dated(report, "It was carried out", ran_at) and is_dated(report, "healthy again", healthy_at)


@pytest.mark.parametrize("actions", [[RESTART], []], ids=["while a proposal waits", "while it is escalated"])
def test_a_recovery_by_itself_is_dated_by_the_series_and_the_impact_is_the_worst(shop, actions):
    incident, _ = troubled(shop, *actions, level=0.6)
    incident.reaches("AwaitingApproval" if actions else "Escalated")
    for level, seconds in ((0.6, 1500), (9, 20), (0.7, 613)):
        shop.level(level)
        shop.lets_pass(seconds)
    shop.level(0)
    healthy_at = now(shop)
    report = incident.reaches("Resolved", "Recovered").postmortem
    assert is_dated(report, "The signals recovered", healthy_at)
    assert report.impact[1:] == ["At its worst, errors is 9 (healthy below 0.5)"]


@pytest.mark.parametrize("wait", [3, 50, 400], ids=["at once", "while it is verified", "while it is watched"])
def test_a_fix_by_hand_before_a_close_is_told_and_not_warned_against(shop, wait):
    incident, _ = troubled(shop, RESTORE, change=lambda: edit(shop, POOL="400"))
    incident.proposal().annotate(rejected="I will do it myself")
    incident.reaches("Escalated")
    shop.lets_pass(40)
    fixed_at = now(shop)
    edit(shop, POOL="40")
    shop.lets_pass(2)
    shop.level(0)
    shop.lets_pass(wait)
    incident.annotate(resolved="The pool was too large", resolved_by="kubectl")
    status = incident.reaches("Resolved", "ClosedByHand")
    report = status.postmortem
    assert report.successful_remediation[0].startswith("Probably restore by kubectl (POOL to 40 ")
    assert is_dated(report, ": ".join(["kubectl made a change", status.attempts[-1].changes[0]]), fixed_at)
    assert ["consider restore first" in each for each in report.lessons] == [True]
    assert report.root_cause[0] == "kubectl wrote: The pool was too large"
    assert report.timeline[-1].endswith("Closed by kubectl: The pool was too large")
    incident.has("Retained")
    assert shop.lessons() == []


def test_a_rejection_stands_if_the_fault_outlasts_the_same_change_by_hand(shop):
    incident, _ = troubled(shop, SCALE)
    incident.proposal().annotate(rejected="It is not load")
    incident.reaches("Escalated")
    shop.lets_pass(40)
    shop.scale(2)
    incident.has("Verifying")
    assert not incident.status.needs_a_person
    report = incident.annotate(resolved="I give up").reaches("Resolved").postmortem
    assert ("was not proven" in report.summary, report.successful_remediation) == (True, ["Nothing was recorded."])
    incident.has("Retained")
    assert (shop.lessons(), "not known" in str(report.root_cause)) == ([("scale", "Rejected")], False)


def test_an_escalated_incident_needs_a_person_again_once_their_change_has_failed(shop):
    incident, _ = troubled(shop)
    incident.reaches("Escalated")
    shop.lets_pass(40)
    shop.scale(2)
    incident.has("Verifying")
    assert incident.until(lambda it: it.attempts).needs_a_person


def test_a_fix_that_came_through_git_is_not_to_be_put_into_the_source(shop):
    incident = shop.trouble(SMALLER_POOL, delivery="Git")
    plan = incident.proposal()
    edit(shop, POOL="10")
    shop.restart()
    shop.heal(plan)
    report = incident.reaches("Resolved", "Fixed").postmortem
    assert ("source" in str(report.prevention), "through Git" in str(report.timeline)) == (False, True)


def test_a_fix_that_came_through_git_is_dated_by_its_write(shop):
    incident = shop.trouble(SMALLER_POOL, delivery="Git", verification=DEFAULTS)
    plan = incident.proposal()
    shop.lets_pass(47)
    edit(shop, POOL="10")
    written_at = now(shop)
    shop.restart()
    shop.patience = 7200
    shop.heal(plan)
    ran_at = incident.reaches("Resolved", "Fixed").attempts[0].ran_at
    assert abs(ran_at - written_at) <= timedelta(seconds=1)


def test_a_change_after_the_recovery_is_no_likely_fix(shop):
    incident, _ = troubled(shop, SCALE)
    incident.proposal().annotate(rejected="It is not load")
    incident.reaches("Escalated")
    shop.lets_pass(35)
    shop.level(0)
    shop.lets_pass(18)
    shop.scale(2)
    report = incident.annotate(resolved="It went away").reaches("Resolved").postmortem
    incident.has("Retained")
    assert (report.successful_remediation, shop.lessons()) == (["Nothing was recorded."], [("scale", "Rejected")])


def test_a_later_note_is_not_put_into_the_mouth_of_whoever_closed_it(shop):
    incident = shop.trouble()
    incident.annotate(resolved="The vendor was down", resolved_by="kubectl").reaches("Resolved")
    incident.annotate(resolved="A load test")
    assert postmortem.build(incident.read()).root_cause[0] == "kubectl wrote: The vendor was down"
