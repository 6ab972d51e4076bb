"""`make snapshots`."""

import re
from pathlib import Path

import click

from benchmarks import rig
from benchmarks.drills.starter import starter_policy
from benchmarks.snapshots.replay import Replay
from benchmarks.snapshots.score import Answer, table
from benchmarks.snapshots.snapshot import Snapshot, snapshots_in
from twiceshy.api.base import Json
from twiceshy.api.incident import Incident
from twiceshy.cli.printing import say
from twiceshy.cli.sandbox import needing_the_sandbox
from twiceshy.sandbox.client import Client, until
from twiceshy.sandbox.failure import SandboxError
from twiceshy.sandbox.stack import running_stack

# A snapshot has no metrics, so this stands for the alert on what users see.
_BREACH = {"name": "errors", "query": "vector(1)", "healthy": {"below": 0.5}}


def _trail(api: Client) -> list[Incident]:
    """From the first Incident to the one that it waits for in the end."""
    known = {each["metadata"]["name"]: Incident.model_validate(each) for each in api.find("Incident")}
    trail = [known.pop("trouble")]
    while (by := trail[-1].status.caused_by) and by.incident in known:
        trail.append(known.pop(by.incident))
    return trail


def _ask(api: Client, snapshot: Snapshot, policy: Json, keep: Path | None) -> Answer:
    api.create(rig.resource("RemediationPolicy", "all", **policy))
    incident = rig.incident("trouble", snapshot.entry)
    api.create(incident | {"spec": incident["spec"] | {"signals": [_BREACH]}})
    try:
        until(lambda: _trail(api)[-1].status.phase in ("AwaitingApproval", "Escalated"), "an answer", 20)
    except SandboxError as error:
        say(f"{snapshot.id}: {error}: {_trail(api)[-1].status.message}")
    trail = _trail(api)
    if keep:
        (keep / f"{snapshot.id}.jsonl").write_text(
            "".join(it.model_dump_json(exclude_none=True) + "\n" for it in trail)
        )
    last = trail[-1]
    assert last.spec.target
    proposed = [each["spec"]["type"] for each in api.find("Remediation")]
    workload = (last.status.caused_by or last.spec.target).name
    return Answer(snapshot.truth, workload, next(iter(last.status.diagnosis), None), proposed)


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--only", default="", help="Replay only those whose id or cause matches this regular expression.")
@click.option("--keep", type=click.Path(exists=True, file_okay=False, path_type=Path), help="Save the Incidents here.")
def main(file: Path, only: str, keep: Path | None) -> None:
    """Replay each snapshot in FILE through the real API server, open an Incident, and score the answers."""
    try:
        snapshots = [
            each for each in snapshots_in(file) if re.search(only, each.id) or re.search(only, each.truth.cause)
        ]
    except ValueError as error:
        raise click.ClickException(str(error)) from error
    answers: list[Answer] = []
    policy: Json = {}
    with needing_the_sandbox(), running_stack(say) as stack:
        replay = Replay(stack)
        for number, snapshot in enumerate(snapshots):
            api = replay.load(snapshot, f"{snapshot.namespace}-{number}")
            policy = policy or starter_policy(stack.plane.kubeconfig, api.namespace, snapshot.entry) | {"selector": {}}
            answers.append(it := _ask(api, snapshot, policy, keep))
            replay.clear(api)
            marks = ("culprit", not it.has_the_culprit), ("cause", not it.has_the_cause), ("action", it.is_useless)
            wrong = ", ".join(name for name, is_wrong in marks if is_wrong)
            said = f"{it.workload}, {it.cause and it.cause.cause}, {', '.join(it.proposed) or 'no action'}"
            say(f"{snapshot.id} [{it.truth.cause} of {it.truth.object}]: {said}{f'. Wrong: {wrong}' if wrong else ''}")
    click.echo(table(answers))


main()
