"""`twiceshy run`."""

import logging
import sys
from typing import Any

import click

from twiceshy.cli import prometheus_options, variables
from twiceshy.cli.variables import setting


@click.command()
@setting(
    "--kubeconfig",
    envvar=["TWICESHY_KUBECONFIG", "KUBECONFIG"],
    help="The kubeconfig file. The default is the pod's own account, or ~/.kube/config.",
)
@setting(
    "--namespaces",
    type=variables.names,
    default="",
    metavar="A,B",
    help="Watch only these namespaces. The default is all of them.",
)
@prometheus_options.connection
@setting("--confine-queries", is_flag=True, help="Confine policies' queries to their namespace, as Incidents' are.")
@setting("--hindsight-url", type=variables.url, help="The address of Hindsight. Without it, nothing is remembered.")
@variables.hindsight_api_key
@variables.bank_name
@variables.match_threshold
@setting("--share-memory", is_flag=True, help="Let an Incident learn from other namespaces.")
@variables.git_config
@variables.argocd_namespace
@setting(
    "--listen",
    type=variables.address,
    default="127.0.0.1:8080",
    metavar="HOST:PORT",
    help="The address on which alerts are received, and metrics and health probes are served.",
)
@setting("--alert-token", help="The bearer token of /alerts, which is off without one.")
@setting(
    "--alert-namespace",
    type=variables.namespace,
    help="The namespace for alerts that name none. The default is the first of --namespaces, or `default`.",
)
@setting(
    "--alert-service-labels",
    type=variables.names,
    default="",
    metavar="A,B",
    help="The labels by which an alert names a Service or workload, in place of the usual ones.",
)
@setting(
    "--alert-namespace-labels",
    type=variables.names,
    default="",
    metavar="A,B",
    help="The labels by which an alert names its namespace, in place of the usual ones.",
)
@setting(
    "--notify-urls",
    type=variables.words,
    default="",
    metavar="'URL URL'",
    help="Where notifications go, as Apprise URLs. `proposal,escalation=URL` sends only those kinds.",
)
@click.option(
    "--leader-elect/--no-leader-elect",
    default=True,
    envvar="TWICESHY_LEADER_ELECT",
    show_envvar=True,
    help="Act only while holding a Lease, so that several replicas can run.",
)
@setting(
    "--leader-namespace",
    type=variables.namespace,
    help="The namespace of the leader election Lease. The default is the pod's, or the kubeconfig's.",
)
@setting(
    "--leader-lease",
    type=variables.lease,
    help="The name of the leader election Lease. The default depends on --namespaces.",
)
@setting(
    "--lease-duration",
    type=variables.lease_duration,
    default="15s",
    help="How long another replica waits before it replaces a dead leader.",
)
@setting("--max-automatic", type=click.IntRange(0, 100), default=3, help="How many Automatic actions may run at once.")
@setting(
    "--automatic-cooldown",
    type=variables.duration,
    default="1h",
    help="After three Automatic actions in a row have failed, how long they all need an approval.",
)
@variables.watch_kinds
@variables.watch_secrets
@setting("--keep-finished", type=variables.duration, default="168h", help="How long finished objects are kept.")
@setting("--log-level", type=click.Choice(["debug", "info", "warning", "error"], case_sensitive=False), default="info")
def run(log_level: str, confine_queries: bool, **values: Any) -> None:
    """Run the operator."""
    import asyncio

    from twiceshy.clients.cluster.credentials import LoginError
    from twiceshy.clients.git.settings import GitError, read_repositories
    from twiceshy.controllers import manager
    from twiceshy.controllers.services import Settings
    from twiceshy.intake.labels import AlertLabels
    from twiceshy.report.notifier import ReceiverError

    namespace_labels = values["namespace_labels"]
    if confine_queries and not namespace_labels:
        raise click.UsageError("--confine-queries needs at least one of --namespace-labels")
    served = values["namespaces"]
    values["alert_namespace"] = values["alert_namespace"] or next(iter(served), "default")
    if served and values["alert_namespace"] not in served:
        raise click.UsageError("--alert-namespace must be one of --namespaces")
    values["confining_labels"] = namespace_labels if confine_queries else ()
    values["prometheus"] = prometheus_options.take_connection(values)
    log_as_json(log_level.upper())
    values["alert_labels"] = AlertLabels(values.pop("alert_service_labels"), values.pop("alert_namespace_labels"))
    try:
        values["repositories"] = read_repositories(values.pop("git_config"))
        asyncio.run(manager.run(Settings(**values)))
    except (GitError, LoginError, ReceiverError) as error:
        raise click.ClickException(str(error)) from error
    except OSError as error:
        raise click.ClickException(f"cannot listen: {error}. TWICESHY_LISTEN picks another address") from error


def log_as_json(level: str) -> None:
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
    least = max(logging.WARNING, logging.getLevelNamesMapping()[level])
    # A library may have set up a handler of its own.
    logging.basicConfig(handlers=[handler], level=least, force=True)
    logging.getLogger("twiceshy").setLevel(level)
    # Its messages can quote a URL, secret and all.
    logging.getLogger("apprise").setLevel(logging.CRITICAL)
    logging.captureWarnings(True)
