"""The same tests against the stand-in, and against the real Flux and Argo CD where they are at hand."""

import json
import shlex

import pytest
import yaml

from support import controllers, manifests
from support.commands import as_json, twiceshy
from support.controllers import ArgoCD, Flux, FluxHelm
from support.manifests import RESTART, SMALLER_POOL, UNDO, env
from support.pull_requests import GENERATED, PLAIN, SOURCE, opened, troubled
from support.sources import CHART
from support.stand_in import StandIn
from twiceshy.sandbox.client import until

REAL = pytest.mark.alone, pytest.mark.gitops
_NEEDS_FLUX = pytest.mark.skipif(not controllers.HAS_FLUX, reason="Flux is not at hand")
_NEEDS_ARGO_CD = pytest.mark.skipif(not controllers.HAS_ARGO_CD, reason="Argo CD is not at hand")
STAND_IN = pytest.param(StandIn, marks=pytest.mark.own_operator)
FLUX, FLUX_HELM = (pytest.param(each, marks=(*REAL, _NEEDS_FLUX)) for each in (Flux, FluxHelm))
ARGO_CD = pytest.param(ArgoCD, marks=(*REAL, _NEEDS_ARGO_CD))
each_tool = pytest.mark.parametrize("tool", [STAND_IN, FLUX, FLUX_HELM, ARGO_CD], indirect=True)
DIRECT = {"delivery": "Direct", "git": None}


@pytest.fixture(scope="module")
def flux(stack):
    with controllers.flux(stack):
        yield


@pytest.fixture(scope="module")
def argo_cd(stack):
    with controllers.argo_cd(stack):
        yield


@pytest.fixture
def tool(request):
    if request.param is not StandIn:
        request.getfixturevalue("argo_cd" if request.param is ArgoCD else "flux")
    return request.param


@pytest.fixture
def git(deployed, tool):
    return deployed(CHART if tool is FluxHelm else PLAIN, tool=tool)


def allow_as_init_does(shop, tool):
    """With the tests' own signal and timings."""
    written = yaml.safe_load(twiceshy(shop, "init", "deploy/web").partition("\nWarning:")[0])["spec"]
    assert (written["delivery"], "git" in written) == ("Git", tool is not StandIn)
    shop.allow(*written["actions"], delivery="Git", git=written.get("git", SOURCE), detect=True)


@pytest.mark.parametrize("tool", [FLUX, FLUX_HELM, ARGO_CD], indirect=True)
@pytest.mark.parametrize("change", ["release", "ConfigMap", "generated ConfigMap"])
def test_one_merge_is_the_only_human_act_between_a_bad_change_and_resolved(deployed, shop, tool, change):
    if tool is FluxHelm and change == "generated ConfigMap":
        pytest.skip("a chart generates none")
    files, *edit = {
        "release": (CHART, "values.yaml", '"1"', '"2"') if tool is FluxHelm else (PLAIN, "web.yaml", "web:1", "web:2"),
        "ConfigMap": (CHART, "values.yaml", "POOL: 40", "POOL: 4")
        if tool is FluxHelm
        else (PLAIN, "config.yaml", '"40"', '"4"'),
        "generated ConfigMap": (GENERATED, "kustomization.yaml", "POOL=40", "POOL=4"),
    }[change]
    git = deployed(files, tool=tool)
    shop.level(0)
    allow_as_init_does(shop, tool)
    shop.state_is("Good")
    shop.change_policy(verification={"watch": "8s"})

    git.edit(*edit, message="Tune the shop")
    bad = git.head()
    git.rolled_out()
    if change == "ConfigMap":
        shop.kubectl("delete", "pods", "--all", "--wait=false")
    shop.state_is("OnTrial", "Reading")
    shop.level(1)
    incident = shop.incident(shop.until(lambda: shop.api.find("Incident"), "an Incident")[0]["metadata"]["name"])
    git.merge(opened(plan := incident.proposal()))
    shop.heal(plan)

    (attempt,) = incident.reaches("Resolved", "Fixed").attempts
    assert (attempt.action, attempt.by, attempt.confounded) == ("restore", "maintainer", False)
    assert [each.id for each in plan.status.pull_request.reverts] == [bad]
    assert edit[1] in git.text(edit[0]) and not str(shop.api.get("Deployment", "web")).count("'twiceshy'")
    told = f'commit {bad[:8]} "Tune the shop" by maintainer'
    assert all(told in twiceshy(shop, *each) for each in (("history", "deploy/web"), ("postmortem", incident.name)))
    if change == "generated ConfigMap":
        git.rolled_out()
        generated = [it["data"]["POOL"] for it in shop.api.find("ConfigMap") if "POOL" in it["data"]]
        assert generated == ["40"]


@each_tool
def test_a_direct_fix_says_first_that_it_will_be_undone_and_is(git, shop, tool):
    plan = troubled(shop, SMALLER_POOL, **DIRECT).proposal()
    (manager,) = plan.spec.managed_by
    assert (manager.tool, manager.source.partition(" ")[0]) == (tool.name, tool.kind or "Kustomization")
    assert plan.status.message.startswith(f"{tool.name} will undo the change")

    assert "ConfigMap web" in plan.approve().reaches("Overwritten", "Undone").message
    assert shop.config()["POOL"] == "40"


@each_tool
def test_a_restart_needs_no_pull_request_and_is_not_undone(git, shop):
    incident = troubled(shop, RESTART | {"delivery": "Direct"}, verification={"watch": "6s"})
    incident.fixed()
    assert (incident.status.reason, git.pulls(), len(shop.api.find("ReplicaSet"))) == ("Fixed", [], 2)


def pools_since(shop, version):
    """Every value that the ConfigMap has had since."""
    query = f"watch=1&fieldSelector=metadata.name=web&resourceVersion={version}&timeoutSeconds=1"
    events = shop.kubectl("get", "--raw", f"/api/v1/namespaces/{shop.namespace}/configmaps?{query}")
    return {json.loads(each)["object"]["data"]["POOL"] for each in events.splitlines()}


@each_tool
def test_a_hold_keeps_a_direct_fix_and_is_lifted_after_git_has_caught_up(git, shop, tool):
    # Only where nothing shows that the tool has the merge may a timer lift it.
    source = SOURCE | {"syncDelay": "1h" if issubclass(tool, Flux) else "4s"}
    incident = troubled(shop, SMALLER_POOL, delivery="Direct", hold=True, git=source)
    shop.fix(plan := incident.proposal())
    number = opened(plan)
    incident.reaches("Resolved", "Fixed")
    assert "Resolved (Fixed), GitOps paused" in twiceshy(shop, "list")
    (held,) = (each for each in as_json(shop, "doctor", exits=None)["items"] if each["check"] == "Holds")
    assert held["state"] == "warning" and f"{tool.name} is paused" in held["message"]
    written = shop.api.get("ConfigMap", "web")["metadata"]["resourceVersion"]

    git.merge(number)
    incident.has("Held", "False")
    git.rolled_out()

    assert pools_since(shop, written) <= {"10"} and shop.config()["POOL"] == "10"
    assert "paused" not in twiceshy(shop, "list") and as_json(shop, "list", "--still-applied")["items"] == []


@pytest.mark.parametrize("tool", [STAND_IN, FLUX, ARGO_CD], indirect=True)
def test_the_proposal_says_truly_whether_a_sync_takes_away_what_an_undo_brought_back(git, shop, tool):
    git.edit("web.yaml", "name: RETRIES", "name: TRIES")
    git.rolled_out()
    incident = troubled(shop, UNDO, hold=True, **DIRECT)
    plan = incident.fixed()
    stays = "stays even then" in plan.spec.managed_by[0].live_change

    shop.kubectl(*shlex.split(incident.has("Held").message.partition("lift it with: kubectl ")[2]))
    until(lambda: env(TRIES="3")[0] in shop.container()["env"], "a sync", 90)

    assert (env(RETRIES="3")[0] in shop.container()["env"]) == stays == (tool is ArgoCD)


def health_of(git, shop):
    if git.tool.kind == "Application":
        return git.tool.status().get("health", {}).get("status")
    return next((it["status"] for it in git.tool.status().get("conditions", []) if it["type"] == "Healthy"), None)


@pytest.mark.parametrize("tool", [FLUX, ARGO_CD], indirect=True)
def test_a_committed_approval_runs_once_and_the_tool_shows_how_it_stands(git, shop, tool):
    if tool is Flux:
        shop.api.patch("Kustomization", "apps", {"spec": {"wait": True, "timeout": "5s"}})
    shop.level(1)
    objects = {"policy.yaml": manifests.policy(RESTART), "incident.yaml": manifests.incident()}
    git.commit({name: yaml.safe_dump(each) for name, each in objects.items()}, "Open an Incident")
    shop.until(lambda: shop.api.find("Incident"), "the Incident")
    plan = (incident := shop.incident("trouble")).proposal()
    until(lambda: health_of(git, shop) in ("Suspended", "False"), lambda: str(git.tool.status()))

    git.commit({"approval.yaml": twiceshy(shop, "export", plan.name, "--approved")}, "Approve it")
    shop.heal(plan)
    incident.reaches("Resolved", "Fixed")
    git.rolled_out()

    until(lambda: health_of(git, shop) in ("Healthy", "True"), lambda: str(git.tool.status()))
    assert (plan.status.phase, len(shop.api.find("ReplicaSet"))) == ("Verified", 2)
