"""Approval by pull request."""

import lupa.lua51
import pytest
import yaml

from support import manifests
from support.commands import twiceshy
from support.gitops import Repository
from support.manifests import RESTART, SMALLER_POOL
from support.shop import IncidentHandle
from twiceshy.sandbox.client import until
from twiceshy.sandbox.stack import SHIPPED


def health(shop, kind, name):
    """Argo CD's checks, in the Lua version that it embeds."""
    scripts = yaml.safe_load((SHIPPED / "manifests/optional/argocd-health.yaml").read_text())["data"]
    lua = lupa.lua51.LuaRuntime()
    lua.globals().obj = lua.table_from(shop.api.get(kind, name), recursive=True)
    return lua.execute(scripts[f"resource.customizations.health.twiceshy.io_{kind}"]).status


def test_a_merged_approval_runs_once_however_often_git_applies_it(shop, tmp_path):
    with Repository(shop, tmp_path, "Flux").syncing() as git:
        shop.level(1)
        git.merge({"policy.yaml": manifests.policy(RESTART), "incident.yaml": manifests.incident()})
        git.synced()
        incident = IncidentHandle(shop, "trouble")
        plan = incident.proposal()
        assert "The change stays, because Flux does not set this field" in plan.spec.managed_by[0].live_change
        assert [health(shop, "Incident", incident.name), health(shop, "Remediation", plan.name)] == ["Suspended"] * 2

        twiceshy(shop, "export", plan.name, "--approved", "--dir", git.folder)
        assert "errors is 1 (healthy below 0.5)" in (git.folder / f"{plan.name}.md").read_text()
        git.propose()
        git.synced()
        assert plan.status.phase == "Proposed"
        git.merge()
        shop.heal(plan)
        incident.reaches("Resolved", "Fixed")
        restarted = shop.spec()["template"]
        git.synced()
        assert (plan.status.phase, plan.status.decision.by) == ("Verified", "admin")

        shop.level(1)
        first = plan.raw["metadata"]["uid"]
        plan.delete()
        git.synced()
        plan.reaches("Blocked", "NotProposed")
        assert (plan.raw["metadata"]["uid"] != first, shop.spec()["template"]) == (True, restarted)
        kinds = {"Incident": incident.name, "Remediation": plan.name, "RemediationPolicy": "all"}
        assert {health(shop, kind, name) for kind, name in kinds.items()} == {"Healthy"}


@pytest.mark.parametrize("flags", [(), ("--server-side",)])
def test_values_that_yaml_readers_disagree_on_survive_either_kind_of_apply(shop, flags):
    odd = {"A": "y", "B": "12e3", "C": "0o17", "D": "two\nlines ", "E": "", "F": "Größe: 1 # no", "G": "off"}
    plan = shop.trouble(manifests.patch("odd", configMap="web", set=odd)).proposal()
    plain = twiceshy(shop, "export", f"remediation.twiceshy.io/{plan.name}")
    assert list(yaml.safe_load(plain)["metadata"]) == ["name", "namespace"]
    shop.kubectl("apply", *flags, "-f", "-", stdin=plain)
    for _ in range(2):
        shop.kubectl("apply", *flags, "-f", "-", stdin=twiceshy(shop, "export", plan.name, "--approved"))
        plan.reaches("Verifying")
    assert (shop.config(), shop.writes()) == ({"POOL": "40"} | odd, 1)


def test_faults_show_as_degraded(shop):
    incident = shop.trouble(SMALLER_POOL, verification={"timeout": "1s"})
    plan = incident.proposal().approve()
    incident.reaches("Escalated")
    assert [health(shop, "Incident", incident.name), health(shop, "Remediation", plan.name)] == ["Degraded"] * 2
    shop.change_policy(signals=[manifests.signal("errors", query="sum(")])
    until(lambda: health(shop, "RemediationPolicy", "all") == "Degraded", "a bad query to show")


def test_export_names_what_is_missing(shop):
    assert f"there is no Remediation 'nope' in namespace {shop.namespace}" in twiceshy(shop, "export", "nope", exits=1)
    assert "cannot log in" in twiceshy(shop, "export", "any", "--context=other", exits=1)
