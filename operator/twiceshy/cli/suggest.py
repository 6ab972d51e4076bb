"""`twiceshy suggest`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from twiceshy.cli import completion, variables
from twiceshy.cli.kube import Place, all_namespaces, in_cluster
from twiceshy.cli.printing import bare, emit, put, styled

if TYPE_CHECKING:
    from twiceshy.api.suggestion import ObjectPatch

_ANSWER_SECONDS = 20


@click.command()
@click.argument("name", metavar="INCIDENT", shell_complete=completion.names("Incident"))
@click.argument("words", metavar="REASON", nargs=-1)
@click.option("--reason", help="The reason, if it is not given as an argument.")
@click.option("--action", metavar="NAME", help="An action of the policy. With a patch, the default is its Edit.")
@click.option(
    "--patch",
    "-p",
    "given",
    type=(str, str),
    multiple=True,
    metavar="KIND/NAME PATCH",
    help="A strategic merge patch in JSON or YAML, as for kubectl patch. Repeat it for several objects.",
)
@click.option(
    "--filename",
    "-f",
    "file",
    type=click.File("rb"),
    help="A YAML file of such patches, each with its kind and metadata.name, as for kustomize.",
)
@click.option("--target", metavar="WORKLOAD", help="The workload that is the cause, if it is not the Incident's.")
@variables.output
@all_namespaces
@in_cluster
async def suggest(
    place: Place,
    name: str,
    words: tuple[str, ...],
    reason: str | None,
    action: str | None,
    given: tuple[tuple[str, str], ...],
    file: BinaryIO | None,
    target: str | None,
    output: str,
) -> None:
    """Suggest a fix, which twiceshy checks, proposes, verifies and remembers.

    Nothing changes until the proposal is approved. With no action and no patch, REASON is only shown as your opinion.
    """
    from twiceshy.api.incident import Incident
    from twiceshy.api.remediation import Remediation
    from twiceshy.api.suggestion import Suggestion
    from twiceshy.cli.views import print_next_steps, print_plan
    from twiceshy.oncall import suggesting

    if bool(words) == bool(reason):
        raise click.UsageError("give one reason, which the approver will read")
    patches = [*(_from_a_flag(*each) for each in given), *(_from_a_file(file) if file else ())]
    incident = Incident.model_validate(await place.find(name, "Incident"))
    made = await suggesting.suggest(place.cluster, incident, reason or " ".join(words), action, patches, target)
    stored = await suggesting.answer_to(place.cluster, made, _ANSWER_SECONDS)
    status = Suggestion.model_validate(stored).status
    if output != "text":
        emit(bare(stored), output)
    if status.phase == "Refused":
        raise click.ClickException(f"refused ({status.reason}): {status.message}")
    if output != "text":
        return
    if status.remediation and (
        plan := await place.cluster.get("Remediation", made["metadata"]["namespace"], status.remediation)
    ):
        print_plan(Remediation.model_validate(plan))
        print_next_steps(Remediation.model_validate(plan))
    else:
        put(styled(status.message), wrap=False)


def _documents(text: bytes | str, source: str) -> list[Any]:
    import yaml

    try:
        return [each for each in yaml.safe_load_all(text) if each is not None]
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        # The parser's own message quotes the line, which may hold a secret.
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", None)
        where = f" at line {mark.line + 1}: {problem}" if mark else ""
        raise click.ClickException(f"{source} is not valid YAML or JSON{where}") from None


def _from_a_flag(reference: str, text: str) -> "ObjectPatch":
    from twiceshy.oncall.suggesting import patch_of

    kind, _, name = reference.rpartition("/")
    if not kind or len(found := _documents(text, f"the patch of {reference}")) != 1:
        raise click.UsageError("--patch takes KIND/NAME and then one patch")
    return patch_of(kind, name, found[0])


def _from_a_file(file: BinaryIO) -> Iterator["ObjectPatch"]:
    from twiceshy.api.suggestion import MAX_PATCH_BYTES
    from twiceshy.oncall.suggesting import patch_of

    # UTF-16 takes twice the room, and comments some more.
    if len(text := file.read(4 * MAX_PATCH_BYTES + 1)) > 4 * MAX_PATCH_BYTES:
        raise click.ClickException(f"{file.name} is too large: the patches may have {MAX_PATCH_BYTES // 1024} KiB")
    if not (documents := _documents(text, file.name)):
        raise click.ClickException(f"{file.name} holds no patch")
    for number, each in enumerate(documents, 1):
        match each:
            case {"kind": str(kind), "metadata": {"name": str(name)}}:
                yield patch_of(kind, name, each)
            case _:
                raise click.ClickException(f"document {number} of {file.name} needs a kind and a metadata.name")
