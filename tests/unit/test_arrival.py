"""Whether a fix that came through Git came alone."""

from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from twiceshy.actions.plan import change
from twiceshy.gitops.arrival import came_with_more
from twiceshy.state.fields import TEMPLATE
from twiceshy.state.live import Live
from twiceshy.state.revisions import Revision
from twiceshy.state.snapshots import snapshot
from twiceshy.state.templates import content_hash, template_of


def deployment(generated):
    sources = [{"configMapRef": {"name": name}} for name in (generated, "shared")]
    template = {"metadata": {}, "spec": {"containers": [{"name": "app", "image": "web:1", "envFrom": sources}]}}
    metadata = {"name": "web", "namespace": "shop", "uid": "web"}
    return {"kind": "Deployment", "metadata": metadata, "spec": {"replicas": 1, "template": template}}


def live(*history, maps):
    at = datetime.now(UTC)
    revisions = [Revision(name, name, 1, template_of(deployment(name)), at, 1, at) for name in history]
    found = {
        name: {"kind": "ConfigMap", "metadata": {"name": name, "uid": name}, "data": {"A": maps[name]}} for name in maps
    }
    return Live(deployment(history[0]), revisions).having(*found.values())


@pytest.mark.parametrize(
    ("maps", "is_alone"),
    [
        ({"shared": "1", "bad": "400"}, True),
        ({"shared": "1"}, True),
        ({"shared": "2"}, False),
        ({}, False),
    ],
    ids=["kept", "pruned", "another was edited", "another was deleted"],
)
def test_pruning_the_bad_config_map_is_no_further_change(maps, is_alone):
    broken = live("bad", "good", maps={"bad": "400", "shared": "1"})
    back = change(broken.workload, TEMPLATE, content_hash(template_of(deployment("good"))))
    spec = SimpleNamespace(changes=[back], config_maps=[])
    origin = SimpleNamespace(found=snapshot(broken), revision="bad")
    assert came_with_more(spec, origin, live("good", "bad", maps=maps | {"good": "40"})) != is_alone
