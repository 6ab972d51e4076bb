"""What only the real servers can show of a Restore: missing Secrets, Helm and Jobs."""

import json
import subprocess

import pytest
from tools.programs import helm

from support import manifests
from support.commands import twiceshy
from support.manifests import RESTORE, UNDO
from support.states import PATIENT, breaks, proven, release

OLD, NEW = "web-7b8f5g9c2d", "web-hk4m6t2d85"


@pytest.mark.parametrize(("action", "use"), [(RESTORE, "variables"), (UNDO, "volume")], ids=["restore", "undo"])
def test_going_back_to_a_pruned_secret_is_reverted_and_teaches_nothing(shop, action, use):
    def reads(secret):
        shop.kubectl("create", "secret", "generic", secret, "--from-literal=MODE=a")
        spec = {"containers": [{"name": "app", "envFrom": [{"secretRef": {"name": secret}}]}]}
        if use == "volume":
            spec["containers"] = [{"name": "app", "volumeMounts": [{"name": "keys", "mountPath": "/keys"}]}]
            spec["volumes"] = [{"name": "keys", "secret": {"secretName": secret}}]
        shop.api.patch("Deployment", "web", {"spec": {"template": {"spec": spec}}})
        shop.rolled_out()

    shop.level(0)
    shop.deploy()
    reads(OLD)
    shop.allow(action, verification={"watch": "8s", "rolloutTimeout": "10m"})
    shop.state_is("Good")
    breaks(shop, lambda: reads(NEW))
    shop.api.delete("Secret", OLD)
    incident = shop.open()
    plan = incident.proposal()
    assert f"the Secret {OLD}, which may have been pruned" in plan.spec.warnings[0]
    status = plan.runs().outcome()
    assert (status.phase, status.reason, status.reverted) == ("Blocked", "EarlierStateGone", True)
    assert (f'"{OLD}" not found' in status.message, NEW in json.dumps(shop.spec())) == (True, True)
    incident.reaches("Escalated")
    incident.has("Retained")
    assert shop.lessons() == []


@pytest.mark.parametrize("server_side", ["true", "false"])
def test_helm_upgrades_a_config_map_that_a_restore_made_again(shop, tmp_path, server_side):
    def upgrade(name, pool):
        objects = [manifests.config_map(name, {"POOL": pool}), manifests.workload(reads=name)]
        (tmp_path / "templates").mkdir(exist_ok=True)
        (tmp_path / "Chart.yaml").write_text("{apiVersion: v2, name: web, version: 1.0.0}")
        (tmp_path / "templates/all.yaml").write_text("\n---\n".join(map(json.dumps, objects)))
        place = f"--kubeconfig={shop.stack.plane.kubeconfig}", f"--namespace={shop.namespace}"
        argv = [helm(), *place, "upgrade", "--install", f"--server-side={server_side}", "web", tmp_path]
        done = subprocess.run(argv, env={"HOME": str(tmp_path / ".home")}, capture_output=True, text=True, timeout=120)
        assert not done.returncode, done.stderr

    shop.level(0)
    upgrade("web-v1", "40")
    shop.allow(RESTORE, **PATIENT)
    shop.state_is("Good")
    breaks(shop, lambda: upgrade("web-v2", "4000"))
    shop.fix(shop.open().proposal())
    assert shop.config("web-v1") == {"POOL": "40"}
    upgrade("web-v1", "50")
    assert shop.config("web-v1") == {"POOL": "50"}


def test_a_job_that_was_deleted_after_its_run_is_still_a_sign_of_a_migration(shop):
    proven(shop, RESTORE, policy=PATIENT)
    shop.kubectl("create", "job", "orders-migrate", "--image=tools:1", "--", "true")
    shop.until(lambda: shop.api.find("Event", fieldSelector="involvedObject.name=orders-migrate"), "its Event")
    shop.kubectl("delete", "job", "orders-migrate", "--cascade=foreground")
    breaks(shop, lambda: shop.release(image="web:2"))
    assert "the Job orders-migrate ran with it" in shop.open().proposal().spec.warnings[0]


def test_the_commands_show_a_releases_cause_its_barrier_and_the_warning(shop):
    proven(shop, RESTORE, policy=PATIENT)
    breaks(shop, release(shop, "web:2", {"kubernetes.io/change-cause": "Run migration 0042"}))
    plan = shop.open().proposal()
    shown = twiceshy(shop, "show", "trouble")
    assert shown.index("looks like a migration") < shown.index("twiceshy approve")
    shop.api.annotate("Deployment", "web", no_rollback="Drops a column")
    shop.until(lambda: "Drops a column" in str(shop.checkpoints()[0].status.barriers), "the barrier")
    first, second = twiceshy(shop, "history", "web").split("State 1,")[::-1]
    assert ("Run migration 0042" in second, "Drops a column" in second, "Drops a column" in first) == (True,) * 3
    plan.approve().reaches("Withdrawn", "Stale")
