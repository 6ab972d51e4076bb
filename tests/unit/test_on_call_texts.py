"""What the on-call tools print and count."""

import html
import re
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from twiceshy.api.account import Account, Tried
from twiceshy.api.signals import Bounds, Signal
from twiceshy.cli.main import main
from twiceshy.clients.cluster.access import Right
from twiceshy.oncall import figures
from twiceshy.oncall.doctor import rights
from twiceshy.report.postmortem_markdown import literal
from twiceshy.report.text import span, visible
from twiceshy.web.charts import plot

ROOT = Path(__file__).parents[2]
NOW = datetime(2026, 12, 1, tzinfo=UTC)
PIECES = [*"\\`*_[]()<>!&~|#-+=:.@1a \n", "amp;", "http://x.y", "    "]


@given(st.lists(st.sampled_from(PIECES), min_size=1).map("".join).filter(str.strip))
def test_any_text_renders_from_markdown_as_itself(text):
    rendered = MarkdownIt().enable(["strikethrough", "table"]).render(f"- {literal(text)}")
    inner = re.sub("</?code>", "", rendered).removeprefix("<ul>\n<li>").removesuffix("</li>\n</ul>\n")
    assert "<" not in inner
    assert html.unescape(inner) == " ".join(text.split())


def test_an_arrow_in_a_sentence_is_left_as_it_is():
    assert literal("CURRENCY EUR -> XBT") == "CURRENCY EUR -> XBT"


@given(st.text())
def test_no_control_character_reaches_a_terminal(text):
    assert visible(text).replace("\u200c", "").replace("\u200d", "").isprintable()


@pytest.mark.parametrize(
    ("seconds", "said"), [(-5, "0s"), (59.6, "1m"), (61, "1m1s"), (3601, "1h"), (90061, "1d1h"), (86400 * 400, "400d")]
)
def test_a_span_has_its_two_largest_units(seconds, said):
    assert span(timedelta(seconds=seconds)) == said


def account(name, *attempts, days_ago=1, minutes=None, **fields):
    opened = NOW - timedelta(days_ago)
    tried = [
        Tried(**{"number": number, "action": "restart", "remediation": name, "at": opened, **each})
        for number, each in enumerate(attempts, 1)
    ]
    known = {"namespace": "shop", "uid": name, "summary": name, "workload": "Deployment web", "attempts": tried}
    return Account(
        name=name, opened_at=opened, recovered_at=minutes and opened + timedelta(minutes=minutes), **known | fields
    )


def test_a_report_counts_only_what_held_and_only_what_people_decided():
    worked = {"outcome": "Verified", "held": True, "approval": "Person"}
    accounts = [
        account("old", worked, days_ago=8, minutes=99),
        account("follower", attached=True, minutes=99),
        account("a", {"outcome": "Rejected"}, {"outcome": "Relapsed", "approval": "Automatic"}, minutes=2),
        account("b", worked | {"without_memory": "scale"}, minutes=10),
        account("c", worked | {"confounded": True, "without_memory": "scale"}, minutes=3, workload="Deployment api"),
        account("d", {"outcome": "Withdrawn"}, {"outcome": "Verified", "remediation": None}, workload=None),
    ]
    report = figures.report(accounts, NOW - timedelta(7), [])
    assert report.incidents == 4
    assert report.time_to_recovery == figures.Recovery(
        count=3, median_seconds=180, p90_seconds=600, longest_seconds=600
    )
    assert report.approvals == figures.Approvals(approved=2, rejected=1, rate=0.667, automatic=1, undecided=1)
    assert [each.incident for each in report.relapses] == ["shop/a"]
    assert [(each.workload, each.incidents) for each in report.repeat_offenders] == [("shop/Deployment web", 2)]
    assert report.memory.changed == {"Worked": 1, "Unproven": 1}


@pytest.mark.parametrize("outcome", ["Verified", "Relapsed"])
def test_a_report_counts_no_coincidence_as_a_fix(outcome):
    accounts = [account("a", {"outcome": outcome, "confounded": True}), account("b", {"outcome": outcome})]
    report = figures.report(accounts, NOW - timedelta(7), [])
    assert (report.verified_fixes, len(report.relapses)) == (1, outcome == "Relapsed")


def test_a_chart_leaves_a_gap_where_there_was_no_data():
    signal = Signal(name="errors", query="x", healthy=Bounds(below=0.5))
    chart = plot(signal, [(0, 0), (1, 0.5), (50, 1), (51, 1)], gap=2)
    assert re.findall("[ML]", chart.path) == ["M", "L", "M", "L"]
    assert f"L1,{chart.thresholds[0][0]}M" in chart.path


@pytest.mark.parametrize(("role", "checked"), [("operator", rights.OPERATOR), ("remediator", rights.REMEDIATOR)])
def test_doctor_checks_the_rights_that_are_shipped(role, checked):
    shipped = yaml.safe_load_all((ROOT / f"manifests/rbac/{role}.yaml").read_text())
    (rules,) = (each["rules"] for each in shipped if each["kind"] == "ClusterRole")
    assert set(checked) == {
        Right(verb, resource, group)
        for rule in rules
        for group in rule["apiGroups"]
        for resource in rule["resources"]
        for verb in rule["verbs"]
    }


def test_help_loads_none_of_the_slow_libraries():
    script = f"""
import sys
from twiceshy.cli.main import main
for name in {list(main.commands)}:
    main([name, "--help"], standalone_mode=False)
print("loaded:", *(sys.modules.keys() & "asyncio aiohttp pydantic yaml rich jinja2".split()))
"""
    said = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True, timeout=60)
    assert said.stdout.splitlines()[-1] == "loaded:"
