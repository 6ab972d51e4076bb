"""`twiceshy list`, `show` and `postmortem`."""

from typing import TYPE_CHECKING

import click

from twiceshy.cli import completion, variables
from twiceshy.cli.kube import Place, all_namespaces, in_cluster
from twiceshy.cli.pause_commands import warn_of_pauses
from twiceshy.cli.printing import as_list, bare, emit, grid, put, say, toned
from twiceshy.cli.servers import with_memory, with_prometheus
from twiceshy.report.text import age, line

if TYPE_CHECKING:
    from twiceshy.clients.memory.bank import Bank
    from twiceshy.clients.prometheus.reader import Prometheus

_SUMMARY_LENGTH = 60
_incident = click.argument("name", metavar="INCIDENT", shell_complete=completion.names("Incident"))


@click.command("list")
@click.option("--still-applied", is_flag=True, help="List the mitigations that are still in place instead.")
@variables.output
@all_namespaces
@in_cluster
async def list_(place: Place, still_applied: bool, output: str) -> None:
    """List Incidents, those that need a person first."""
    await (_list_mitigations if still_applied else _list_incidents)(place, output)
    if output == "text":
        await warn_of_pauses(place, place.scope)


def _print_table(place: Place, header: str, rows: list[tuple[object, ...]], nothing: str) -> None:
    """The first column is the namespace, which shows only with -A."""
    start = 0 if place.everywhere else 1
    if rows:
        put(grid((row[start:] for row in rows), header.split()[start:]), wrap=False)
    else:
        say(f"{nothing} in {place}" + ("" if place.everywhere else "; -A looks in all"))


async def _list_incidents(place: Place, output: str) -> None:
    from twiceshy.api.base import cut
    from twiceshy.oncall.rows import Row, in_order

    stored = {each["metadata"]["uid"]: each async for each in place.cluster.each("Incident", place.scope)}
    rows = in_order(map(Row.of, stored.values()))
    if output != "text":
        emit(as_list(bare(stored[each.uid]) for each in rows), output)
        return
    cells: list[tuple[object, ...]] = [
        (
            *(each.namespace, each.name, each.workload, toned(each.phase, each.state), each.action),
            *(each.waiting, age(each.opened_at), cut(line(each.summary), _SUMMARY_LENGTH)),
        )
        for each in rows
    ]
    _print_table(place, "NAMESPACE NAME TARGET PHASE ACTION TO-DECIDE AGE SUMMARY", cells, "No Incident")


async def _list_mitigations(place: Place, output: str) -> None:
    from twiceshy.oncall.still_applied import read_mitigations

    found = await read_mitigations(place.cluster, place.scope)
    if output != "text":
        emit({"items": [each.to_json() for each in found]}, output)
        return
    cells: list[tuple[object, ...]] = [
        (
            *(each.plan.metadata.namespace, each.plan.metadata.name, each.plan.spec.target.name, each.plan.spec.action),
            *(toned(each.plan.status.phase), age(each.applied_at), "; ".join(map(str, each.changes))),
        )
        for each in found
    ]
    header = "NAMESPACE REMEDIATION TARGET ACTION OUTCOME AGE CHANGE"
    _print_table(place, header, cells, "No mitigation is still applied")
    for each in found:
        if each.warning:
            say(f"Keep {each.plan.metadata.name} in place. {each.warning}")


@click.command()
@_incident
@click.option("--all", "everything", is_flag=True, help="Show all the evidence, every precedent and every action.")
@click.option("--watch", "-w", is_flag=True, help="Keep following the Incident until it is resolved.")
@variables.output
@all_namespaces
@in_cluster
@with_prometheus
async def show(place: Place, prometheus: "Prometheus", name: str, everything: bool, watch: bool, output: str) -> None:
    """Show what is wrong, what happened last time, and what is proposed, in 40 lines.

    A Remediation's name shows its Incident.
    """
    from twiceshy.cli import one_screen, views, watching
    from twiceshy.oncall.finding import incident_of
    from twiceshy.oncall.story import read_now, read_story

    stored = await incident_of(place.cluster, await place.find(name, "Incident", "Remediation"))
    story = await read_story(place.cluster, stored)
    if output == "text":
        print_story = views.print_story if everything else one_screen.print_one_screen
        print_story(story, await read_now(place.cluster, prometheus, story.incident))
        await warn_of_pauses(place, stored["metadata"]["namespace"])
    if watch:
        await watching.watch(place.cluster, story, output)
    elif output != "text":
        emit(watching.as_json(story), output)


@click.command()
@_incident
@variables.formats("markdown", "html")
@all_namespaces
@in_cluster
@with_memory
@with_prometheus
async def postmortem(place: Place, bank: "Bank", prometheus: "Prometheus", name: str, output: str) -> None:
    """Write an Incident's postmortem as Markdown, or with -o html as one page with a chart of each signal.

    Once the cluster no longer has the Incident, it comes from memory.
    """
    from twiceshy.oncall.error_lines import MissingError
    from twiceshy.oncall.finding import split
    from twiceshy.oncall.past_incidents import postmortem_of, remembered_postmortem
    from twiceshy.oncall.story import read_story

    try:
        story = await read_story(place.cluster, await place.find(name, "Incident"))
        document = postmortem_of(story.incident)
    except MissingError:
        story, document = None, await remembered_postmortem(bank, *split(name, place.scope))
    if output == "markdown":
        click.echo(str(document), nl=False)
    elif output == "html":
        from twiceshy.web.charts import of_incident
        from twiceshy.web.standalone import as_html

        click.echo(as_html(document, await of_incident(place.cluster, prometheus, story) if story else None))
    else:
        emit(document.to_json(), output)
