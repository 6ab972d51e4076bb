"""An operator that may not write to workloads."""

import pytest

from support.manifests import EDIT, RESTART, SCALE, of_container
from twiceshy.sandbox.client import until
from twiceshy.sandbox.control_plane import OPERATOR
from twiceshy.sandbox.stack import SHIPPED

# The right is taken away in every namespace.
pytestmark = pytest.mark.alone


@pytest.fixture
def read_only(shop):
    shop.kubectl("delete", "clusterrolebinding/twiceshy-remediator")
    until(lambda: not shop.may(OPERATOR, "patch", "deployments", "apps"), "the right to go")
    yield
    shop.kubectl("apply", "-f", SHIPPED / "manifests/rbac/remediator-everywhere.yaml")
    until(lambda: shop.may(OPERATOR, "patch", "deployments", "apps"), "the right to return")


def test_observe_mode_learns_a_fix_by_hand_with_read_only_rights(shop, read_only):
    incident = shop.trouble(RESTART, SCALE, mode="Observe")
    assert "it would propose restart" in incident.reaches("Escalated", "ObserveMode").message

    shop.kubectl("scale", "deployment/web", "--replicas=2")

    shop.rolled_out()
    shop.level(0)
    incident.reaches("Resolved", "Fixed")
    incident.has("Retained")
    assert shop.lessons() == [("scale", "Worked")]
    shop.deploy("api")
    shop.level(1, on="api")
    assert "it would propose scale" in shop.open("again", on="api").reaches("Escalated", "ObserveMode").message
    assert not shop.api.find("Remediation")


def test_without_the_right_to_write_an_approved_plan_is_blocked_and_says_what_to_grant(shop, read_only):
    incident = shop.trouble(SCALE)
    status = incident.proposal().approve().outcome()
    assert (status.phase, status.reason) == ("Blocked", "Denied")
    assert "grant the operator this right" in incident.reaches("Escalated").message
    incident.has("Retained")
    assert shop.lessons() == []


def test_a_suggestion_needs_no_right_to_write_if_it_is_delivered_through_git(shop, read_only):
    incident = shop.trouble(EDIT)
    probe = {"livenessProbe": {"tcpSocket": {"port": 1}, "initialDelaySeconds": 3000}}
    patch = of_container(**probe, resources={"requests": {"cpu": "0.01"}})
    assert "cannot patch" in incident.suggest(patch).refusal("NotAllowed")
    shop.change_policy(delivery="Git")

    plan = incident.suggest(patch).plan()
    shop.api.patch("Deployment", "web", patch["patch"])

    assert plan.reaches("Verifying").intent
