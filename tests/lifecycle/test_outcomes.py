"""The rows of the outcome table, and what each teaches."""

import math

import pytest

from support.manifests import IDLE, RESTART, SCALE, SMALLER_POOL, UNDO, patch, signal

SOON = {"timeout": "1s"}


def test_failed_is_reverted_before_the_next_proposal_and_the_last_escalates(shop):
    incident = shop.trouble(SMALLER_POOL, SCALE, verification=SOON)
    first = incident.proposal().runs()
    second = incident.proposal(2)
    assert (first.status.phase, first.status.reverted, shop.config()) == ("Failed", True, {"POOL": "40"})
    assert second.spec.action == "scale"

    second.runs()

    status = incident.reaches("Escalated", "NoActionLeft")
    assert shop.spec()["replicas"] == 1
    assert ["ended Failed" in each.reason for each in status.alternatives] == [True, True]
    incident.has("Stalled")
    incident.has("Retained")
    assert shop.lessons() == [("scale", "Failed"), ("smaller-pool", "Failed")]


def test_on_failure_keep_leaves_the_change(shop):
    plan = shop.trouble({**SCALE, "onFailure": "Keep"}, verification=SOON).proposal().runs()
    assert (plan.outcome().phase, shop.spec()["replicas"]) == ("Failed", 2)


@pytest.mark.contract
def test_a_crash_loop_of_new_pods_fails_early(shop):
    shop.deploy(command=["sh", "-c", f'[ -z "$MODE" ] && exec {" ".join(IDLE)}'])
    shop.allow(patch("new-mode", container="app", set={"MODE": "x"}), verification={"samples": 20})
    shop.level(1)
    status = shop.open().proposal().runs().outcome()
    assert (status.phase, status.reason, status.reverted) == ("Failed", "CrashLoop", True)
    assert not shop.container().get("env")


@pytest.mark.parametrize(("worse", "image"), [(False, "web:1"), (True, "web:2")])
def test_a_failed_undo_is_reverted_only_if_health_got_worse(shop, worse, image):
    shop.deploy()
    shop.release(image="web:2")
    shop.rolled_out()
    shop.allow(UNDO, signals=[signal("errors"), signal("latency")], verification={} if worse else SOON)
    shop.level(1)
    shop.level(0, "latency")
    plan = shop.open().proposal().runs()
    shop.level(int(worse), "latency")
    status = plan.outcome()
    assert (status.phase, status.reason) == ("Failed", "MadeWorse" if worse else "StillBreached")
    assert shop.container()["image"] == image


def test_a_breach_that_returns_within_the_watch_is_a_relapse(shop):
    incident = shop.trouble(RESTART, SCALE, verification={"watch": "1m"})
    plan = incident.proposal()
    shop.fix(plan)
    incident.reaches("Watching")
    assert shop.lessons() == []

    shop.level(1)

    assert incident.proposal(2).spec.action == "scale"
    assert plan.status.phase == "Relapsed"
    incident.has("Retained")
    assert shop.lessons() == [("restart", "Relapsed")]


def test_rejected_proposes_what_was_named_instead(shop):
    incident = shop.trouble(RESTART, SCALE, SMALLER_POOL)
    plan = incident.proposal().annotate(rejected="It only hides it", instead="smaller-pool")
    assert incident.proposal(2).spec.action == "smaller-pool"
    assert (plan.status.phase, plan.status.decision.by, shop.writes()) == ("Rejected", "admin", 0)


def test_an_unknown_instead_is_said_and_the_next_action_is_proposed(shop):
    incident = shop.trouble(RESTART, SCALE)
    incident.proposal().annotate(rejected="No", instead="typo")
    assert incident.proposal(2).spec.action == "scale"
    assert incident.noted("RequestRefused") == "typo cannot be proposed: no policy allows it"


@pytest.mark.parametrize("value", [None, math.nan])
@pytest.mark.contract
def test_an_empty_or_nan_result_never_verifies(shop, value):
    incident = shop.trouble(SCALE, RESTART, verification=SOON)
    plan = incident.proposal()
    shop.level(value)
    status = plan.runs().outcome()
    assert (status.phase, status.reason, shop.spec()["replicas"]) == ("Inconclusive", "NoData", 2)
    incident.reaches("Escalated", "Inconclusive")
    incident.has("Retained")
    assert shop.lessons() == []


def test_with_nothing_breached_a_fix_is_inconclusive_and_only_a_person_closes_it(shop):
    shop.deploy()
    shop.allow(RESTART)
    shop.level(0)
    incident = shop.open()
    assert "Add a signal" in incident.reaches("Escalated", "NothingBreached").message

    plan = incident.annotate(propose="restart").proposal()

    assert "nothing can prove" in plan.spec.why[0]
    assert plan.runs().outcome().reason == "NothingBreached"
    assert (
        incident.until(lambda it: it.progress and it.progress.healthy > 2 and it.attempts[0].outcome).phase
        == "Escalated"
    )
    incident.annotate(resolved="A false alarm").reaches("Resolved", "ClosedByHand")


@pytest.mark.contract
def test_overwritten_names_who_and_teaches_nothing(shop):
    incident = shop.trouble(SMALLER_POOL, RESTART)
    plan = incident.proposal().runs()
    shop.api.patch("ConfigMap", "web", {"data": {"POOL": "40"}}, manager="argocd-controller")

    assert plan.outcome().phase == "Overwritten"
    assert "argocd-controller changed ConfigMap web" in incident.reaches("Escalated", "Overwritten").message
    incident.has("Retained")
    assert shop.lessons() == []


def test_an_expired_proposal_is_withdrawn_and_a_late_approval_does_nothing(shop):
    incident = shop.trouble(RESTART, limits={"approvalTimeout": "1s"})
    plan = incident.proposal()
    incident.reaches("Escalated", "Expired")
    plan.approve()
    incident.annotate(retry="1").proposal(2)
    assert (plan.status.phase, shop.writes()) == ("Withdrawn", 0)


def test_recovery_before_the_action_withdraws_it_and_credits_nothing(shop):
    incident = shop.trouble(RESTART)
    plan = incident.proposal()
    shop.level(0)
    plan.approve()
    incident.reaches("Resolved", "Recovered")
    incident.has("Retained")
    assert (plan.status.phase, shop.writes(), shop.lessons()) == ("Withdrawn", 0, [])


def test_a_deleted_proposal_escalates_and_the_incident_is_still_observed(shop):
    incident = shop.trouble(RESTART, signals=[signal("errors"), signal("latency", noData="Healthy")])
    incident.proposal().delete()
    incident.reaches("Escalated", "Dropped")

    shop.level(1, "latency")

    assert incident.proposal(2).spec.action == "restart"
    assert shop.lessons() == []


@pytest.mark.parametrize("simulation", ["simulated"], indirect=True)
def test_a_change_that_is_overwritten_at_once_names_who_and_stays_escalated(shop, simulation):
    """Before any reading."""
    api = simulation.servers.api

    def overwrite(change):
        if change.obj["status"].get("phase") == "Verifying" and change.old["status"]["phase"] != "Verifying":
            api.patch("ConfigMap", shop.namespace, "web", {"data": {"POOL": "40"}}, "argocd-controller")

    api.watchers["Remediation"].append(overwrite)
    incident = shop.trouble(SMALLER_POOL, RESTART)
    assert incident.proposal().approve().outcome().phase == "Overwritten"
    simulation.wait(60)
    assert incident.status.reason == "Overwritten"
    assert "argocd-controller changed" in incident.status.message
