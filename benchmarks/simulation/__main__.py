"""`make simulate`."""

import gc
import math
import multiprocessing
import time
from collections import Counter
from typing import NoReturn

import click

from benchmarks.simulation import trials
from benchmarks.simulation.checks import HARMS, LEAST_CREDITED, MOST_FALSE, Tally
from benchmarks.simulation.world import INCIDENTS, World


def _play(seed: int) -> tuple[int, Tally]:
    tally = World(seed).play()
    gc.collect()
    return seed, tally


def _try_changes(seeds: range) -> NoReturn:
    with multiprocessing.Pool() as pool:
        counts = sum(pool.imap_unordered(trials.play, seeds), Counter[str]())
    totals = ("bad changes", "bad changes missed", "harmless changes", "harmless changes blamed", "broken steps")
    for name in (*totals, *sorted(counts.keys() - set(totals))):
        click.echo(f"{counts[name]:>8}  {name}")
    raise SystemExit(trials.misses_its_targets(counts))


@click.command()
@click.option("--incidents", type=click.IntRange(1), default=10_000, help=f"Each seed plays {INCIDENTS}.")
@click.option("--first-seed", type=int, default=1)
@click.option("--replay", type=int, metavar="SEED", help="Play this seed alone, and tell its story.")
@click.option("--changes", type=click.IntRange(1), help="Instead, put so many changes on trial under noisy signals.")
@click.option("--findings", is_flag=True, help="Also list each false lesson, and each true fix that got no credit.")
def main(incidents: int, first_seed: int, replay: int | None, changes: int | None, findings: bool) -> None:
    """Play seeded Incidents through the real controllers, print the counts, and fail if any harm was done."""
    if changes:
        _try_changes(range(first_seed, first_seed + math.ceil(changes / trials.CHANGES)))
    began, counts = time.perf_counter(), Counter[str]()
    if replay is not None:
        world = World(replay, click.echo)
        results = [(replay, world.play())]
        click.echo(f"digest {world.digest.hexdigest()}")
    else:
        # A seed makes little garbage, so it is collected once, at the end of each.
        gc.freeze()
        gc.disable()
        with multiprocessing.Pool() as pool:
            results = sorted(
                pool.imap_unordered(_play, range(first_seed, first_seed + math.ceil(incidents / INCIDENTS)))
            )
    for seed, tally in results:
        counts.update(tally.counts + Counter(kind for kind, _ in tally.findings))
        for kind, what in tally.findings if findings or replay is not None else tally.harms:
            click.echo(f"Seed {seed}, {kind}: {what}")
    for name in (*sorted(counts.keys() - set(HARMS)), *HARMS):
        click.echo(f"{counts[name]:>8}  {name}")
    credited = 1 - counts["true fixes not credited"] / max(counts["true fixes"], 1)
    false, unsigned = (
        counts[name] / max(counts["lessons checked"], 1)
        for name in ("false lessons", "false lessons with no sign of the truth")
    )
    click.echo(f"{credited:>8.1%}  of true fixes are credited (target: at least {LEAST_CREDITED:.0%})")
    click.echo(f"{false:>8.2%}  of lessons are false (target: at most {MOST_FALSE:.1%})")
    click.echo(f"{unsigned:>8.1%}  more are false, because a vendor recovered with no sign")
    click.echo(f"{time.perf_counter() - began:>8.0f}  seconds")
    raise SystemExit(any(counts[name] for name in HARMS))


if __name__ == "__main__":
    main()
