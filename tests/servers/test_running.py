"""`twiceshy run` and the manifests, as someone installs them."""

import base64
import json
import subprocess

import pytest
import yaml

from support import programs
from support.manifests import RESTART, SCALE
from support.programs import TWICESHY, operator
from twiceshy.sandbox.client import until
from twiceshy.sandbox.processes import clean_environment
from twiceshy.sandbox.stack import SHIPPED


def kubeconfig_with_a_plugin(plane, folder):
    """Two files, data in place of paths, and a token from a program: what cloud providers hand out."""
    token = plane.kubectl("create", "token", "twiceshy", "--namespace=twiceshy-system").strip()
    version = "client.authentication.k8s.io/v1"
    answer = json.dumps({"apiVersion": version, "kind": "ExecCredential", "status": {"token": token}})
    plugin = {"apiVersion": version, "command": "echo", "args": [answer], "interactiveMode": "Never"}
    cluster = {"server": plane.url, "certificate-authority-data": base64.b64encode(plane.ca_file.read_bytes()).decode()}
    parts = {
        "first": {
            "current-context": "it",
            "contexts": [{"name": "it", "context": {"cluster": "it", "user": "it"}}],
            "clusters": [{"name": "it", "cluster": cluster}],
        },
        "second": {"users": [{"name": "it", "user": {"exec": plugin}}]},
    }
    for name, part in parts.items():
        (folder / name).write_text(yaml.safe_dump({"apiVersion": "v1", "kind": "Config", **part}))
    return ":".join(str(folder / name) for name in parts)


def test_it_runs_with_other_kubeconfigs_and_settings(shop, new_shop, without, tmp_path):
    stack, other, unwatched = shop.stack, new_shop(), new_shop()
    with without("operator"):
        with operator(stack, kubeconfig_with_a_plugin(stack.plane, tmp_path), BANK="team", KEEP_FINISHED="0s"):
            incident = shop.trouble(RESTART, SCALE)
            incident.proposal().annotate(rejected="No")
            incident.proposal(2)
            incident.annotate(resolved="Done").reaches("Resolved")
            until(lambda: not shop.api.find("Remediation"), "finished Remediations to be deleted")
            assert not shop.records()

        ignored = unwatched.open()
        watched = f"{other.namespace},{shop.namespace}"
        with operator(stack, stack.plane.kubeconfig, BANK="team", SHARE_MEMORY="true", NAMESPACES=watched):
            assert other.trouble(RESTART, SCALE).proposal().spec.action == "scale"
        assert ignored.status.phase is None


@pytest.mark.parametrize(
    ("variables", "said"),
    [
        ({"KUBECONFIG": "/nowhere/config"}, "cannot log in with the kubeconfig /nowhere/config"),
        ({"TWICESHY_PROMETHEUS_URL": "prometheus:9090"}, "TWICESHY_PROMETHEUS_URL"),
        ({"TWICESHY_PROMETHEUS_TOKEN_FILE": "/nowhere/token"}, "'/nowhere/token' does not exist"),
        ({"TWICESHY_PROMETHEUS_USERNAME": "us"}, "go together"),
        ({"TWICESHY_PROMETHEUS_HEADERS": "X-Scope-OrgID=team"}, "`Name: value`"),
        ({"TWICESHY_NOTIFY_URLS": "json://a nonsense://hunter2"}, "notify URL 2 is not one that Apprise can use"),
        ({"TWICESHY_NOTIFY_URLS": "pages=json://a"}, "there are proposal, outcome, escalation"),
        ({"TWICESHY_NAMESPACES": "a", "TWICESHY_ALERT_NAMESPACE": "b"}, "must be one of --namespaces"),
        ({"TWICESHY_LISTEN": "8080"}, "is not host:port"),
        ({"TWICESHY_KEEP_FINISHED": "soon"}, "TWICESHY_KEEP_FINISHED"),
    ],
)
def test_a_wrong_setting_is_named(variables, said):
    env = clean_environment() | {"KUBECONFIG": "/nowhere/config"} | variables
    done = subprocess.run([*TWICESHY, "run"], env=env, capture_output=True, text=True, timeout=60)
    assert done.returncode
    assert said in done.stderr
    assert "Traceback" not in done.stderr
    assert "hunter2" not in done.stderr


def test_the_kustomization_applies_and_meets_the_restricted_pod_security_level(stack):
    options = ("--dry-run=server", "--warnings-as-errors", "--output=name")
    applied = stack.plane.kubectl("apply", "-k", SHIPPED / "manifests", *options).split()
    assert "deployment.apps/twiceshy" in applied
    assert sum(name.startswith("customresourcedefinition") for name in applied) == 7


@pytest.mark.own_operator
def test_mitigations_are_not_cleaned_up_until_they_are_taken_back(shop, without):
    with without("operator"), programs.operator(shop.stack, KEEP_FINISHED="0s", NAMESPACES=shop.namespace):
        first = shop.trouble(SCALE)
        beneath = first.fixed()
        shop.level(1)
        above = (second := shop.open("second")).fixed()
        first.annotate(look="again").has("Retained")
        for incident, plan, replicas in ((second, above, 2), (first, beneath, 1)):
            incident.revert_of(plan).approve()
            until(lambda left=replicas - 1: len(shop.api.find("Remediation")) == left, "Remediations to be deleted")
            assert shop.spec()["replicas"] == replicas
