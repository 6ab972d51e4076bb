"""`twiceshy retry` and `close`."""

from datetime import timedelta
from typing import TYPE_CHECKING

import click

from twiceshy.cli import completion, variables
from twiceshy.cli.kube import Place, all_namespaces, in_cluster
from twiceshy.cli.printing import bare, emit, put, say, styled

if TYPE_CHECKING:
    from twiceshy.api.base import Json

_OPERATOR_SECONDS = 5
_EXPECTED_FOR = timedelta(hours=4)
_incident = click.argument("name", metavar="INCIDENT", shell_complete=completion.names("Incident"))


async def _tell_the_answer(place: Place, asked: "Json", output: str) -> None:
    from twiceshy.api.incident import Incident
    from twiceshy.oncall.decisions import answered
    from twiceshy.oncall.story import expected_until, refusal_among

    now = await answered(place.cluster, asked, _OPERATOR_SECONDS)
    incident = Incident.model_validate(now or asked)
    before, after = Incident.model_validate(asked).status.timeline, incident.status.timeline
    if output != "text":
        emit(bare(now or asked), output)
    elif now:
        put(styled(f"{incident.metadata.name} is {incident.status.phase}: {incident.status.message}"), wrap=False)
        if until := expected_until(incident):
            put(styled(f"Its errors are expected until {until:%d %b %H:%M} UTC. --not-expected takes that back"))
    if not now:
        say(f"It is recorded, but the operator has not taken it up in {_OPERATOR_SECONDS}s. Run `twiceshy doctor`")
    # The same refusal can come twice in one second.
    elif why := refusal_among([each for each in after if after.count(each) > before.count(each)]):
        raise click.ClickException(why)


@click.command()
@_incident
@click.option("--action", metavar="NAME", help="Have this action of the policy proposed, whatever its rank.")
@click.option(
    "--to", type=click.IntRange(1, 999_999_999), metavar="NUMBER", help="Restore this state of `twiceshy history`."
)
@variables.output
@all_namespaces
@in_cluster
async def retry(place: Place, name: str, action: str | None, to: int | None, output: str) -> None:
    """Investigate an Incident again, or ask for one action or one earlier state.

    A proposal that you ask for always waits for an approval. --to takes the verb approve.
    """
    from twiceshy.oncall import decisions

    stored = await place.find(name, "Incident")
    await _tell_the_answer(place, await decisions.retry(place.cluster, stored, action, to), output)


@click.command()
@_incident
@click.argument("words", metavar="NOTE", nargs=-1)
@click.option("--fixed-with", metavar="ACTION", help="The policy's action that fixed it. twiceshy remembers that.")
@click.option(
    "--expected/--not-expected",
    default=None,
    help="Propose nothing and page nobody for this breach, here or in its callers. Or take that back.",
)
@click.option(
    "--for",
    "span",
    type=variables.duration,
    metavar="DURATION",
    help="How long it is expected: 4h by default, up to 30d.",
)
@variables.output
@all_namespaces
@in_cluster
async def close(
    place: Place,
    name: str,
    words: tuple[str, ...],
    fixed_with: str | None,
    expected: bool | None,
    span: timedelta | None,
    output: str,
) -> None:
    """Close an Incident, with a note for its postmortem.

    --expected and --not-expected take the verb approve, and also work on an Incident that is closed already.
    """
    from twiceshy.oncall import decisions

    slips = {
        "give a NOTE, which goes into the postmortem": not words and expected is not False,
        "--not-expected only takes --expected back, and takes no NOTE": words and expected is False,
        "--for goes with --expected": span is not None and not expected,
        "--fixed-with is for a fault that was fixed, not for one that is expected": fixed_with and expected is not None,
    }
    if slip := next((said for said, applies in slips.items() if applies), None):
        raise click.UsageError(slip)
    stored, note = await place.find(name, "Incident"), " ".join(words)
    if expected is None:
        asked = await decisions.close(place.cluster, stored, note, fixed_with)
    elif expected:
        asked = await decisions.expect(place.cluster, stored, note, _EXPECTED_FOR if span is None else span)
    else:
        asked = await decisions.stop_expecting(place.cluster, stored)
    await _tell_the_answer(place, asked, output)
