"""`make drills`."""

import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click

from benchmarks.drills import score
from benchmarks.drills.chain import advised, around, around_blind, blind, programs, unsolved
from benchmarks.drills.chain import faults as known
from benchmarks.drills.chain import run as chains
from benchmarks.drills.chain.chain import ChainFault, Ground
from benchmarks.drills.chain.mesh import SERVICE_RANGE, Mesh
from benchmarks.drills.faults import FAULTS, POISON_MESSAGE, STUCK_CONSUMER, Fault
from benchmarks.drills.occurrence import Occurrence
from benchmarks.drills.play import play
from benchmarks.drills.service import FIRST, LATER, Service
from twiceshy.cli.printing import say
from twiceshy.cli.sandbox import needing_the_sandbox
from twiceshy.sandbox.client import Client
from twiceshy.sandbox.postgres import start_postgres
from twiceshy.sandbox.stack import Stack, running_stack
from twiceshy.sandbox.traffic import Traffic

_CHAINED = {"chain": known.FAULTS, "blind": blind.FAULTS, "around": around.FAULTS, "around-blind": around_blind.FAULTS}


def _run(stack: Stack, postgres_url: str, seed: int, faults: list[Fault], at_once: int) -> list[Occurrence]:
    """All faults share one namespace, and so one memory."""
    namespace = f"drills-{seed}"
    results: list[Occurrence] = []
    stack.plane.kubectl("create", "namespace", namespace)

    def occur(fault: Fault, first_sight: bool) -> None:
        chance = random.Random(f"{seed} {fault.name} {first_sight}")
        service = Service(Client(stack.plane, namespace), postgres_url, FIRST if first_sight else LATER, chance)
        service.deploy(fault.uses, hashed=fault.hashed_config)
        traffic.flows[service.name] = service.flow
        if fault.unforeseen:
            service.allow_as_init_does(stack.plane.kubeconfig)
            service.wait_until_good()
        else:
            service.allow_known_fixes()
        results.append(occurrence := play(service, fault, first_sight=first_sight))
        del traffic.flows[service.name]
        service.remove()
        say(f"seed {seed}, {'first sight' if first_sight else 'second time'}: {occurrence}")

    def again(fault: Fault) -> None:
        occur(fault, False)
        if fault is STUCK_CONSUMER:
            occur(POISON_MESSAGE, True)
            occur(POISON_MESSAGE, False)

    with Traffic(Client(stack.plane, namespace).ready_pods) as traffic:
        pool = ThreadPoolExecutor(at_once)
        try:
            list(pool.map(lambda fault: occur(fault, True), faults))
            list(pool.map(again, faults))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
    return results


def _ground(stack: Stack, postgres_url: str, mesh: Mesh, namespace: str) -> Ground:
    stack.plane.kubectl("create", "namespace", namespace)
    client, folder = Client(stack.plane, namespace), stack.site.private(namespace)
    return Ground(client, stack.plane.kubeconfig, mesh, programs.install(folder), postgres_url, folder)


def _run_chains(
    stack: Stack, postgres_url: str, mesh: Mesh, seed: int, faults: list[ChainFault], keep: Path | None
) -> list[Occurrence]:
    return chains.run(_ground(stack, postgres_url, mesh, f"chains-{seed}"), seed, faults, keep)


def _run_advised(folder: Path, seed: int, only: tuple[str, ...], *, by_hand: bool) -> None:
    faults = {
        number: fault
        for number, fault in enumerate(unsolved.FAULTS, 1)
        if not only or any(each == str(number) or each in fault.name for each in only)
    }
    if not faults:
        message = f"give a word of a fault's name, or a number from 1 to {len(unsolved.FAULTS)}"
        raise click.BadParameter(message, param_hint="--only")
    mesh = Mesh()
    with (
        advised.desk_in(folder) as desk,
        needing_the_sandbox(),
        running_stack(say, [mesh.scrape_job], service_range=SERVICE_RANGE) as stack,
    ):
        ground = _ground(stack, start_postgres(stack.site, "drills-postgres"), mesh, f"shop-{seed}")
        mesh.start()
        desk.admit_the_agent(stack, ground.client.namespace)
        results = advised.run(ground, seed, faults, None if by_hand else desk)
    click.echo(advised.table(results))


@click.command()
@click.option("--seed", "seeds", type=int, multiple=True, default=[1], help="Repeat it for several runs.")
@click.option(
    "--only",
    multiple=True,
    help=f"Run only the faults with this in their name, or one group: storefront, {', '.join(_CHAINED)}.",
)
@click.option(
    "--at-once", type=click.IntRange(1), default=8, help="How many faults of the storefront run side by side."
)
@click.option(
    "--keep", type=click.Path(exists=True, file_okay=False, path_type=Path), help="Write each chain's Incidents here."
)
@click.option(
    "--advised",
    "desk",
    type=click.Path(file_okay=False, path_type=Path),
    help="Run the faults that twiceshy cannot fix alone, and page an agent through this folder.",
)
@click.option("--by-hand", is_flag=True, help="With --advised, apply each fault's own fix in place of the page.")
def main(
    *, seeds: tuple[int, ...], only: tuple[str, ...], at_once: int, keep: Path | None, desk: Path | None, by_hand: bool
) -> None:
    """Run every fault twice for each seed, and print the tables."""
    if by_hand and not desk:
        raise click.UsageError("--by-hand goes with --advised")
    if desk:
        if keep or len(seeds) > 1:
            raise click.UsageError("--advised takes one seed, and no --keep")
        _run_advised(desk, seeds[0], only, by_hand=by_hand)
        return

    def wanted(group: str, name: str) -> bool:
        return not only or any(each == group or each in name for each in only)

    alone = [each for each in FAULTS if wanted("storefront", each.name)]
    chained = [each for group, faults in _CHAINED.items() for each in faults if wanted(group, each.name)]
    if not alone and not chained:
        names = [*(each.name for each in FAULTS), *(each.name for faults in _CHAINED.values() for each in faults)]
        raise click.BadParameter(f"the faults are: {', '.join(names)}", param_hint="--only")
    mesh, runs, on_chains = Mesh(), list[list[Occurrence]](), list[Occurrence]()
    with needing_the_sandbox(), running_stack(say, [mesh.scrape_job], service_range=SERVICE_RANGE) as stack:
        postgres_url = start_postgres(stack.site, "drills-postgres")
        mesh.start()
        for seed in dict.fromkeys(seeds):
            on_chains += _run_chains(stack, postgres_url, mesh, seed, chained, keep) if chained else []
            runs += [_run(stack, postgres_url, seed, alone, at_once)] if alone else []
    groups = {"storefront": [each for run in runs for each in run]}
    for group, faults in _CHAINED.items():
        groups[group] = [each for each in on_chains if each.fault in {fault.name for fault in faults}]
    groups = {"all": [*groups["storefront"], *on_chains], **groups}
    click.echo(score.judgement_table({name: found for name, found in groups.items() if found}))
    if runs:
        click.echo(f"\n{score.table(runs)}")


main()
