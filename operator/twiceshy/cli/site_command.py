"""`twiceshy check-site`."""

import contextlib
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from twiceshy.cli import kube, variables
from twiceshy.cli.printing import emit, grid, put, say, section, styled, toned
from twiceshy.report.text import counted

if TYPE_CHECKING:
    from twiceshy.sitecheck.result import Audit


@click.command("check-site")
@click.argument("url")
@click.option(
    "--open-incident",
    "workload",
    metavar="deploy/NAME",
    help="If there are findings, open an Incident for this workload.",
)
@click.option("--max-pages", type=click.IntRange(1, 1000), default=20, help="How many pages are read for links.")
@click.option("--max-bytes", type=click.IntRange(1), default=10_000_000, help="How much the whole check may download.")
@click.option("--timeout", type=variables.duration, default="60s", help="How long the whole check may take.")
@click.option("--ca-file", type=click.Path(exists=True, dir_okay=False, path_type=Path), help="Trust only this CA.")
@variables.output
@kube.flags
def check_site(
    url: str,
    workload: str | None,
    max_pages: int,
    max_bytes: int,
    timeout: timedelta,
    ca_file: Path | None,
    output: str,
    **where: Any,
) -> None:
    """Audit a site from this machine: status, TLS, headers, links and assets.

    It needs a cluster only for --open-incident. Exits with 1 if it finds an error; warnings do not count.
    """
    from twiceshy.oncall.finding import find_workload
    from twiceshy.oncall.site_incidents import open_incident
    from twiceshy.sitecheck.audit import Limits, address, audit

    try:
        start = address(url)
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint="URL") from error
    if not timeout:
        raise click.BadParameter("it must be more than 0s", param_hint="--timeout")

    async def work() -> None:
        async with contextlib.AsyncExitStack() as stack:
            place = await stack.enter_async_context(kube.connected(where)) if workload else None
            # First, so that a wrong name does not cost the wait.
            target = await find_workload(place.cluster, place.namespace, workload) if place and workload else None
            try:
                found = await audit(start, Limits(max_pages, max_bytes, timeout.total_seconds()), ca_file)
            except OSError as error:
                raise click.BadParameter("it holds no certificate in PEM form", param_hint="--ca-file") from error
            result = found.to_json()
            try:
                if place and target and found.findings:
                    result["incident"] = (await open_incident(place.cluster, target, found))["metadata"]["name"]
            finally:
                _print(found) if output == "text" else emit(result, output)
            if target:
                opened = f"Opened an Incident: twiceshy show -n {target.namespace} {result.get('incident')}"
                say(opened if found.findings else "Nothing was found, so no Incident was opened")
        if found.is_broken:
            raise click.exceptions.Exit(1)

    kube.to_the_end(work())


def _print(it: "Audit") -> None:
    facts: list[tuple[str, object]] = [("redirect", f"{each.status} to {each.to}") for each in it.redirects]
    facts.append(("status", f"{it.status} in {(it.latency_seconds or 0) * 1000:.0f} ms" if it.status else "no answer"))
    facts += [("certificate", f"expires on {at:%Y-%m-%d}")] if (at := it.certificate_expires_at) else []
    facts.append(("looked at", f"{counted(it.pages, 'page')} and {counted(it.checked, 'URL')} in all"))
    facts += [("stopped by", each) for each in it.limits_reached]
    findings = section("Findings", ((toned(each.level), each.check, each.message) for each in it.findings))
    put(
        styled(it.url, "bold"),
        grid(((styled(label, "dim"), text) for label, text in facts), indent=2),
        *(findings or ["", styled("No findings", "green")]),
    )
