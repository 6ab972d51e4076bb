"""What a template diff shows, and what the export for Git refuses."""

from datetime import UTC, datetime

import pytest

from support.manifests import env, workload
from twiceshy.api.remediation import Change
from twiceshy.report.patches import PatchError, patches
from twiceshy.report.review import ManifestError, manifest
from twiceshy.state.diffs import masked_diff, masked_differences
from twiceshy.state.live import Live
from twiceshy.state.revisions import Revision
from twiceshy.state.templates import content_hash, template_of

HEX = "9f2c4e7a1b8d3f60"


def shown(**container):
    lines = masked_diff(template_of(workload()), template_of(workload(**container)))
    [value] = {line.split(" -> ")[1] for line in lines} - {"unset"}
    return value


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("MAX_TOKENS", "4096"),
        ("TIMEOUT", "1m30s"),
        ("LOG_LEVEL", "debug"),
        ("REGION", "eu-west-1"),
        ("DB", "postgres14.shop.svc:5432"),
        ("BACKEND", "https://api.example.com/v2/orders"),
        ("GIT_COMMIT", HEX),
        ("JAVA_OPTS", "-Xmx512m -XX:+UseZGC -Dpool.size=10"),
    ],
)
def test_a_plainly_harmless_value_is_shown(name, value):
    assert shown(env=env(**{name: value})) == value


@pytest.mark.parametrize(
    ("name", "value", "wanted"),
    [
        ("PARTNER", HEX, "***"),
        ("DB", "hunter2", "***"),
        ("DB", "Tr0ub4dor&3", "***"),
        ("ADMIN", "root:plum", "***"),
        ("STRIPE_KEY", "plum", "***"),
        ("REPORT_URL", f"https://example.com/{HEX}", "***"),
        ("DATA_SOURCE_NAME", "shop:plum@tcp(db2:3306)/shop", "shop:***@tcp(db2:3306)/shop"),
        ("OPTS", "--workers=4 --license=hunter2 -a plum -pplum", "--workers=4 --license=*** -a *** -p***"),
    ],
)
def test_a_value_that_may_be_secret_is_hidden(name, value, wanted):
    assert shown(env=env(**{name: value})) == wanted


def test_images_and_the_names_of_secrets_stay():
    name = "db-password-7f9g8h2k4m"
    assert shown(image=f"shop/web:{HEX}") == f"shop/web:{HEX}"
    assert shown(envFrom=[{"secretRef": {"name": name}}]) == name
    old, new = template_of(workload()), template_of(workload())
    new["spec"]["imagePullSecrets"] = [{"name": "registry"}]
    assert masked_diff(old, new) == ["imagePullSecrets.registry.name unset -> registry"]


def undo(now, old):
    templates = template_of(workload(**now)), template_of(workload(**old))
    at = datetime.now(UTC)
    revisions = [Revision("web", "", number, each, at, number, at) for number, each in enumerate(templates)]
    from_, to = map(content_hash, templates)
    change = Change(kind="Deployment", name="web", path=["spec", "template"], from_=from_, to=to, revision=1)
    return patches(Live(workload(**now), revisions), [change])


@pytest.mark.parametrize(
    ("now", "old"),
    [
        ({}, {"env": env(DATA_SOURCE_NAME="shop:plumtree@tcp(db)/shop")}),
        ({}, {"env": env(PARTNER=HEX)}),
        ({"command": ["redis-cli"]}, {"command": ["redis-cli"], "args": ["-a", "plumtree"]}),
    ],
)
def test_no_patch_restores_what_may_be_a_secret(now, old):
    with pytest.raises(PatchError, match="looks like a secret"):
        undo(now, old)


def test_a_patch_may_remove_a_secret_and_restore_harmless_values():
    [patch] = undo({"env": env(DB_PASSWORD="plumtree")}, {"env": env(MAX_TOKENS="16384", GIT_COMMIT=HEX)})
    assert patch["spec"]["template"]["spec"]["containers"][0]["env"] == [
        *env(MAX_TOKENS="16384", GIT_COMMIT=HEX),
        {"name": "DB_PASSWORD", "$patch": "delete"},
    ]


def test_a_manifest_that_was_stored_with_a_password_is_not_exported():
    stored = {"spec": {"changes": [{"diff": ["containers.app.env.DB unset -> shop:plumtree@tcp(db)/shop"]}]}}
    with pytest.raises(ManifestError, match="looks like a secret"):
        manifest(stored, approved=True)


def test_a_secret_that_the_limit_of_a_long_value_cuts_in_two_is_not_shown():
    def template(tail):
        values = {"DB_PASSWORD": "sunflowerpot-2024", "OPTIONS": "x=1 " * 1020 + tail}
        variables = [{"name": name, "value": value} for name, value in values.items()]
        return {"metadata": {}, "spec": {"containers": [{"name": "app", "env": variables}]}}

    (found,) = masked_differences(template("sunflowerpot-2024"), template("none"))
    assert ("sunflower" in str(found), found.partial) == (False, True)
