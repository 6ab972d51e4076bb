"""`twiceshy init`."""

from typing import TYPE_CHECKING

import click

from twiceshy.cli import variables
from twiceshy.cli.kube import Place, all_namespaces, in_cluster
from twiceshy.cli.printing import as_list, emit, say
from twiceshy.cli.servers import with_prometheus

if TYPE_CHECKING:
    from twiceshy.clients.prometheus.reader import Prometheus


@click.command()
@click.argument("workload", required=False)
@variables.formats("yaml")
@variables.argocd_namespace
@all_namespaces
@in_cluster
@with_prometheus
async def init(
    place: Place, prometheus: "Prometheus", workload: str | None, output: str, argocd_namespace: str
) -> None:
    """Print starter policies. They are in mode Observe, and nothing is applied.

    Each has signals made from its workloads' metrics, and also uses your own alert rules. For WORKLOAD, such as
    deploy/payment, the policy has comments. Without one, workloads share a short policy where they are alike.
    What Flux or Argo CD manages gets its fixes as pull requests.
    -A leaves out the cluster's own namespaces, such as kube-system.
    """
    import yaml

    from twiceshy.oncall.starter.shared import PREFACE
    from twiceshy.oncall.starter.starter_policy import starters

    if workload and place.everywhere:
        raise click.UsageError("-A goes without a workload; name its namespace with -n")
    made = await starters(place.cluster, prometheus, place.scope, workload, argocd_namespace)
    texts = [each.text for each in made if each.text]
    if output == "yaml":
        click.echo(PREFACE * any(each.is_shared for each in made) + "---\n".join(texts), nl=False)
    else:
        policies = [yaml.safe_load(each) for each in texts]
        emit(policies[0] if workload else as_list(policies), output)
    for warning in dict.fromkeys(warning for each in made for warning in each.warnings):
        say(f"Warning: {warning}")
