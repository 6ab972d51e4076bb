"""A revert that would bring back a Bad state says so first."""

import pytest

from support.manifests import RESTORE, SCALE, SMALLER_POOL, UNDO

# Long enough that a change cannot pass before the test has broken it.
PATIENT = {"watch": "5s"}


def bad_release(shop):
    shop.release(image="web:2")


def bad_setting(shop):
    shop.api.patch("ConfigMap", "web", {"data": {"POOL": "4000"}})
    shop.restart()


def bad_password(shop):
    shop.release(env=[{"name": "PASSWORD", "value": "wr0ng-h0rse"}])


def fixed(shop, action, change=None):
    """Gives the Incident, its fix, and the Checkpoint that the fix replaced."""
    shop.level(0)
    shop.deploy(env=[{"name": "PASSWORD", "value": "c0rrect-h0rse"}])
    shop.allow(action, verification=PATIENT)
    replaced = shop.state_is("Good")
    if change:
        change(shop)
        shop.until(lambda: shop.checkpoints()[1:], "a second Checkpoint")
    shop.level(1)
    if change:
        replaced = shop.state_is("Bad")
    incident = shop.open()
    return incident, incident.fixed(), replaced


@pytest.mark.parametrize(
    ("action", "change"),
    [
        (RESTORE, bad_release),
        (RESTORE, bad_setting),
        (RESTORE, bad_password),
        (UNDO, bad_release),
        (SMALLER_POOL, bad_setting),
    ],
    ids=lambda it: it["name"] if isinstance(it, dict) else it.__name__,
)
def test_the_proposal_begins_with_the_state_and_why_it_was_bad(shop, action, change):
    incident, plan, bad = fixed(shop, action, change)
    revert = incident.revert_of(plan)
    warning = f"A revert brings back {bad.name}, a state that was Bad: {bad.status.message}"
    assert (revert.spec.warnings, revert.spec.why[0]) == ([warning], warning)
    assert warning in incident.noted("RevertProposed")
    assert revert.runs().status.intent


def test_a_bad_value_is_warned_of_also_after_a_later_release(shop):
    incident, plan, bad = fixed(shop, RESTORE, bad_setting)
    shop.release(image="web:3")
    shop.state_is("Good", number=3)
    [warning] = incident.revert_of(plan).spec.warnings
    assert warning.startswith(f"A revert brings back values of {bad.name}, a state that was Bad")


@pytest.mark.parametrize(("action", "change"), [(SMALLER_POOL, None), (SCALE, bad_release)], ids=["good", "replicas"])
def test_a_revert_that_brings_back_nothing_bad_has_no_warning(shop, action, change):
    incident, plan, _ = fixed(shop, action, change)
    assert incident.revert_of(plan).spec.warnings is None


def test_a_revert_does_not_run_if_its_state_has_turned_out_bad_since_it_was_proposed(shop):
    incident, plan, _ = fixed(shop, SMALLER_POOL)
    shop.release(image="web:2")
    shop.state_is("Good", number=3)
    revert = incident.revert_of(plan)
    assert revert.spec.warnings is None

    for pool, level, verdict in (("40", 1, "Bad"), ("10", 0, "Good")):
        shop.api.patch("ConfigMap", "web", {"data": {"POOL": pool}})
        shop.restart()
        shop.state_is("OnTrial")
        shop.level(level)
        shop.state_is(verdict)
    ended = revert.approve().outcome()
    assert (ended.reason, "a state that was Bad" in ended.message) == ("Stale", True)
    assert shop.config()["POOL"] == "10"
    assert incident.revert_of(plan, "@again").spec.warnings


def test_a_persons_mark_outranks_the_trial(shop):
    incident, plan, replaced = fixed(shop, SMALLER_POOL)
    said = {"mark": "Bad", "mark-reason": "It leaks", "mark-by": "dana"}
    dana = shop.user("dana", "twiceshy-approver") if hasattr(shop, "stack") else shop.api
    dana.annotate("Checkpoint", replaced.name, **said)
    [warning] = incident.revert_of(plan).spec.warnings
    assert warning.endswith("a state that was Bad: so marked by dana (It leaks)")
