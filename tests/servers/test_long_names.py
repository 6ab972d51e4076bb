"""Kubernetes cuts the names of pods short, so those of two workloads can look the same."""

import asyncio
import re

from support import manifests
from twiceshy.clients.cluster.api import Cluster
from twiceshy.clients.cluster.credentials import Credentials
from twiceshy.evidence.objects import read_live
from twiceshy.evidence.series import scope_over_time

STEM = "checkout-" * 6 + "shop"


def test_two_workloads_whose_pods_are_named_alike_do_not_share_a_history(shop):
    ours, theirs = f"{STEM}-api", f"{STEM}-job"

    async def pattern():
        cluster = Cluster(await Credentials.load(str(shop.stack.plane.kubeconfig)))
        try:
            live = await read_live(cluster, shop.namespace, "Deployment", ours)
        finally:
            await cluster.close()
        return re.compile(scope_over_time(shop.namespace, "Deployment", ours, live).pods)

    def names(workload):
        return [each["metadata"]["name"] for each in shop.pods(workload)]

    for name in (ours, theirs):
        shop.deploy(name)
    (replaced,) = names(ours)
    shop.release(ours, env=manifests.env(NEW="1"))
    (running,) = shop.until(lambda: replaced not in (now := names(ours)) and now, "the first pod to be replaced")
    shop.until(lambda: asyncio.run(pattern()).fullmatch(replaced), "the Events of the first pod")
    assert [bool(asyncio.run(pattern()).fullmatch(each)) for each in (running, *names(theirs))] == [True, False]
