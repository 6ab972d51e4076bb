"""The chart against the real API server. Its pods run in `make e2e`, and not here."""

import json
import re
import subprocess

import promql_parser
import pytest
import requests
import yaml
from tools.generate import CHART
from tools.programs import helm as helm_program

from support import manifests
from twiceshy.sandbox.client import until

NOWHERE = ("--set=nodeSelector.runs=nowhere", "--set=clusterResources.shared=false", "--skip-crds")


@pytest.fixture
def helm(shop, tmp_path):
    def run(*args, user="admin", fails=False):
        place = [f"--kubeconfig={shop.stack.plane.kubeconfig}", f"--namespace={shop.namespace}"]
        place += [f"--kube-as-user={user}"] if user != "admin" else []
        argv = [helm_program(), *place, *args]
        done = subprocess.run(argv, env={"HOME": str(tmp_path)}, capture_output=True, text=True, timeout=120)
        assert bool(done.returncode) == fails, done.stderr
        return done.stdout + done.stderr

    yield run
    run("uninstall", "team", "--ignore-not-found")


def rights(shop, of):
    user = f"system:serviceaccount:{of.namespace}:team-twiceshy"
    return shop.may(user, "list", "incidents"), shop.may(user, "patch", "deployments", "apps")


def test_it_is_read_only_until_namespaces_are_named_and_upgrades_keep_its_keys(shop, new_shop, helm):
    other = new_shop()
    levels = [f"pod-security.kubernetes.io/{mode}=restricted" for mode in ("enforce", "warn")]
    shop.kubectl("label", "namespace", shop.namespace, *levels)
    said = helm("install", "team", CHART, *NOWHERE, "--set=networkPolicy.enabled=true")
    assert "It may change no workload" in said
    assert "PodSecurity" not in said
    until(lambda: len(shop.api.find("Pod")) == 4, "two operators, Hindsight and Postgres to be admitted")
    assert [rights(each, shop) for each in (shop, other)] == [(True, False)] * 2
    keys = shop.api.get("Secret", "team-twiceshy-keys")["data"]

    helm("upgrade", "team", CHART, *NOWHERE, f"--set=remediate.namespaces={{{other.namespace}}}")
    until(lambda: rights(other, shop) == (True, True), "the right to write")
    assert rights(shop, shop) == (True, False)
    helm("uninstall", "team")
    helm("install", "team", CHART, *NOWHERE)
    assert (shop.api.get("Secret", "team-twiceshy-keys")["data"], len(set(keys.values()))) == (keys, 3)


def test_someone_with_rights_in_one_namespace_can_install_it_there(shop, new_shop, helm):
    shop.user("lead", "cluster-admin")
    only = [f"--set={value}={{{shop.namespace}}}" for value in ("namespaces", "remediate.namespaces")]
    own = ("--set=clusterResources.own=false", "--set=hindsight.url=http://ours:8888")
    helm("install", "team", CHART, *NOWHERE, *only, *own, user="lead")
    until(lambda: rights(shop, shop) == (True, True), "its rights")
    assert (rights(new_shop(), shop), shop.api.find("StatefulSet")) == ((False, False), [])


@pytest.mark.parametrize(
    ("values", "said"),
    [
        ("replica=2", "'replica' not allowed"),
        ("prometheus.url=prometheus:9090", "/prometheus/url"),
        ("namespaces={a},remediate.namespaces={b}", "b is not among the namespaces to serve"),
        ("namespaces={a},remediate.everywhere=true", "would grant more"),
        ("clusterResources.own=false", "name the namespaces to serve"),
    ],
)
def test_wrong_values_are_named(helm, values, said):
    assert said in helm("template", CHART, f"--set={values}", fails=True)


@pytest.mark.parametrize(
    ("cluster", "version"),
    [
        (["--validate", "--take-ownership"], "v1beta1"),
        (["--kube-version=1.35.2"], "v1beta1"),
        (["--kube-version=v1.36.0-gke.1"], "v1"),
        (["--kube-version=1.35.2", "--api-versions=admissionregistration.k8s.io/v1/MutatingAdmissionPolicy"], "v1"),
    ],
)
def test_the_approver_stamp_has_the_version_that_the_cluster_serves(helm, cluster, version):
    only = "--show-only=templates/optional/approver-stamp.yaml"
    made = helm("template", CHART, "--set=approverStamp=true", only, *cluster)
    assert re.findall(r"^apiVersion: admissionregistration.k8s.io/(.+)", made, re.MULTILINE) == [version] * 6


def test_the_rules_and_the_dashboard_ask_only_for_metrics_that_exist(stack, helm):
    flags = [f"--set=monitoring.{each}=true" for each in ("serviceMonitor", "rules", "dashboard")]
    made = {each["kind"]: each for each in yaml.safe_load_all(helm("template", CHART, *flags)) if each}
    queries = [rule["expr"] for rule in made["PrometheusRule"]["spec"]["groups"][0]["rules"]]
    panels = json.loads(made["ConfigMap"]["data"]["twiceshy.json"])["panels"]
    queries += [target["expr"] for panel in panels for target in panel["targets"]]
    exposed = requests.get(f"{stack.operator_url}/metrics", timeout=10).text
    assert len(queries) > 10
    for query in queries:
        promql_parser.parse(query)
        assert re.search(rf"^{re.search(r'twiceshy_[a-z_]+', query)[0]}[ {{]", exposed, re.MULTILINE), query
    assert "ServiceMonitor" in made


@pytest.mark.parametrize("works", [True, False], ids=["kept", "reverted"])
def test_helm_can_upgrade_what_twiceshy_has_written(shop, helm, tmp_path, works):
    chart = tmp_path / "web"
    (chart / "templates").mkdir(parents=True)
    (chart / "Chart.yaml").write_text("apiVersion: v2\nname: web\nversion: 1.0.0\n")
    objects = manifests.config_map("web", {"POOL": "{{ .Values.pool }}"}), manifests.workload()
    (chart / "templates" / "web.yaml").write_text(yaml.safe_dump_all(objects))
    helm("install", "team", chart, "--set=pool=40")
    shop.rolled_out()
    shop.allow(manifests.SMALLER_POOL, verification={"timeout": "1m" if works else "1s"})
    shop.level(1)
    plan = shop.open().proposal().runs()
    if works:
        shop.heal(plan)
    assert plan.outcome().phase == ("Verified" if works else "Failed")
    helm("upgrade", "team", chart, "--set=pool=20")
    assert shop.config() == {"POOL": "20"}


def test_the_adviser_is_off_by_default_and_has_rights_of_its_own(shop, new_shop, helm):
    other, user = new_shop(), f"system:serviceaccount:{shop.namespace}:team-twiceshy-adviser"
    assert "adviser" not in helm("template", "team", CHART, *NOWHERE)
    assert "no default endpoint" in helm("template", "team", CHART, "--set=adviser.enabled=true", fails=True)
    shop.kubectl("label", "namespace", shop.namespace, "pod-security.kubernetes.io/enforce=restricted")
    values = "enabled=true", "url=http://127.0.0.1:1/v1", "model=tiny", f"namespaces={{{other.namespace}}}"
    values += ("env.TWICESHY_ADVISER_HOURLY_TOKENS=2000000",)

    helm("install", "team", CHART, *NOWHERE, *(f"--set=adviser.{each}" for each in values))

    (pod,) = until(
        lambda: shop.api.find("Pod", labelSelector="app.kubernetes.io/name=team-twiceshy-adviser"), "its pod"
    )
    assert {"name": "TWICESHY_ADVISER_HOURLY_TOKENS", "value": "2000000"} in pod["spec"]["containers"][0]["env"]
    until(lambda: other.may(user, "create", "suggestions"), "its rights")
    assert not (shop.may(user, "list", "incidents") or other.may(user, "approve", "remediations"))


@pytest.mark.parametrize(
    ("flags", "is_fixed"),
    [((), True), (("--set=openshift=true",), False), (("--api-versions=security.openshift.io/v1",), False)],
)
def test_on_openshift_no_pod_names_its_user_or_group(helm, flags, is_fixed):
    objects = filter(None, yaml.safe_load_all(helm("template", "twiceshy", CHART, *flags)))
    pods = [each["spec"]["template"]["spec"] for each in objects if each["kind"] in ("Deployment", "StatefulSet")]
    fixed = [bool({"runAsUser", "runAsGroup", "fsGroup"} & each["securityContext"].keys()) for each in pods]
    assert fixed == [is_fixed] * 3 and all(each["securityContext"]["runAsNonRoot"] for each in pods)
