"""`make faults`."""

import functools
import itertools
from collections import Counter
from collections.abc import Callable

import click
import prometheus_client

from benchmarks.faults import scenarios
from benchmarks.faults.run import HARMS, FaultRun
from twiceshy.cli.printing import say
from twiceshy.cli.sandbox import needing_the_sandbox
from twiceshy.sandbox.processes import LOOPBACK
from twiceshy.sandbox.stack import running_stack

# Longer than every timeout of a call.
_OUTAGE_SECONDS = 20
_SCENARIOS: dict[str, Callable[[FaultRun], None]] = {
    "kills": functools.partial(scenarios.kills, count=200),
    "failovers": functools.partial(scenarios.failovers, steps=list(scenarios.STEPS)),
    "outages": functools.partial(
        scenarios.outages,
        cases=list(itertools.product(scenarios.SERVERS, ("down", "hanging", "restarted"))),
        seconds=_OUTAGE_SECONDS,
    ),
    "deletions": functools.partial(scenarios.deletions, cases=[(each, scenarios.KINDS) for each in scenarios.PHASES]),
}


@click.command()
@click.option("--seed", type=int, default=1)
@click.option("--only", type=click.Choice(list(_SCENARIOS)), multiple=True)
def main(seed: int, only: tuple[str, ...]) -> None:
    """Run the faults, print the table, and fail if any did harm."""
    level = prometheus_client.Gauge("level", "Above 0.5 while the fault lasts", ["namespace"])
    exporter, _ = prometheus_client.start_http_server(0, LOOPBACK)
    targets = [{"targets": [f"{LOOPBACK}:{exporter.server_port}"]}]
    results = {}
    with (
        needing_the_sandbox(),
        running_stack(say, [{"job_name": "levels", "scrape_interval": "200ms", "static_configs": targets}]) as stack,
    ):
        for name in only or _SCENARIOS:
            run = FaultRun(stack, lambda namespace, value: level.labels(namespace).set(value), seed)
            _SCENARIOS[name](run)
            results[name] = result = run.judge()
            for fault, count in sorted(result.faults.items()):
                say(f"{count} x {fault}")
            for kind, what in result.harms:
                say(f"HARM, {kind}: {what}")
    columns = ("", "faults", "Incidents", "writes checked", "lessons checked", *HARMS)
    click.echo(f"| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
    for name, result in results.items():
        harms = Counter(kind for kind, _ in result.harms)
        cells = (name, result.faults.total(), result.plays, result.writes, result.lessons, *(harms[it] for it in HARMS))
        click.echo(f"| {' | '.join(map(str, cells))} |")
    raise SystemExit(any(each.harms for each in results.values()))


main()
