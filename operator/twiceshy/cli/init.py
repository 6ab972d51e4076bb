"""`twiceshy init`."""

from typing import TYPE_CHECKING

import click

from twiceshy.cli import options
from twiceshy.cli.kube import Place, in_cluster
from twiceshy.cli.printing import as_list, emit, say
from twiceshy.cli.servers import with_prometheus

if TYPE_CHECKING:
    from twiceshy.prometheus.reader import Prometheus


@click.command()
@click.argument("workload", required=False)
@options.formats("yaml")
@in_cluster
@with_prometheus
async def init(place: Place, prometheus: "Prometheus", workload: str | None, output: str) -> None:
    """Print a starter policy from the metrics that Prometheus has.

    It is for WORKLOAD, such as deploy/payment, or else one for each workload of the namespace. It is in mode Observe,
    and nothing is applied.
    """
    import yaml

    from twiceshy.oncall.starter.policy import starters

    made = await starters(place.cluster, prometheus, place.namespace, workload)
    if output == "yaml":
        click.echo("---\n".join(each.text for each in made), nl=False)
    else:
        policies = [yaml.safe_load(each.text) for each in made]
        emit(policies[0] if workload else as_list(policies), output)
    for warning in (warning for each in made for warning in each.warnings):
        say(f"Warning: {warning}")
