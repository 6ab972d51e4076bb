"""With the shipped rights and the real garbage collector, what a deleted Incident owes is kept and finished."""

import json
import shlex

from support import programs
from support.commands import twiceshy
from support.gitops import FLUX_PAUSE, Repository
from support.manifests import RESTART, SMALLER_POOL
from twiceshy.sandbox.client import until
from twiceshy.sandbox.processes import LOOPBACK, free_port


def test_a_lesson_and_a_hold_outlast_an_incident_that_is_deleted_while_all_is_down(shop, inbox, without, tmp_path):
    Repository(shop, tmp_path, "Flux").sync()
    shop.rolled_out()
    own = {"NAMESPACES": shop.namespace, "LEADER_NAMESPACE": "twiceshy-system"}

    def noted():
        leases = json.loads(shop.stack.plane.kubectl("-n", "twiceshy-system", "get", "leases", "-o", "json"))["items"]
        notes = (text for each in leases for text in each["metadata"].get("annotations", {}).values())
        return [text for text in notes if f'"namespace":"{shop.namespace}"' in text and '"kind":"Incident"' in text]

    with without("operator"):
        with programs.operator(shop.stack, HINDSIGHT_URL=f"http://{LOOPBACK}:{free_port()}", **own):
            shop.allow(SMALLER_POOL, RESTART, hold=True)
            shop.level(1)
            incident = shop.open()
            plan = incident.fixed()
            incident.has("Held")
        shop.kubectl("delete", "incident", incident.name, "--cascade=foreground", "--timeout=90s")
        assert (shop.lessons(), len(noted())) == ([], 1)

        with programs.operator(shop.stack, NOTIFY_URLS=inbox.url, **own):
            until(lambda: shop.lessons() == [("smaller-pool", "Worked")], "the lesson")
            told = inbox.gets(shop, "was deleted, and Flux is still paused")
            assert until(lambda: shop.api.find("Event", fieldSelector="reason=StillHeld,type=Warning"), "an Event")
            assert FLUX_PAUSE in shop.api.get("ConfigMap", "web")["metadata"]["annotations"]
            assert "POOL" in twiceshy(shop, "export", plan.name, "-o", "patch")
            shop.kubectl(*shlex.split(told.partition("lift the pause: kubectl ")[2]))
            inbox.gets(shop, "is lifted")
            until(lambda: not shop.api.find("Remediation") and not noted(), "nothing to be left")
