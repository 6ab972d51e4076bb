"""`twiceshy history`."""

from typing import TYPE_CHECKING

import click

from twiceshy.cli import variables
from twiceshy.cli.kube import Place, in_cluster
from twiceshy.cli.printing import emit, grid, put, say, styled, toned
from twiceshy.report.text import age, span

if TYPE_CHECKING:
    from twiceshy.oncall.state_history import Entry


@click.command()
@click.argument("workload")
@variables.output
@in_cluster
async def history(place: Place, workload: str, output: str) -> None:
    """Show each state that a workload has run, what changed and how it went.

    WORKLOAD is such as deploy/payment. The latest state comes first. `mark` and `retry --to` take a state's number.
    """
    from twiceshy.oncall.finding import find_workload, workloads_meant
    from twiceshy.oncall.state_history import read_entries

    # Its history outlives it, so it need not exist.
    found = [await read_entries(place.cluster, place.namespace, each) for each in workloads_meant(workload)]
    if not (entries := next(filter(None, found), [])):
        target = (await find_workload(place.cluster, place.namespace, workload)).target
        say(f"{target} has no Checkpoint yet. They are kept once a policy selects it; `twiceshy doctor` checks that")
    if output != "text":
        emit({"items": [each.to_json() for each in entries]}, output)
        return
    for entry in entries:
        _print(entry)


def _print(entry: "Entry") -> None:
    from rich.text import Text

    from twiceshy.cli.views import diff_rows

    period = entry.period
    lasted = f"it ran for {span(period.until - period.since)}" if period.until else "it runs now"
    who = f" by {period.by}" if period.by else ""
    facts = f"{period.since:%d %b %H:%M:%S} UTC ({age(period.since)} ago){who}; {lasted}"
    said = [period.message[:1].upper() + period.message[1:], entry.remark, *entry.notes]
    said += [f"It came with {period.commit} {period.commit.link or ''}".strip()] if period.commit else []
    said.append(period.incident and f"It opened the Incident {period.incident}")
    said += [f"Opened while it ran: {', '.join(entry.incidents[:8])}"] if entry.incidents else []
    said += [f"It is the fix for {entry.made_by[0]}: {entry.approval}"] if entry.made_by else []
    name = f"State {entry.checkpoint.spec.number}, {entry.checkpoint.name}"
    put(
        Text("  ").join([styled(name, "bold"), toned(entry.verdict), styled(facts, "dim")]),
        grid([*((each,) for each in said if each), *diff_rows(entry.lines)], indent=2),
        "",
    )
