"""`twiceshy dependencies`."""

import click

from twiceshy.cli import variables
from twiceshy.cli.kube import Place, all_namespaces, in_cluster
from twiceshy.cli.printing import emit, grid, put, say


@click.command()
@variables.output
@all_namespaces
@in_cluster
async def dependencies(place: Place, output: str) -> None:
    """List which workload calls which, and why twiceshy thinks so."""
    from twiceshy.api.annotations import DEPENDS_ON
    from twiceshy.oncall.call_graph import read_calls

    calls = await read_calls(place.cluster, place.scope)
    if output != "text":
        emit({"items": [each.to_json() for each in calls]}, output)
    elif calls:
        put(grid(((each.caller, each.callee, each.callee.via) for each in calls), ("FROM", "TO", "VIA")), wrap=False)
    else:
        say(f"No workload in {place} names another's Service. The annotation {DEPENDS_ON} can say what one calls")
