"""`twiceshy retry` and `close`."""

from typing import TYPE_CHECKING

import click

from twiceshy.cli import completion, options
from twiceshy.cli.kube import Place, all_namespaces, in_cluster
from twiceshy.cli.printing import bare, emit, put, say, styled

if TYPE_CHECKING:
    from twiceshy.model.base import Json

_OPERATOR_SECONDS = 5
_incident = click.argument("name", metavar="INCIDENT", shell_complete=completion.names("Incident"))


async def _tell_the_answer(place: Place, asked: "Json", output: str) -> None:
    from twiceshy.model.incident import Incident
    from twiceshy.oncall.decisions import answered
    from twiceshy.oncall.story import refusal_among

    now = await answered(place.cluster, asked, _OPERATOR_SECONDS)
    incident = Incident.model_validate(now or asked)
    before, after = Incident.model_validate(asked).status.timeline, incident.status.timeline
    if output != "text":
        emit(bare(now or asked), output)
    elif now:
        put(styled(f"{incident.metadata.name} is {incident.status.phase}: {incident.status.message}"), wrap=False)
    if not now:
        say(f"It is recorded, but the operator has not taken it up in {_OPERATOR_SECONDS}s. Run `twiceshy doctor`")
    # The same refusal can come twice in one second.
    elif why := refusal_among([each for each in after if after.count(each) > before.count(each)]):
        raise click.ClickException(why)


@click.command()
@_incident
@click.option("--action", metavar="NAME", help="Have this action of the policy proposed, whatever its rank.")
@options.output
@all_namespaces
@in_cluster
async def retry(place: Place, name: str, action: str | None, output: str) -> None:
    """Investigate an Incident again, or ask for one action.

    The proposal that follows waits for an approval, unless the policy makes its action Automatic.
    """
    from twiceshy.oncall import decisions

    await _tell_the_answer(
        place, await decisions.retry(place.cluster, await place.find(name, "Incident"), action), output
    )


@click.command()
@_incident
@click.argument("words", metavar="NOTE", nargs=-1, required=True)
@click.option("--fixed-with", metavar="ACTION", help="The policy's action that fixed it. twiceshy remembers that.")
@options.output
@all_namespaces
@in_cluster
async def close(place: Place, name: str, words: tuple[str, ...], fixed_with: str | None, output: str) -> None:
    """Close an Incident, with a note for its postmortem."""
    from twiceshy.oncall import decisions

    stored = await place.find(name, "Incident")
    await _tell_the_answer(place, await decisions.close(place.cluster, stored, " ".join(words), fixed_with), output)
