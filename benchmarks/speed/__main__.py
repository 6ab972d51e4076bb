"""`make bench`."""

import time

import click

from benchmarks import rig
from benchmarks.speed import crowded, following, history, large_config, measures, serial, tracking
from twiceshy.cli.printing import say
from twiceshy.cli.sandbox import needing_the_sandbox
from twiceshy.sandbox.stack import Stack, running_stack

_NAMESPACE = "shop"
_RECORDS = (1_000, 10_000)
_STORMS = (50, 500)
_PODS = 5_000
_REQUESTED_MIB = 256
# Over two of the policy's intervals, and several checks of the watches.
_WAIT_SECONDS = 65

Row = tuple[str, str, str, bool]


def _ratio(what: str, value: float, base: float, of: str, most: float, unit: str) -> Row:
    measured = f"{value / base:.2f}x ({value:.0f} {unit} against {base:.0f})"
    return what, f"at most {most:g}x {of}", measured, value <= most * base


def _one_at_a_time(stack: Stack) -> list[Row]:
    stack.site.servers["operator"].stop()
    measures.set_up(api := rig.namespace(stack, _NAMESPACE), _STORMS[0])
    items, stored, times = history.past(_NAMESPACE, _RECORDS[-1]), 0, []
    for count in _RECORDS:
        say(f"Filling memory up to {count} records")
        history.store(stack.hindsight_url, "twiceshy", items[stored:count])
        stored = count
        with measures.fresh_operator(stack):
            times.append([1000 * each for each in measures.proposal_and_approval_seconds(api)])
        measures.deploy_afresh(api)
    with measures.fresh_operator(stack):
        measures.proposal_seconds(api, "sample", "web-0")
    sample = api.get("Incident", "sample")
    in_turn = serial.measure(api, sample, api.get("Remediation", sample["status"]["remediation"]))
    recall = 1000 * serial.recall_seconds(stack.hindsight_url, sample["spec"]["summary"], _NAMESPACE)
    alone, serially = [1000 * took for _, took in in_turn], [f"its {calls} serial calls alone" for calls, _ in in_turn]
    (few, _), (proposal, approval) = times
    return [
        _ratio("Incident created -> proposal, 10,000 records", proposal, alone[0], serially[0], 3, "ms"),
        _ratio("the same", proposal, few, "with 1,000 records", 1.5, "ms"),
        _ratio("approval -> first write to the workload", approval, alone[1], serially[1], 1.5, "ms"),
        ("one search of the write-ups in Hindsight, alone", "none", f"{recall:.0f} ms", True),
    ]


def _at_scale(stack: Stack) -> list[Row]:
    stack.site.servers["operator"].stop()
    api, bare = rig.namespace(stack, _NAMESPACE), rig.namespace(stack, "floor")
    measures.set_up(api, _STORMS[0])
    say(f"Filling memory up to {_RECORDS[-1]} records")
    history.store(stack.hindsight_url, "twiceshy", history.past(_NAMESPACE, _RECORDS[-1]))
    storms = []
    for count in _STORMS:
        say(f"Opening {count} Incidents at once")
        api.delete("Incident", "")
        measures.add_workloads(api, range(len(api.find("Deployment")), count))
        with measures.fresh_operator(stack) as operator:
            measures.wait_for_checkpoints(api, count)
            measures.warm_up(api)
            storms.append(measures.storm(stack, api, count))
            if count == _STORMS[-1]:
                written, busy = measures.writes_while_waiting(stack, _WAIT_SECONDS), measures.peak_mib(operator)

    say(f"Creating {_PODS} pods")
    api.delete("Incident", "")
    measures.crowd(stack, rig.namespace(stack, "crowd"), _PODS)
    idle = []
    for bank in ("empty", "twiceshy"):
        with rig.another_operator(stack, bank, BANK=bank) as operator:
            time.sleep(_WAIT_SECONDS)
            idle.append(measures.peak_mib(operator))
    with measures.floor(stack, bare) as handler:
        measures.floor_seconds(bare)
        least = measures.peak_mib(handler)

    (small, lost_of_few), (large, lost) = storms
    return [
        ("500 Incidents at once: never proposed", "0", str(lost), not lost + lost_of_few),
        _ratio("time per Incident", 1000 * large, 1000 * small, "with 50", 1.5, "ms"),
        _ratio("peak memory, idle among 5,000 pods", idle[0], least, "the floor", 1.5, "MiB"),
        _ratio("the same, with 1,000 write-ups indexed", idle[1], least, "the floor", 1.5, "MiB"),
        _ratio("peak memory with 500 open Incidents and 10,000 records", busy, least, "the floor", 2.5, "MiB"),
        ("API writes while Incidents only wait for approval", "0", str(written.total()), not written),
    ]


def _beside_large_config_maps(stack: Stack) -> list[Row]:
    say("Proposing beside very large ConfigMaps")
    usual, found = large_config.measure(stack)
    slowest = max(probe for _, probe in found.values())
    return [
        *(
            _ratio(f"a proposal beside 900 KB of {shape}", 1000 * took, 1000 * usual, "beside a small one", 2, "ms")
            for shape, (took, _) in found.items()
        ),
        ("the slowest /healthz meanwhile", "under 1 s", f"{1000 * slowest:.0f} ms", slowest < 1),
    ]


def _with_many_checkpoints(stack: Stack) -> list[Row]:
    # 20 looks a second, each of which reads every signal and at first its past too. And the Incident's own.
    most = 20 * 2 * len(tracking.SIGNALS) + 10
    rows: list[Row] = []
    for it in tracking.measure(stack):
        busy, usual, rate = 1000 * it.busy_seconds, 1000 * it.usual_seconds, it.most_queries_a_second
        rows += [
            (
                f"memory for each of {it.count:,} selected workloads",
                "at most 40 KiB",
                f"{it.kib_each:.0f} KiB",
                it.kib_each <= 40,
            ),
            ("API writes in five quiet minutes", "0", str(it.quiet_writes), not it.quiet_writes),
            (
                "the most queries in a second, when all are released at once",
                f"at most {most}",
                f"{rate:.0f}",
                rate <= most,
            ),
            _ratio("a proposal meanwhile", busy, usual, "its usual time", 2, "ms"),
        ]
    return rows


def _following_dependencies(stack: Stack) -> list[Row]:
    say(f"Following dependencies among {following.WORKLOADS} workloads")
    plain, named, proposed = (1000 * each for each in following.measure(stack))
    return [
        _ratio("a caller's Incident names its cause, among 300 workloads", named, plain, "a plain proposal", 2, "ms"),
        _ratio("that cause has its proposal", proposed, plain, "a plain proposal", 2, "ms"),
    ]


def _in_a_large_namespace(stack: Stack) -> list[Row]:
    say(f"Proposing among {crowded.FEW} workloads, and among {crowded.MANY}")
    few, many, mib = crowded.measure(stack)
    memory = "peak memory with 1,000 workloads, their Services and policies, and 500 open Incidents"
    return [
        _ratio("a proposal among 1,000 workloads", 1000 * many, 1000 * few, "among 10", 1.5, "ms"),
        (memory, f"the chart's request, {_REQUESTED_MIB} MiB", f"{mib:.0f} MiB", mib <= _REQUESTED_MIB),
    ]


_PARTS = {
    "namespace": _in_a_large_namespace,
    "dependencies": _following_dependencies,
    "config": _beside_large_config_maps,
    "single": _one_at_a_time,
    "scale": _at_scale,
    "checkpoints": _with_many_checkpoints,
}


@click.command()
@click.option("--only", type=click.Choice(list(_PARTS)), help="Measure one part.")
def main(only: str | None) -> None:
    """Measure speed and memory beside the floor, print the table, and fail if a target is missed."""
    rows = []
    for part in [only] if only else _PARTS:
        with needing_the_sandbox(), running_stack(say) as stack:
            rows += _PARTS[part](stack)
    click.echo("| Measure | Target | Measured |\n|---|---|---|")
    for what, target, measured, holds in rows:
        click.echo(f"| {what} | {target} | {measured if holds else f'**{measured}: misses the target**'} |")
    raise SystemExit(not all(row[3] for row in rows))


main()
