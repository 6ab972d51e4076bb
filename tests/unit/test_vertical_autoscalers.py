"""Which resources a VerticalPodAutoscaler sets."""

import pytest

from support import manifests
from twiceshy.state.autoscalers import sized_by

WEB = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}


def policies(*listed):
    return {"resourcePolicy": {"containerPolicies": list(listed)}}


@pytest.mark.parametrize(
    ("spec", "sized"),
    [
        ({}, {"cpu", "memory"}),
        ({"targetRef": WEB | {"name": "other"}}, set()),
        ({"updatePolicy": {"updateMode": "Off"}}, set()),
        (policies({"containerName": "*", "controlledResources": ["cpu"]}), {"cpu"}),
        (policies({"containerName": "*"}, {"containerName": "app", "mode": "Off"}), set()),
        (policies({"containerName": "sidecar", "mode": "Off"}), {"cpu", "memory"}),
    ],
)
def test_it_sets_all_that_it_is_not_kept_from(spec, sized):
    assert sized_by({"spec": {"targetRef": WEB} | spec}, manifests.workload(), "app") == sized
