"""`twiceshy report`."""

from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING

import click

from twiceshy.cli import variables
from twiceshy.cli.kube import Place, all_namespaces, in_cluster
from twiceshy.cli.printing import emit, grid, put, say, section, styled, toned
from twiceshy.cli.servers import with_memory
from twiceshy.report.text import age, counted, span, tally

if TYPE_CHECKING:
    from twiceshy.clients.memory.bank import Bank
    from twiceshy.oncall.figures import Report

_LONGEST = timedelta(days=36500)
_HOW = {
    "Twiceshy": "among the policy's actions",
    "Suggested": "suggested",
    "ByHand": "made by hand",
    "Remembered": "in an earlier Incident",
}


@click.command()
@click.option("--since", type=variables.duration, default="7d", help="Count the Incidents opened within this time.")
@variables.output
@all_namespaces
@in_cluster
@with_memory
async def report(place: Place, bank: "Bank", since: timedelta, output: str) -> None:
    """Say whether twiceshy has helped: recoveries, approvals, relapses, and what memory changed."""
    from twiceshy.api.incident import Incident
    from twiceshy.oncall import figures
    from twiceshy.oncall.past_incidents import read_history

    incidents = [Incident.model_validate(each) async for each in place.cluster.each("Incident", place.scope)]
    history = await read_history(incidents, bank, place.scope)
    start = datetime.now(UTC) - min(since, _LONGEST)
    found = figures.report(history.accounts, start, [history.gap] if history.gap else [])
    if output == "text":
        _print(found, "all namespaces" if place.everywhere else str(place))
    else:
        emit(found.to_json(), output)
    for gap in found.gaps:
        say(gap)


def _print(it: "Report", where: str) -> None:
    heading = styled(f"{counted(it.incidents, 'Incident')} in {where} since {it.since:%Y-%m-%d %H:%M} UTC", "bold")
    if not it.incidents:
        put(heading)
        return
    times, votes = it.time_to_recovery, it.approvals
    spans = [
        span(timedelta(seconds=each or 0)) for each in (times.median_seconds, times.p90_seconds, times.longest_seconds)
    ]
    recovery = "median {}, p90 {}, longest {}".format(*spans) + f", of {times.count} that recovered"
    rate = (
        f"{votes.rate:.0%}: {votes.approved} approved, {votes.rejected} rejected"
        if votes.rate is not None
        else "no decisions"
    )
    facts = {
        "Status": tally(it.endings),
        "Time to recovery": recovery if times.count else "none has recovered",
        "Approval rate": f"{rate}; besides, {votes.automatic} automatic and {votes.undecided} undecided",
        "Relapses": f"{len(it.relapses)} of {it.verified_fixes} verified fixes",
        "Repeats": f"{it.repeats.needed_nobody} of {it.repeats.count} needed nobody but an approver",
        "Changed by memory": tally(it.memory.changed) or "no proposal",
        "Other proposals": tally(it.memory.unchanged) or "none",
    }
    put(
        heading,
        grid(((styled(label, "dim"), text) for label, text in facts.items()), indent=2),
        *section(
            "Who found each fix",
            ((each.incident, each.action, each.found_by, _HOW[each.how]) for each in it.fixes),
            ("incident", "fix", "found by", "how"),
        ),
        *section("Relapses", ((each.incident, each.action) for each in it.relapses)),
        *section(
            "Repeat offenders",
            ((each.workload, each.incidents, f"{age(each.last_opened_at)} ago") for each in it.repeat_offenders),
            ("workload", "incidents", "last"),
        ),
        *section(
            "Proposals that memory changed",
            ((each.incident, each.action, each.without_memory, toned(each.outcome)) for each in it.memory.proposals),
            ("incident", "proposed", "without memory", "outcome"),
        ),
    )
