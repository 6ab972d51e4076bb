"""What goes to Git and to a forge."""

import re
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import manifests
from twiceshy.api.remediation import Change
from twiceshy.gitops.trackers import source_of
from twiceshy.report.inert import as_a_value, inert
from twiceshy.report.patches import PatchError, patches
from twiceshy.state.live import Live
from twiceshy.state.revisions import Revision
from twiceshy.state.templates import content_hash, template_of


@pytest.mark.parametrize(
    "old",
    [
        {"env": manifests.env(DB_PASSWORD="short")},
        {"args": ["--password", "hunter2"]},
        {"readinessProbe": {"httpGet": {"httpHeaders": [{"name": "X-Probe", "value": "s3cr3t"}]}}},
    ],
)
def test_an_undo_that_would_restore_a_secret_gives_no_patch(old):
    now = manifests.workload()
    templates = template_of(now), template_of(manifests.workload(**old))
    at = datetime.now(UTC)
    revisions = [Revision("web", "", 1, each, at, 1, at) for each in templates]
    from_, to = map(content_hash, templates)
    with pytest.raises(PatchError, match="looks like a secret"):
        patches(
            Live(now, revisions), [Change(kind="Deployment", name="web", path=["spec", "template"], from_=from_, to=to)]
        )


@pytest.mark.parametrize(
    ("marks", "source"),
    [
        (
            {"annotations": {"argocd.argoproj.io/tracking-id": "team_shop:apps/Deployment:shop/web"}},
            "Application team/shop",
        ),
        ({"annotations": {"argocd.argoproj.io/tracking-id": "shop:example.io/Parent:shop/web"}}, "None"),
        ({"labels": {"app.kubernetes.io/instance": "shop"}}, "None"),
        (
            {"labels": {"app.kubernetes.io/instance": "shop"}, "managedFields": [{"manager": "argocd-controller"}]},
            "Application shop",
        ),
        ({"annotations": {"meta.helm.sh/release-name": "web"}}, "release web"),
        (
            {"annotations": {"meta.helm.sh/release-name": "web"}, "labels": {"helm.toolkit.fluxcd.io/name": "web"}},
            "HelmRelease web",
        ),
    ],
)
def test_who_manages_a_workload(marks, source):
    workload = manifests.workload()
    workload["metadata"] |= {"namespace": "shop", **marks}
    assert str(source_of(workload)) == source


@given(st.lists(st.sampled_from([*"@<>[]():/.!#|\n\\ ", "here", "https", "dana", "www"])).map("".join))
def test_no_mix_of_signs_makes_a_mention_or_a_disguised_link(text):
    for said in (inert(text), as_a_value(text)):
        assert not re.search(r"(^|\s)@\w|@here\b|<[@#!]|<https:|\]\(", said)
    assert not [sign for sign in ("<", "https://", "\n") if sign in inert(text)]


@pytest.mark.parametrize(
    "value", ["db.prod.internal:5432", "https://pay.example.com/v1?a=b", "web@sha256:ab12", "dana@example.com", "a < b"]
)
def test_a_value_can_be_copied_from_a_message(value):
    assert as_a_value(value) == value
