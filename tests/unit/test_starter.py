import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from support.manifests import signal
from twiceshy.api.policy import Selector
from twiceshy.api.signals import Signal
from twiceshy.clients.prometheus.queries import inspect
from twiceshy.oncall.starter.deliveries import Delivering
from twiceshy.oncall.starter.metric_names import Metric
from twiceshy.oncall.starter.recipes import Candidate, candidates
from twiceshy.oncall.starter.shared import groups
from twiceshy.oncall.starter.starter_signals import Survey
from twiceshy.state.live import Live


def test_data_from_a_single_scrape_is_not_yet_all_that_init_waits_for():
    gauge = Candidate(Signal.model_validate(signal("depth")), "A gauge", has_data=True)
    first, second = Survey([gauge], [], None), Survey([gauge], [], 30)
    assert [(each.is_complete, each.window) for each in (first, second)] == [(False, 120), (True, 30)]


def made_of(*metrics):
    return {each.signal.name: each.signal for each in candidates(list(metrics), 'pod="a"', 60)}


def test_a_native_histogram_with_dotted_names_gives_an_error_rate_and_a_latency():
    name = "http.server.request.duration"
    made = made_of(Metric(name, [{"http.response.status_code": "200"}], is_native=True))
    failing = f'{{"{name}",pod="a","http.response.status_code"=~"5.."}}'
    assert made["error-rate"].query.startswith(f"(sum(histogram_count(rate({failing}[60s]))) or vector(0))")
    assert made["p95-seconds"].query == f'histogram_quantile(0.95, sum(rate({{"{name}",pod="a"}}[60s])))'
    assert [inspect(each.query).metrics for each in made.values()] == [[name], [name]]


@pytest.mark.parametrize(
    ("name", "made", "below"),
    [
        ("http_server_duration_milliseconds_bucket", "p95-milliseconds", 1000),
        ("http.server.duration_bucket", "p95-milliseconds", 1000),
        ("http_server_duration_seconds_bucket", "p95-seconds", 1),
        ("request_latency_microseconds_bucket", "p95-microseconds", 1_000_000),
    ],
)
def test_the_latency_threshold_is_a_second_in_the_metrics_own_unit(name, made, below):
    assert made_of(Metric(name, [{}]))[made].healthy.below == below


def test_requests_under_way_make_no_signal_and_outgoing_calls_are_named_as_such():
    active = [Metric(f"http_server_requests_active_seconds_{end}", [{"status": "200"}]) for end in ("count", "bucket")]
    assert made_of(*active) == {}
    calls = Metric("http_client_requests_seconds_count", [{"status": "200"}])
    assert list(made_of(*active, calls)) == ["outgoing-error-rate"]


def test_a_server_that_has_seen_only_probes_is_taken_only_if_nothing_else_counts_work():
    probes = Metric("http_server_requests_seconds_count", [{"status": "200", "uri": "/actuator/health"}])
    jobs = Metric("jobs_total", [{"result": "ok"}])
    for metrics, chosen in (([probes], probes), ([probes, jobs], jobs)):
        assert [inspect(each.query).metrics for each in made_of(*metrics).values()] == [[chosen.name]]


def surveyed(number, labels, metric):
    metadata = {"name": f"app{number}", "namespace": "shop", "uid": str(number), "labels": labels}
    found = [Candidate(Signal.model_validate(signal("errors", query=metric)), "")] if metric else []
    return Live({"kind": "Deployment", "metadata": metadata}), Survey(found, [])


_LABELS = st.dictionaries(st.sampled_from(["app", "component"]), st.sampled_from("abcd"))


@given(
    st.lists(st.tuples(_LABELS, st.sampled_from([None, "calls", "jobs"])), min_size=1, max_size=7),
    st.integers(0, 2),
    st.sets(st.integers(0, 6), max_size=2),
)
def test_each_workload_gets_one_policy_with_its_signals_and_delivery_unless_it_has_one(workloads, taken, managed):
    everyone = [surveyed(number, *each) for number, each in enumerate(workloads)]
    covered = [live for live, _ in everyone[:taken]]
    ways = {str(each): Delivering(("  delivery: Git",) * (each in managed)) for each in range(len(workloads))}
    made = groups(everyone[taken:], covered, ("app", "component"), ways)
    assert all(len({ways[live.target.uid] for live, _ in each.members}) == 1 for each in made)
    selectors = [(it, Selector.model_validate(yaml.safe_load(it.selector))) for it in made if it.selector]
    apart = [live for it in made if not it.selector for live, _ in it.members]
    assert covered or managed or not apart
    for live, found in everyone:
        selecting = [group for group, selector in selectors if selector.matches(live.labels)]
        assert len(selecting) == (live not in covered + apart)
        for signals in ([each.signal for each in group.candidates] for group in selecting):
            assert {each.signal.query for each in found.candidates} <= {each.query for each in signals}
            assert len({each.name for each in signals}) == len(signals)
    assert covered or managed or sum(selector.matches({"app": "later"}) for _, selector in selectors) == 1
