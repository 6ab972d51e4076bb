"""`twiceshy mark`."""

from typing import TYPE_CHECKING

import click

from twiceshy.cli import variables
from twiceshy.cli.kube import Place, in_cluster
from twiceshy.cli.printing import bare, emit, put, styled

if TYPE_CHECKING:
    from twiceshy.api.base import Json
    from twiceshy.oncall.marks import Said


async def _state(place: Place, workload: str, number: int) -> "Json":
    from twiceshy.oncall.finding import workloads_meant
    from twiceshy.oncall.state_history import read_stored

    # Its history outlives it, so it need not exist.
    found = [
        it for each in workloads_meant(workload) if (it := await read_stored(place.cluster, place.namespace, each))
    ]
    if found[1:]:
        raise click.ClickException(f"several kinds of workload are named {workload}; write it as deploy/{workload}")
    states = {each["spec"]["number"]: each for stored in found for each in stored}
    if number not in states:
        known = ", ".join(map(str, sorted(states))) or "none"
        raise click.ClickException(f"{workload} in {place} has no state {number}; `twiceshy history` shows {known}")
    return states[number]


@click.command()
@click.argument("workload")
@click.argument("number", type=click.IntRange(min=1))
@click.argument("words", metavar="REASON", nargs=-1)
@click.option("--bad", is_flag=True, help="It was bad, whatever its trial said. No Restore goes to it.")
@click.option("--good", is_flag=True, help="It was good, whatever its trial said.")
@click.option("--keep", is_flag=True, help="What it changed is meant. Every Restore leaves that in place.")
@click.option("--clear", is_flag=True, help="Take all its marks back.")
@click.option("--reason", help="The reason, if it is not given as an argument.")
@variables.output
@in_cluster
async def mark(
    place: Place, workload: str, number: int, words: tuple[str, ...], reason: str | None, output: str, **flags: bool
) -> None:
    """Say that a state was bad or good, or that its change is meant.

    WORKLOAD is such as deploy/payment, and NUMBER is the state's in `twiceshy history`. It takes the verb approve.
    """
    from twiceshy.api.checkpoint import Checkpoint
    from twiceshy.oncall import marks

    if sum(flags.values()) != 1:
        raise click.UsageError("give one of --bad, --good, --keep and --clear")
    if not flags["clear"] and bool(words) == bool(reason):
        raise click.UsageError("give one reason, which the next responder will read")
    stored = await _state(place, workload, number)
    if flags["clear"]:
        now = await marks.take_back(place.cluster, stored)
    else:
        said: Said = "Bad" if flags["bad"] else "Good" if flags["good"] else "Keep"
        now = await marks.mark(place.cluster, stored, said, reason or " ".join(words))
    if output != "text":
        emit(bare(now), output)
        return
    state = Checkpoint.model_validate(now)
    stands = marks.marks_of(state) or [f"It has no mark now, and its trial said {state.verdict}"]
    put(styled(f"State {number} of {state.spec.target}: {state.status.summary}", "bold"), *map(styled, stands))
