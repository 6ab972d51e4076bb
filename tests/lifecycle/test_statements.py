"""What people can say: that a state is bad or good, that a change is meant, where to go, and what is expected."""

import json
from datetime import UTC, datetime

import pytest

from support import manifests
from support.manifests import RESTART, RESTORE, UNDO, env, logging
from support.states import PATIENT, breaks, changes, edit, mark, never_again_good, proven, release


def three_releases(shop, action):
    proven(shop, action, policy=PATIENT)
    changes(shop, release(shop, "web:2"))
    shop.state_is("Good", number=2)
    breaks(shop, release(shop, "web:3"))


@pytest.mark.parametrize("action", [RESTORE, UNDO], ids=["restore", "undo"])
@pytest.mark.parametrize(("is_taken_back", "image"), [(False, "web:1"), (True, "web:2")])
def test_a_state_that_is_marked_bad_is_passed_over(shop, action, is_taken_back, image):
    three_releases(shop, action)
    mark(shop, 2, mark="Bad", mark_reason="It rounds totals down")
    if is_taken_back:
        mark(shop, 2, mark=None, mark_reason=None)
    shop.fix(shop.open().proposal())
    assert shop.container()["image"] == image


def test_a_release_that_is_marked_bad_is_bad_with_any_configuration(shop):
    proven(shop, RESTORE, mounted=True, policy=PATIENT)
    for number, change in enumerate((release(shop, "web:2"), lambda: edit(shop, POOL="41")), 2):
        changes(shop, change)
        shop.state_is("Good", number=number)
    breaks(shop, release(shop, "web:3"))
    mark(shop, 2, mark="Bad", mark_reason="It rounds totals down")
    assert "web-0001-" in shop.open().proposal().spec.expected_outcome


def test_a_mark_makes_a_waiting_restore_to_that_state_stale(shop):
    three_releases(shop, RESTORE)
    plan = shop.open().proposal()
    mark(shop, 2, mark="Bad", mark_reason="It rounds totals down")
    plan.approve().reaches("Withdrawn", "Stale")


def test_a_state_that_is_marked_good_needs_no_trial(shop):
    proven(shop, RESTORE)
    never_again_good(shop)
    changes(shop, release(shop, "web:2"))
    mark(shop, 2, mark="Good", mark_reason="It ran all week in staging")
    breaks(shop, release(shop, "web:3"))
    spec = shop.open().proposal().spec
    assert ("web-0002-" in spec.expected_outcome, spec.warnings) == (True, None)
    assert "admin (It ran all week in staging) marked it Good" in spec.expected_outcome


@pytest.mark.contract
def test_a_kept_flag_stays_while_a_bad_one_in_the_same_file_is_restored(shop):
    def flags(**values):
        return {"flags.json": json.dumps({"oneClick": False, "antiFraud": False} | values, indent=1)}

    proven(shop, RESTORE, config=flags(), mounted=True, policy=PATIENT)
    breaks(shop, lambda: edit(shop, **flags(oneClick=True)))
    changes(shop, lambda: edit(shop, **flags(oneClick=True, antiFraud=True)))
    mark(shop, 3, keep="Legal needs it")
    plan = shop.open().proposal()
    assert plan.spec.left_in_place == ["state 3 (flags.json/antiFraud false -> true) is kept by admin (Legal needs it)"]
    shop.fix(plan)
    assert (shop.config(), plan.spec.warnings) == (flags(antiFraud=True), None)


def test_a_kept_variable_stays_through_a_restore_and_rules_an_undo_out(shop):
    proven(shop, UNDO, RESTORE, policy=PATIENT)
    breaks(shop, release(shop, "web:2"))
    changes(shop, lambda: shop.release(env=env(ANTI_FRAUD="on")))
    mark(shop, 3, keep="Legal needs it")
    plan = shop.open().proposal()
    assert "an undo would take that back" in plan.spec.alternatives[0].reason
    shop.fix(plan)
    assert (shop.container()["image"], shop.container()["env"]) == ("web:1", env(ANTI_FRAUD="on"))


def test_marked_states_are_not_pruned(shop):
    proven(shop, RESTORE, mounted=True)
    never_again_good(shop)
    for number in range(2, 16):
        edit(shop, **{f"KEY_{number}": "on"})
        shop.state_is("OnTrial", number=number)
        if number == 4:
            mark(shop, 4, keep="Sized for the sale")
    shop.until(
        lambda: [each.spec.number for each in shop.checkpoints()] == [1, 3, 4, *range(6, 16)], "the others to go"
    )


def test_a_person_can_name_the_state_to_go_to_and_take_that_back(shop):
    three_releases(shop, RESTORE)
    incident = shop.open()
    incident.proposal()
    shop.say("Incident", incident.name, restore_to="9")
    assert "it has no state 9; twiceshy keeps 1, 2, 3" in incident.noted("RequestRefused")
    shop.say("Incident", incident.name, restore_to="1")
    assert "web-0001-" in incident.proposal(2).spec.expected_outcome
    assert incident.noted("Retried") == "admin asked for restore to state 1"
    shop.say("Incident", incident.name, restore_to=None)
    assert "web-0002-" in incident.proposal(3).spec.expected_outcome
    shop.say("Incident", incident.name, restore_to="1")
    shop.fix(incident.proposal(4))
    assert shop.container()["image"] == "web:1"


def expect(shop, incident, seconds):
    until = datetime.fromtimestamp(shop.seconds() + seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    shop.say("Incident", incident.name, resolved="The vendor is in maintenance", expected=until)
    return incident.until(lambda it: it.requests.expected)


@pytest.mark.contract
@pytest.mark.parametrize("ending", ["time", "another signal", "taken back"])
def test_expected_errors_get_no_proposal_until_that_ends(shop, ending):
    shop.level(0, "latency")
    first = shop.trouble(RESTART, signals=[manifests.signal("errors"), manifests.signal("latency")])
    first.proposal()
    assert expect(shop, first, 12 if ending == "time" else 3600).expected.breached == ["errors"]
    again = shop.open("again")
    assert "because admin closed" in again.reaches("Investigating", "Expected").message
    assert again.status.attempts == []
    if ending == "another signal":
        shop.level(1, "latency")
    elif ending == "taken back":
        shop.say("Incident", first.name, expected=None)
    again.proposal()
    assert again.status.excused_by is None


def test_a_caller_whose_errors_an_expected_breach_explains_waits_too(shop):
    shop.deploy("api")
    shop.api.create(manifests.service("api"))
    shop.deploy(env=env(API_URL="http://api:8080"), command=logging("ERROR call to api:8080 timed out"))
    shop.allow(RESTART)
    shop.level(1, on="api")
    shop.level(1)
    caller = shop.open()
    cause = shop.incident(caller.reaches("Investigating", "CausedByDependency").caused_by.incident)
    cause.proposal()
    expect(shop, cause, 3600)
    assert caller.reaches("Investigating", "Expected").excused_by.incident == cause.name
    assert len(shop.api.find("Incident")) == 2
    shop.level(0)
    assert caller.reaches("Resolved", "Recovered").attempts == []


def test_errors_cannot_be_expected_for_ever(shop):
    incident = shop.trouble(RESTART)
    incident.proposal()
    assert expect(shop, incident, 31 * 86400).expected is None
    assert "at most 30 days" in incident.noted("RequestRefused")
