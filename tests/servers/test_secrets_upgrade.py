"""The release before stored passwords that stand by position, and digests with no salt."""

import json

from support import programs
from support.manifests import RESTORE, UNDO, env, patch
from support.release import ROOT, unpack
from twiceshy.sandbox.client import until

SENTINEL = "sentinel monitor main cache 6379 2\nsentinel auth-pass main plumtree\n"
FILES = {"sentinel.conf": SENTINEL, "start.sh": "#!/bin/sh\nexport DB_PASSWORD=hunter2-x\n./login ann peartree\n"}


def test_its_checkpoints_are_cleaned_and_its_plans_still_run(new_shop, without, tmp_path):
    release, shops = unpack("61a2aa3", tmp_path), [new_shop() for _ in range(4)]
    edited, undone, patched, verified = shops
    actions = RESTORE, UNDO, patch("mode", container="app", set={"MODE": "safe"}), RESTORE
    kubectl = edited.stack.plane.kubectl
    with without("operator"):
        kubectl("apply", "-f", release / "crds")
        try:
            with programs.operator(edited.stack, tree=release):
                for shop, action in zip(shops, actions, strict=True):
                    shop.level(0)
                    shop.deploy(config=FILES, mounted=True, env=env(DB_PASSWORD="Summer2026"), wait=False)
                    shop.allow(action, verification={"watch": "5s", "timeout": "5m"})
                for shop in shops:
                    shop.state_is("Good")
                    if shop is not undone:
                        shop.api.patch("ConfigMap", "web", {"data": {"sentinel.conf": SENTINEL.replace("79", "80")}})
                    shop.release(image="web:2")
                    shop.rolled_out()
                    shop.level(1)
                incidents = [shop.open() for shop in shops]
                plans = [each.proposal() for each in incidents]
                plans[-1].runs().until(lambda it: it.progress.counts_from, "the rollout")
                names = [each.name for each in edited.checkpoints()]
                assert "plumtree" in json.dumps(edited.api.find("Checkpoint"))
        finally:
            kubectl("apply", "-f", ROOT / "crds")

    for shop in shops:
        until(lambda shop=shop: "tree" not in json.dumps(shop.api.find("Checkpoint")), "the cleaning")
    # The fix that was under verification is still known as ours.
    verified.level(0)
    # An undo is now reverted in more cases than its approver was told of.
    assert "what happens on failure" in plans[1].approve().reaches("Withdrawn", "Stale").message
    plans[1] = incidents[1].proposal(2)
    for shop, plan in zip(shops[:3], plans[:3], strict=True):
        shop.fix(plan)
    for shop, incident in zip(shops, incidents, strict=True):
        assert len(incident.reaches("Resolved", "Fixed").attempts) == 1 + (shop is undone)
        assert shop.container()["image"] == ("web:2" if shop is patched else "web:1")
    assert (edited.config(), [each.name for each in edited.checkpoints()]) == (FILES, names)
