import re
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from twiceshy.api.signals import Bounds, Signal
from twiceshy.clients.prometheus.confinement import escape
from twiceshy.clients.prometheus.queries import inspect
from twiceshy.clients.prometheus.syntax import is_unbalanced
from twiceshy.evidence.series import guessed_settle, scope_over_time, settle_time


def signal(query, **more):
    return Signal(name="errors", query=query, healthy=Bounds(below=1), **more)


@pytest.mark.parametrize(
    ("query", "seconds"),
    [
        (r'rate(a{n="x",uri!~"\\Q/**\\E"}[2m])', 120),
        ('rate(a{n="x",uri=~ # not [9h]\n `\\Q[8h]\\E`}[2m])', 120),
        ('rate(a{n="x"}[2m * 3 + 30])', 390),
        ('rate(a{n="x"}[(1h30m - 10m) / 2 ^ 3] offset (1m * (1 + 1)))', 720),
        ('max_over_time(a{n="x"}[5m*2:1m/2])', 600),
        ('max_over_time(rate(a{n="x"}[1m])[5m:] offset 1d) / rate(a{n="x"}[2m])', 120),
        ('rate({"a",n="x","b.c"="d"}[90])', 90),
        ('rate(a{n="x"}[2y])', 365 * 86400),
    ],
)
def test_newer_promql_has_its_exact_look_back_and_can_be_confined(query, seconds):
    assert (settle_time([signal(query)]), guessed_settle(signal(query))) == (timedelta(seconds=seconds), None)
    assert inspect(query).metrics == ["a"]
    assert escape(query, "x", ("n",)) is None
    assert 'give a n="$namespace"' in escape(query, "y", ("n",))


@pytest.mark.parametrize(
    ("query", "wait"),
    [
        ("sum(rate(a))", "5m"),
        ('rate(a{b="[9h]"}[1m]) default 0 # [8h]', "5m"),
        ("max_over_time(rate(a[10m])[20m:]) default 0", "30m"),
        ("WITH (w = 15m) rate(a[w])", "15m"),
        ("rate(a[3i])", "15m"),
        ("rate(a[600]) default 0", "10m"),
        ("rate(a[10m * 3]) default 0", "30m"),
        ("rate(a[10m] offset 5m) default b offset 1d", "15m"),
        pytest.param("-" * 4000 + "a", "5m", id="deep"),
    ],
)
def test_a_query_in_another_dialect_gets_a_long_wait_that_is_said_and_is_never_confined(query, wait):
    assert f"it waits {wait} after" in guessed_settle(signal(query))
    assert settle_time([signal(query)]) == timedelta(minutes=int(wait[:-1]))
    assert guessed_settle(signal(query, settle="1m")) is None
    assert "cannot be checked" in escape(query, "x", ("n",))
    assert not is_unbalanced(query)


def test_confinement_has_no_way_round_it():
    assert escape("a", "x", ())
    assert escape('info(label_replace(vector(1), "job", "theirs", "", ""))', "x", ("n",))


_PARTS = ["a", 'b{n="x"}', "rate(", "offset ", "=~", "5m", "1e308", "9" * 20, "0", "y", "i", *"()[]{}:\"'`#\\\n*/^-@ "]


@given(st.lists(st.sampled_from(_PARTS)).map("".join))
def test_any_text_has_a_look_back_and_a_selector_without_the_namespace_never_passes(text):
    assert timedelta(0) <= inspect(text).lookback <= timedelta(days=365)
    assert escape(f"secret or {text}", "x", ("n",))


@pytest.mark.parametrize(
    "query", ["a[1e308]", "a[9000y]", "a[1e15]", "a offset 99999999y", "a @ 1e308", "a[1m/0]", "a[9^9^9]"]
)
def test_absurd_numbers_break_nothing(query):
    assert inspect(query).lookback <= timedelta(days=365)


@pytest.mark.parametrize("kind", ["Deployment", "DaemonSet", "StatefulSet"])
def test_pods_are_known_by_their_names_however_long_the_workloads_is(kind):
    for length in (*range(3, 70), 253):
        name = ("a.b" + "-checkout" * 30)[: length - 1] + "z"
        pods = re.compile(scope_over_time("shop", kind, name).pods)
        # The API server keeps 58 characters of a generateName.
        made = {
            "Deployment": [f"{name}-{'7d9c8b6f54'[:size]}-"[:58] + "x2v4q" for size in range(6, 11)],
            "DaemonSet": [f"{name}-"[:58] + "x2v4q"],
            "StatefulSet": [f"{name}-0", f"{name}-12"],
        }[kind]
        for pod in made:
            assert pods.fullmatch(pod), pod
            assert not pods.fullmatch(pod.replace(".", "x"))
        if length < 40:
            assert not pods.fullmatch(f"{name}-worker-7d9c8b6f54-x2v4q")
