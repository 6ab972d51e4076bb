"""An Incident's own queries read only its namespace, and a shared signal applies only where it has data."""

from support import manifests
from support.manifests import RESTART, UNDO, logging, signal

# It selects what `signal` does, but not in a way that confinement accepts.
LOOSE = 'level{namespace=~"$namespace",workload="$workload",signal="errors"}'


def known_as(simulation, query, shop, workload="web"):
    """The simulation knows a series only by the text of its query."""
    if simulation:
        series = simulation.servers.series
        usual = signal("errors")["query"].replace("$namespace", shop.namespace).replace("$workload", workload)
        series[query] = lambda at: series[usual](at)


def test_an_incident_reads_its_own_namespace_and_no_other_whatever_it_claims(new_shop, simulation):
    shop, other = new_shop(), new_shop()
    shop.deploy()
    shop.allow(RESTART)
    shop.level(1)
    other.level(42)
    theirs = signal("errors")["query"].replace("$namespace", other.namespace).replace("$workload", "web")
    hidden = f'vector(2) / 2 # rate(level{{namespace="$namespace"}}[1m]) rate({theirs}[1m])'
    known_as(simulation, f"sum(rate({theirs}[1m]))", other)
    incident = shop.open(
        signals=[
            signal("errors") | {"name": "own"},
            signal("theirs", query=theirs, confined=False),
            signal("web.errors", query=theirs),
            signal("hidden", query=hidden),
        ]
    )
    plan = incident.proposal()
    evidence = incident.status.evidence
    read = {each.name: each for each in evidence.signals}
    assert (read["own"].value, evidence.measures) == ("1", None)
    plan.runs()
    later = plan.until(lambda it: it.progress and it.progress.readings).progress.readings
    refused = [each for each in (*evidence.signals, *later) if each.name in ("theirs", "web.errors")]
    assert [(each.value, each.unanswered) for each in refused] == [(None, None)] * 4
    assert all('give level namespace="$namespace"' in each.note for each in refused)


def test_a_policys_loose_signal_still_proves_the_fix_of_a_dependency_that_it_is_passed_on_to(shop, simulation):
    shop.deploy("payments")
    shop.release("payments", image="web:2")
    shop.rolled_out("payments")
    shop.level(0, on="payments")
    line = "ERROR GET http://payments:8080/pay failed with status 503"
    shop.deploy(config={"NEXT_URL": "http://payments:8080"}, command=logging(line))
    shop.level(1)
    for name in ("web", "payments"):
        shop.api.create(manifests.service(name))
        known_as(simulation, LOOSE.replace("$namespace", shop.namespace).replace("$workload", name), shop, name)
    shop.allow(UNDO, signals=[signal("errors", query=LOOSE)])
    root = shop.incident(shop.open().reaches("Investigating", "CausedByDependency").caused_by.incident)
    shop.fix(plan := root.proposal(), on="web")
    assert plan.status.phase == "Verified"


def test_a_workload_without_an_optional_signals_metric_passes_its_trial_and_is_verified_by_the_rest(shop):
    shop.level(0)
    shop.deploy()
    shop.allow(RESTART, signals=[signal("errors"), signal("lacking", optional=True)])
    shop.state_is("Good")
    shop.level(1)
    incident = shop.open()
    incident.fixed()
    assert (incident.status.reason, [each.name for each in incident.status.evidence.signals]) == (
        "Fixed",
        ["errors", "ready"],
    )


def test_a_fix_that_silences_an_optional_signal_is_not_verified(shop):
    shop.level(1)
    since = shop.seconds()
    shop.deploy()
    shop.allow(RESTART, signals=[signal("errors", optional=True)], verification={"timeout": "3s"})
    shop.until(lambda: shop.seconds() > since + 6, "the series to be older than a step of its history")
    plan = shop.open().proposal().runs()
    shop.level(None)
    assert plan.outcome().phase == "Inconclusive"
