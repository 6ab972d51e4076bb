"""`twiceshy changes`."""

from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING

import click

from twiceshy.cli import variables
from twiceshy.cli.kube import Place, in_cluster
from twiceshy.cli.printing import emit, grid, put, say
from twiceshy.report.text import age, counted, span

if TYPE_CHECKING:
    from twiceshy.oncall.namespace_changes import Entry

_DETAILS_SHOWN = 3
_LONGEST = timedelta(days=3650)


@click.command()
@click.option("--since", type=variables.duration, default="1h", help="How far back to look, such as 30m or 2d.")
@variables.watch_kinds
@variables.watch_secrets
@variables.output
@in_cluster
async def changes(
    place: Place, since: timedelta, watch_kinds: tuple[str, ...], watch_secrets: bool, output: str
) -> None:
    """Show what changed in a namespace, who changed it and when.

    The latest comes first. Workloads and the objects in their states show every change, with its values. Any other
    object shows only its last change.
    """
    from twiceshy.oncall.namespace_changes import read_changes

    start = datetime.now(UTC) - min(since, _LONGEST)
    found = await read_changes(place.cluster, place.namespace, start, watch_kinds, secrets=watch_secrets)
    if output != "text":
        emit({"items": [each.to_json() for each in found.entries], "more": found.more, "unread": found.unread}, output)
        return
    if found.entries:
        put(grid(map(_row, found.entries), ("AGE", "OBJECT", "CHANGE", "BY", "WHAT")))
    else:
        say(f"Nothing that twiceshy can see has changed in {place} in the last {span(since)}")
    if found.more:
        say(f"{counted(found.more, 'older change')} not shown; use a shorter --since")
    if found.unread:
        say(f"You may not list these kinds, so their changes are missing: {', '.join(found.unread)}")


def _row(entry: "Entry") -> tuple[str, ...]:
    it, more = entry.change, len(entry.details[_DETAILS_SHOWN:])
    said = [*filter(None, [it.link]), *entry.details[:_DETAILS_SHOWN], *([f"and {more} more"] if more else [])]
    return age(it.at), f"{it.kind} {it.name}", it.verb, it.by or "", "; ".join(said)
