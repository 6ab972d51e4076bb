"""`make drills`."""

import random
from concurrent.futures import ThreadPoolExecutor

import click

from benchmarks.drills import score
from benchmarks.drills.faults import FAULTS, POISON_MESSAGE, STUCK_CONSUMER, Fault
from benchmarks.drills.play import Occurrence, play
from benchmarks.drills.service import FIRST, LATER, Service
from twiceshy.cli.printing import say
from twiceshy.cli.sandbox import needing_the_sandbox
from twiceshy.sandbox.client import Client
from twiceshy.sandbox.postgres import start_postgres
from twiceshy.sandbox.stack import Stack, running_stack
from twiceshy.sandbox.traffic import Traffic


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


@click.command()
@click.option("--seed", "seeds", type=int, multiple=True, default=[1], help="Repeat it for several runs.")
@click.option("--only", default="", help="Run only the faults with this in their name.")
@click.option("--at-once", type=click.IntRange(1), default=8, help="How many faults run side by side.")
def main(seeds: tuple[int, ...], only: str, at_once: int) -> None:
    """Run every fault twice for each seed, and print the table."""
    faults = [fault for fault in FAULTS if only in fault.name]
    if not faults:
        raise click.BadParameter(f"the faults are: {', '.join(fault.name for fault in FAULTS)}", param_hint="--only")
    with needing_the_sandbox(), running_stack(say) as stack:
        postgres_url = start_postgres(stack.site, "drills-postgres")
        runs = [_run(stack, postgres_url, seed, faults, at_once) for seed in dict.fromkeys(seeds)]
    click.echo(score.table(runs))


main()
