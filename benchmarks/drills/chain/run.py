"""Play each fault twice, on a chain of its own."""

import json
import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.drills.chain.chain import Chain, ChainFault, Ground
from benchmarks.drills.chain.network import Network
from benchmarks.drills.chain.play import play
from benchmarks.drills.occurrence import Occurrence
from twiceshy.cli.printing import say
from twiceshy.sandbox.failure import SandboxError
from twiceshy.sandbox.traffic import Traffic

# More starve two slow cores, and then correct fixes fail.
_AT_ONCE = 3


def run(ground: Ground, seed: int, faults: list[ChainFault], keep: Path | None) -> list[Occurrence]:
    """All chains share one namespace, and so one memory."""
    results, client = list[Occurrence](), ground.client
    ground.mesh.look_up = lambda: Network(client)

    def occur(chain: Chain, fault: ChainFault, chance: random.Random, *, first_sight: bool) -> None:
        chain.deploy()
        fault.prepare(chain)
        traffic.flows[chain.of("gateway")] = chain.flow
        try:
            occurrence, incidents = play(chain, fault, chance, first_sight=first_sight)
        except SandboxError as error:
            # It counts as not fixed.
            occurrence = Occurrence(fault.name, first_sight, bool(fault.fixes), ending=f"not played: {error}")
            occurrence.is_named, incidents = False if fault.blamed else None, []
        results.append(occurrence)
        say(f"seed {seed}, {'first sight' if first_sight else 'second time'}: {occurrence}")
        if keep:
            (keep / f"{fault.name} {seed} {2 - first_sight}.json").write_text(
                json.dumps([it.to_json() for it in incidents])
            )
        for each in incidents:
            client.delete("Incident", each.metadata.name)
        del traffic.flows[chain.of("gateway")]
        chain.remove()

    def twice(fault: ChainFault) -> None:
        chance = random.Random(f"{seed} {fault.name}")
        chain = Chain(ground, "".join(chance.choice("bdfgklmnprstvz") + chance.choice("aeiou") for _ in range(3)))
        occur(chain, fault, chance, first_sight=True)
        occur(chain, fault, chance, first_sight=False)

    with Traffic(lambda: {name: [route.address] for name, route in list(ground.mesh.routes.items())}) as traffic:
        pool = ThreadPoolExecutor(_AT_ONCE)
        try:
            list(pool.map(twice, faults))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
    return results
