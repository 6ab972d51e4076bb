"""`twiceshy pause` and `resume`."""

from datetime import UTC, datetime, timedelta

import click

from twiceshy.cli import variables
from twiceshy.cli.kube import Place, in_cluster
from twiceshy.cli.printing import as_list, bare, emit, put, say, styled

_everywhere = click.option(
    "--all-namespaces", "-A", is_flag=True, help="Do this for the whole cluster, not for one namespace."
)


def _moment(text: str) -> datetime:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError as error:
        raise ValueError(f"{text!r} is not a time such as 2027-01-04T09:00Z; for a duration, use --for") from error
    if not moment.tzinfo:
        raise ValueError(f"{text!r} names no time zone; end it with Z for UTC, or with an offset such as +01:00")
    return moment


async def warn_of_pauses(place: Place, namespace: str | None) -> None:
    """On standard error, so that no program's input changes."""
    from twiceshy.clients.cluster.pauses import read_pauses

    for each in (await read_pauses(place.cluster, namespace, datetime.now(UTC))).lasting:
        said = f"{each}. No change starts before `{each.resume_command}`"
        put(styled(said, "yellow"), wrap=False, err=True)


@click.command()
@click.argument("words", metavar="REASON", nargs=-1)
@click.option("--reason", help="The reason, if it is not given as an argument.")
@click.option("--for", "span", type=variables.duration, help="End the pause after this long, such as 2h.")
@click.option("--until", type=_moment, metavar="TIME", help="End the pause at this time, such as 2027-01-04T09:00Z.")
@variables.output
@_everywhere
@in_cluster
async def pause(
    place: Place,
    words: tuple[str, ...],
    reason: str | None,
    span: timedelta | None,
    until: datetime | None,
    output: str,
) -> None:
    """Stop twiceshy from starting any change, in a namespace or everywhere.

    Changes that are under way finish, and so do their reverts. Incidents still get proposals, which wait.
    """
    from twiceshy.api.pause import Pause
    from twiceshy.oncall import pausing

    if bool(words) == bool(reason):
        raise click.UsageError("give one reason, which whoever is paged next will read")
    if span is not None and until:
        raise click.UsageError("give --for or --until, not both")
    now = datetime.now(UTC)
    until = until if span is None else now + span
    if until and until <= now:
        raise click.UsageError("that pause would be over already")
    stored = await pausing.pause(place.cluster, place.scope, reason or " ".join(words), until)
    if output == "text":
        made = Pause.model_validate(stored)
        put(styled(f"{made}. To end it: {made.resume_command}"), wrap=False)
    else:
        emit(bare(stored), output)


@click.command()
@variables.output
@_everywhere
@in_cluster
async def resume(place: Place, output: str) -> None:
    """End a pause. Approved proposals that waited are checked again, and run."""
    from twiceshy.oncall import pausing

    ended = await pausing.resume(place.cluster, place.scope)
    scope = "the whole cluster" if place.everywhere else str(place)
    if output != "text":
        emit(as_list(map(bare, ended)), output)
    elif ended:
        put(styled(f"Ended the pause of {scope}"), wrap=False)
    else:
        say(f"There was no pause of {scope}")
    await warn_of_pauses(place, place.scope)
