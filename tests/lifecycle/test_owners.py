"""Objects that another controller owns."""

import pytest

from support.manifests import AUTOMATIC, RESTART, SCALE, SMALLER_POOL
from twiceshy.report.notices import notices_of
from twiceshy.report.review import summary

CANARY = {"apiVersion": "flagger.app/v1beta1", "kind": "Canary", "name": "web", "uid": "1", "controller": True}


def own(shop, kind, owner=CANARY, **metadata):
    shop.api.patch(kind, "web", {"metadata": {"ownerReferences": [owner], **metadata}})


@pytest.mark.parametrize(
    ("kind", "action", "owner"),
    [
        ("Deployment", SCALE, CANARY),
        ("Deployment", RESTART, CANARY),
        ("Deployment", SMALLER_POOL, CANARY),
        ("ConfigMap", SMALLER_POOL, CANARY),
        ("Deployment", SCALE, CANARY | {"controller": False}),
    ],
)
def test_the_owner_is_named_before_the_command_and_a_person_decides(shop, kind, action, owner):
    shop.deploy()
    own(shop, kind, owner, labels={"kustomize.toolkit.fluxcd.io/name": "passed-on"})
    shop.allow(action | AUTOMATIC, hold=True)
    shop.level(1)
    plan = (incident := shop.open()).proposal()
    named = f"Canary web (flagger.app) owns {kind} web"
    assert f"{named} and may undo the change; approve with: " in incident.reaches("AwaitingApproval").message
    assert named in summary(plan.read()).partition("twiceshy.io/approved")[0]
    assert ([each.tool for each in plan.spec.managed_by], plan.spec.holds) == (["Controller"], [])
    assert "needs approval because another controller owns what it changes" in plan.spec.why[-1]
    (told,) = (each for each in notices_of(incident.read(), [plan.read()]) if each.kind == "proposal")
    assert f"owns {kind} web" in "\n".join(told.lines).partition("Approve:")[0]
    shop.fix(plan)


def test_an_approval_does_not_cover_an_owner_that_came_later(shop):
    plan = (incident := shop.trouble(SCALE)).proposal()
    own(shop, "Deployment")
    assert "Canary web (flagger.app) now owns Deployment web" in plan.approve().reaches("Withdrawn").message
    assert incident.proposal(2).spec.managed_by[0].is_owner


def test_a_config_map_that_only_goes_with_its_workload_has_no_other_owner(shop):
    shop.deploy()
    uid = shop.api.get("Deployment", "web")["metadata"]["uid"]
    own(shop, "ConfigMap", CANARY | {"apiVersion": "apps/v1", "kind": "Deployment", "uid": uid})
    shop.allow(SMALLER_POOL)
    shop.level(1)
    assert shop.open().proposal().spec.managed_by == []
