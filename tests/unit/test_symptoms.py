"""What lines and signals are taken to mean."""

from dataclasses import replace

import pytest

from twiceshy.diagnose.logs.patterns import Reducer
from twiceshy.diagnose.logs.symptoms import first_fit, is_a_backlog, measured_by, symptom_of
from twiceshy.diagnose.logs.vocabulary import as_written, vocabulary

ENTRIES = [(part, each) for part in ("symptoms", "measures") for each in as_written()[part]]
each_entry = pytest.mark.parametrize(("part", "entry"), ENTRIES, ids=[each["name"] for _, each in ENTRIES])


def lines(part, text):
    printed = [each.split(" | ", 1)[1] for each in text.splitlines()]
    return list(map(Reducer("web", [], {}).pattern, printed)) if part == "symptoms" else printed


def meaning(rules, line):
    found = first_fit(rules, line)
    return (found[0].name, found[1]) if found else (None, False)


@each_entry
def test_examples_fit_and_counter_examples_do_not(part, entry):
    rules = getattr(vocabulary(), part)
    assert not [each for each in lines(part, entry["examples"]) if meaning(rules, each)[0] != entry["name"]]
    assert not [each for each in lines(part, entry["counter-examples"]) if meaning(rules, each)[0] == entry["name"]]


@each_entry
def test_every_pattern_is_needed(part, entry):
    rules = getattr(vocabulary(), part)
    (rule,) = (each for each in rules if each.name == entry["name"])
    for key, shown in (("codes", "examples"), ("words", "examples"), ("unless", "counter-examples")):
        for pattern in getattr(rule, key):
            less = replace(rule, **{key: tuple(each for each in getattr(rule, key) if each != pattern)})
            without = [less if each is rule else each for each in rules]
            assert any(meaning(without, each) != meaning(rules, each) for each in lines(part, entry[shown])), pattern


@pytest.mark.parametrize(
    ("line", "cause", "is_certain", "is_an_answer"),
    [
        ("worker is stuck, no progress", "Stuck", False, False),
        ("consumer is stuck: deadlock in worker <n>", "Stuck", False, False),
        ("queue is full, shedding load", "Saturation", False, False),
        ("FATAL: too many connections for role <workload> (SQLSTATE 53300)", "ConnectionExhaustion", False, False),
        ("dial tcp <ip>:5432: connection refused", "FailingDependency", True, False),
        ("GET http://pay:8080/a failed with status 503", "FailingDependency", True, True),
        ("GET http://pay:8080/a failed with status 500", "FailingDependency", True, False),
        ("Request failed with status code 429", "RateLimited", False, True),
        ("call to api:8080 timed out", "FailingDependency", True, False),
        ("rpc error: code = Unavailable", "FailingDependency", False, True),
        ("java.lang.OutOfMemoryError: Java heap space", "OutOfMemory", True, False),
        ("Perhaps out of memory?", "OutOfMemory", False, False),
    ],
)
def test_only_structure_is_certain(line, cause, is_certain, is_an_answer):
    found = symptom_of(line)
    assert (found.cause, found.is_certain, found.is_an_answer) == (cause, is_certain, is_an_answer)


@pytest.mark.parametrize("line", ["KeyError: 'provider'", "ERROR payment refused: card declined"])
def test_a_programs_own_error_is_no_symptom(line):
    assert symptom_of(line) is None


@pytest.mark.parametrize(
    ("name", "metric", "cause", "waits"),
    [
        ("errors", "http_server_active_requests", "Saturation", False),
        ("load", "kafka_consumergroup_lag", None, True),
        ("queue-depth", "jobs", None, True),
        ("connection-errors", "jobs", None, False),
    ],
)
def test_a_signal_is_known_by_its_metrics_and_then_by_its_name(name, metric, cause, waits):
    assert (measured_by(name, [metric]), is_a_backlog(name, [metric])) == (cause, waits)
