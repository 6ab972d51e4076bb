"""`twiceshy run`."""

import logging
import sys
from typing import Any

import click

from twiceshy.cli import options, prometheus_options
from twiceshy.cli.options import setting


@click.command()
@setting(
    "--kubeconfig", envvar=["TWICESHY_KUBECONFIG", "KUBECONFIG"], help="Without it: in-cluster, or ~/.kube/config."
)
@setting("--namespaces", type=options.names, default="", metavar="A,B", help="Watch only these. The default is all.")
@prometheus_options.connection
@setting("--confine-queries", is_flag=True, help="Read only queries that select series of their own namespace.")
@setting(
    "--namespace-labels",
    type=options.names,
    default="namespace,exported_namespace,destination_workload_namespace,destination_service_namespace",
    metavar="A,B",
    help="The labels by which a confined query may select its namespace.",
)
@setting("--hindsight-url", type=options.url, help="Without it, proposals come from evidence alone.")
@options.hindsight_api_key
@options.bank_name
@options.match_threshold
@setting("--share-memory", is_flag=True, help="Let an Incident learn from other namespaces.")
@options.git_config
@setting("--argocd-namespace", type=options.namespace, default="argocd", help="Where Applications are.")
@setting(
    "--listen", type=options.address, default="127.0.0.1:8080", metavar="HOST:PORT", help="Alerts, metrics, probes."
)
@setting("--alert-token", help="The bearer token of /alerts, which is off without one.")
@setting(
    "--alert-namespace",
    type=options.namespace,
    help="For alerts that name no namespace. The default is the first of --namespaces, or `default`.",
)
@setting(
    "--alert-service-labels",
    type=options.names,
    default="",
    metavar="A,B",
    help="The labels by which an alert names a Service or workload, in place of the usual ones.",
)
@setting(
    "--alert-namespace-labels",
    type=options.names,
    default="",
    metavar="A,B",
    help="The labels by which an alert names its namespace, in place of the usual ones.",
)
@setting(
    "--notify-urls",
    type=options.words,
    default="",
    metavar="'URL URL'",
    help="Apprise URLs. `proposal,escalation=URL` picks what one hears of.",
)
@click.option(
    "--leader-elect/--no-leader-elect",
    default=True,
    envvar="TWICESHY_LEADER_ELECT",
    show_envvar=True,
    help="Act only while holding a Lease, so that several replicas can run.",
)
@setting("--leader-namespace", type=options.namespace, help="The Lease's. The default is the pod's or the context's.")
@setting("--leader-lease", type=options.lease, help="Its name. The default depends on --namespaces.")
@setting("--lease-duration", type=options.lease_duration, default="15s", help="How long a dead leader is waited for.")
@setting("--max-automatic", type=click.IntRange(0, 100), default=3, help="How many Automatic actions may run at once.")
@setting(
    "--automatic-cooldown",
    type=options.duration,
    default="1h",
    help="How long Automatic needs approval after three automatic actions in a row have failed.",
)
@setting("--keep-finished", type=options.duration, default="168h", help="How long finished objects are kept.")
@setting("--log-level", type=click.Choice(["debug", "info", "warning", "error"], case_sensitive=False), default="info")
def run(log_level: str, confine_queries: bool, namespace_labels: tuple[str, ...], **values: Any) -> None:
    """Run the operator."""
    import asyncio

    from twiceshy.cluster.credentials import LoginError
    from twiceshy.controllers import main
    from twiceshy.controllers.services import Settings
    from twiceshy.git.settings import GitError, read_repositories
    from twiceshy.intake.labels import AlertLabels
    from twiceshy.report.notifier import ReceiverError

    if confine_queries and not namespace_labels:
        raise click.UsageError("--confine-queries needs at least one of --namespace-labels")
    served = values["namespaces"]
    values["alert_namespace"] = values["alert_namespace"] or next(iter(served), "default")
    if served and values["alert_namespace"] not in served:
        raise click.UsageError("--alert-namespace must be one of --namespaces")
    values["confining_labels"] = namespace_labels if confine_queries else ()
    values["prometheus"] = prometheus_options.take_connection(values)
    _log_as_json(log_level.upper())
    values["alert_labels"] = AlertLabels(values.pop("alert_service_labels"), values.pop("alert_namespace_labels"))
    try:
        values["repositories"] = read_repositories(values.pop("git_config"))
        asyncio.run(main.run(Settings(**values)))
    except (GitError, LoginError, ReceiverError) as error:
        raise click.ClickException(str(error)) from error
    except OSError as error:
        raise click.ClickException(f"cannot listen: {error}. TWICESHY_LISTEN picks another address") from error


def _log_as_json(level: str) -> None:
    import structlog

    shared: list[Any] = [
        structlog.contextvars.merge_contextvars,
        structlog.stdlib.add_log_level,
        structlog.processors.TimeStamper(fmt="iso", utc=True),
        structlog.processors.format_exc_info,
    ]
    structlog.configure(
        processors=[*shared, structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        logger_factory=structlog.stdlib.LoggerFactory(),
    )
    handler = logging.StreamHandler(sys.stderr)
    renderer = structlog.processors.JSONRenderer()
    handler.setFormatter(structlog.stdlib.ProcessorFormatter(processor=renderer, foreign_pre_chain=shared))
    # Libraries speak only when something is wrong.
    logging.basicConfig(handlers=[handler], level=max(logging.WARNING, logging.getLevelNamesMapping()[level]))
    logging.getLogger("twiceshy").setLevel(level)
    # Its messages can quote a URL, secret and all.
    logging.getLogger("apprise").setLevel(logging.CRITICAL)
    logging.captureWarnings(True)
