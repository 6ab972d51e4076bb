"""`twiceshy export`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from twiceshy.cli import completion
from twiceshy.cli.kube import Place, in_cluster
from twiceshy.cli.printing import say

if TYPE_CHECKING:
    from twiceshy.api.remediation import Remediation

_SUFFIXES = {"yaml": ".yaml", "markdown": ".md", "patch": ".patch.yaml", "reverse-patch": ".patch.yaml"}


@click.command()
@click.argument("name", metavar="REMEDIATION", shell_complete=completion.names("Remediation"))
@click.option(
    "--output",
    "-o",
    type=click.Choice(list(_SUFFIXES)),
    help="What to export. The default is what the next step needs.",
)
@click.option("--approved", is_flag=True, help="Add the approval to the manifest, so that merging it runs the plan.")
@click.option(
    "--dir",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write the export and a Markdown summary into this directory.",
)
@in_cluster
async def export(place: Place, name: str, output: str | None, approved: bool, folder: Path | None) -> None:
    """Write a Remediation for review in Git.

    That is its apply-ready manifest, or with `delivery: Git` a kustomize patch, or the reverse patch if that failed.
    """
    from twiceshy.api.remediation import Remediation
    from twiceshy.gitops.routes import pinning_warning
    from twiceshy.gitops.source.dumping import as_yaml
    from twiceshy.report import review

    stored = await place.find(name, "Remediation")
    remediation = Remediation.model_validate(stored)
    if not output:
        through_git = "reverse-patch" if remediation.status.awaits_revert else "patch"
        output = through_git if remediation.spec.delivery == "Git" else "yaml"
    if approved and output != "yaml":
        raise click.UsageError(f"--approved goes with a manifest, and this is a {output}")

    texts = {"markdown": review.summary(remediation)}
    if output == "yaml":
        texts[output] = as_yaml([review.manifest(stored, approved=approved)])
    elif output != "markdown":
        warning = pinning_warning(remediation.spec)
        patch = await _patch(place, remediation, backwards=output == "reverse-patch")
        texts[output] = f"# {warning}\n{patch}" if warning else patch
        if warning and folder:
            say(f"Warning: {warning}")
    if not folder:
        click.echo(texts[output], nl=False)
        return
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for form, text in texts.items():
            path = folder / f"{remediation.metadata.name}{_SUFFIXES[form]}"
            path.write_text(text, encoding="utf-8")
            click.echo(path)
    except OSError as error:
        raise click.ClickException(f"cannot write to {folder}: {error}") from error


async def _patch(place: Place, remediation: "Remediation", *, backwards: bool) -> str:
    from twiceshy.evidence.salted_reading import read_salted
    from twiceshy.gitops.source.dumping import as_yaml
    from twiceshy.report.patches import PatchError, patches
    from twiceshy.state.writes import reverse

    spec = remediation.spec
    live = await read_salted(
        place.cluster, remediation.metadata.namespace, spec.target.kind, spec.target.name, spec.written
    )
    if not live:
        raise click.ClickException(f"{spec.target} is gone; -o markdown still shows the plan")
    try:
        return as_yaml(patches(live, reverse(spec.writes) if backwards else spec.writes))
    except PatchError as error:
        raise click.ClickException(f"{error}; make the change by hand, as -o markdown shows it") from error
