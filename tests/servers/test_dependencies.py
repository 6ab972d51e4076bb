"""How people see what calls what, and stop a line of proposals."""

from support import manifests
from support.browser import browsing, shows, workspace
from support.commands import as_json, twiceshy
from support.manifests import RESTART, SCALE


def test_the_graph_and_the_cause_are_shown(shop):
    shop.deploy("payments", "StatefulSet")
    shop.api.create(manifests.service("pay", app="payments"))
    shop.deploy(config={"PAY_URL": "http://pay:8080"})
    ends = [
        {"kind": kind, "namespace": shop.namespace, "name": name}
        for kind, name in (("Deployment", "web"), ("StatefulSet", "payments"))
    ]
    via = "PAY_URL in ConfigMap web names the Service pay"
    assert as_json(shop, "dependencies") == {"items": [{"from": ends[0], "to": ends[1], "via": via}]}
    assert via in twiceshy(shop, "dependencies")
    shop.allow(RESTART)
    for name in ("web", "payments"):
        shop.level(1, on=name)
    cause = shop.open().reaches("Investigating", "CausedByDependency").caused_by
    shop.incident(cause.incident).proposal()
    assert f"twiceshy show -n {shop.namespace} {cause.incident}" in twiceshy(shop, "show", "trouble")
    with workspace(shop) as link, browsing(link) as page:
        page.goto(f"{link.rstrip('/')}/incidents/{shop.namespace}/trouble")
        shows(page, "Nothing is proposed here")
        page.get_by_role("link", name=f"StatefulSet {shop.namespace}/payments").first.click()
        shows(page, via)


def test_a_guess_pages_and_reject_can_stop_the_next(shop, inbox):
    incident = shop.trouble(RESTART, SCALE)
    plan = incident.proposal()
    shop.until(lambda: any("as a guess" in each["title"] for each in inbox.about(shop)), "the page")
    twiceshy(shop, "reject", plan.name, "I am on it", "--stop")
    assert len(incident.reaches("Escalated", "Stopped").attempts) == 1
