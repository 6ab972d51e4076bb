"""`twiceshy approve`, `reject` and `revert`."""

import sys
from typing import TYPE_CHECKING

import click

from twiceshy.cli import completion, variables
from twiceshy.cli.kube import Place, all_namespaces, in_cluster
from twiceshy.cli.pause_commands import warn_of_pauses
from twiceshy.cli.printing import bare, emit, put, say, styled
from twiceshy.report.text import visible

if TYPE_CHECKING:
    from twiceshy.api.base import Json

_OPERATOR_SECONDS = 5
_proposal = click.argument("name", metavar="REMEDIATION", shell_complete=completion.names("Remediation", "Proposed"))


async def _proposal_named(place: Place, name: str) -> "Json":
    """Never by its Incident's name, which can stand for another plan from one moment to the next."""
    from twiceshy.oncall.rows import Row

    stored = await place.find(name, "Remediation", "Incident")
    if stored["kind"] == "Incident":
        waiting = Row.of(stored).waiting
        step = f"name its proposal, {waiting}" if waiting else "it has no open proposal, and `twiceshy show` says why"
        raise click.ClickException(f"{name} is an Incident; {step}")
    return stored


def _print_plan(stored: "Json", *, err: bool) -> None:
    from twiceshy.api.remediation import Remediation
    from twiceshy.cli.views import print_plan

    print_plan(Remediation.model_validate(stored), err=err)


async def _send(place: Place, stored: "Json", notes: dict[str, str], output: str) -> None:
    from twiceshy.api.annotations import APPROVED, DECIDED_BY
    from twiceshy.oncall.decisions import decide, taken_up

    decided = await decide(place.cluster, stored, notes)
    meta, spec, now = decided["metadata"], decided["spec"], await taken_up(place.cluster, decided, _OPERATOR_SECONDS)
    if output != "text":
        emit(bare(now or decided), output)
    else:
        done = f"{'Approved' if APPROVED in notes else 'Rejected'} {meta['name']} as {meta['annotations'][DECIDED_BY]}"
        put(styled(f"{done}. Follow it: twiceshy show -n {meta['namespace']} {spec['incident']} --watch"), wrap=False)
    if not now:
        say(f"The operator has not taken it up within {_OPERATOR_SECONDS}s; `twiceshy doctor` checks that it runs")
    elif now["status"]["phase"] in ("Withdrawn", "Blocked"):
        ended = f"it ended {now['status']['phase']}: {now['status']['message']}"
        raise click.ClickException(f"{ended}; `twiceshy show` has what comes next")


@click.command()
@_proposal
@click.option("--yes", "-y", is_flag=True, help="Do not ask for confirmation.")
@variables.output
@all_namespaces
@in_cluster
async def approve(place: Place, name: str, yes: bool, output: str) -> None:
    """Show a proposal's diff, ask, and approve it in your own name."""
    from twiceshy.oncall.decisions import approval, decide

    stored = await _proposal_named(place, name)
    notes = approval(stored)
    if not yes:
        # Nobody should read it all only to be refused.
        await decide(place.cluster, stored, notes, dry_run=True)
    if not yes or output == "text":
        _print_plan(stored, err=output != "text")
    await warn_of_pauses(place, stored["metadata"]["namespace"])
    if not yes and not _agrees(f"\nApprove it, in context {visible(place.cluster.credentials.name)}?"):
        raise click.ClickException("not approved; it stays open. `twiceshy reject` says no, and --yes does not ask")
    await _send(place, stored, notes, output)


def _agrees(question: str) -> bool:
    import signal

    # The event loop's handler would wait for the answer before it let Ctrl-C through.
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        return click.confirm(question, err=True)
    except click.Abort:
        click.echo(file=sys.stderr)
        return False
    finally:
        signal.signal(signal.SIGINT, usual)


@click.command()
@_proposal
@click.argument("words", metavar="REASON", nargs=-1)
@click.option("--reason", help="The reason, if it is not given as an argument.")
@click.option("--instead", metavar="ACTION", help="The policy's action that should be proposed in its place.")
@click.option("--stop", is_flag=True, help="Make no more proposals, and leave the Incident to a person.")
@variables.output
@all_namespaces
@in_cluster
async def reject(
    place: Place, name: str, words: tuple[str, ...], reason: str | None, instead: str | None, stop: bool, output: str
) -> None:
    """Say no to a proposal, and why. twiceshy remembers it."""
    from twiceshy.api.incident import Incident
    from twiceshy.oncall.decisions import rejection
    from twiceshy.oncall.finding import incident_of

    if bool(words) == bool(reason):
        raise click.UsageError("give one reason, which the next responder will read")
    stored = await _proposal_named(place, name)
    incident = Incident.model_validate(await incident_of(place.cluster, stored)) if instead else None
    suggested = [each.option for each in incident.status.standing] if incident else []
    notes = rejection(stored, reason or " ".join(words), instead, stop=stop, suggested=suggested)
    await _send(place, stored, notes, output)


@click.command()
@click.argument("name", metavar="REMEDIATION", shell_complete=completion.names("Remediation"))
@variables.output
@all_namespaces
@in_cluster
async def revert(place: Place, name: str, output: str) -> None:
    """Ask for a proposal that takes a mitigation back.

    Nothing changes until that is approved. `twiceshy list --still-applied` finds mitigations. You can give an
    Incident's name if it has only one.
    """
    from twiceshy.api.remediation import Remediation
    from twiceshy.cli.views import print_next_steps
    from twiceshy.oncall.decisions import ask_for_revert
    from twiceshy.oncall.finding import incident_of

    stored = await place.find(name, "Remediation", "Incident")
    original = stored["metadata"]["name"] if stored["kind"] == "Remediation" else await _only_mitigation(place, stored)
    proposed = await ask_for_revert(place.cluster, await incident_of(place.cluster, stored), original)
    if output == "text":
        _print_plan(proposed, err=False)
        print_next_steps(Remediation.model_validate(proposed))
    else:
        emit(bare(proposed), output)


async def _only_mitigation(place: Place, incident: "Json") -> str:
    from twiceshy.oncall.still_applied import read_mitigations

    meta = incident["metadata"]
    found = await read_mitigations(place.cluster, meta["namespace"])
    names = [each.plan.metadata.name for each in found if each.plan.spec.incident == meta["name"]]
    if len(names) != 1:
        step = f"name one of {', '.join(names)}" if names else "`twiceshy list --still-applied` shows those there are"
        raise click.ClickException(
            f"{meta['name']} has {len(names) or 'no'} mitigations that are still applied; {step}"
        )
    return names[0]
