"""`twiceshy memory list`, `show`, `forget`, `export` and `restore`."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import click

from twiceshy.cli import variables
from twiceshy.cli.banks import Place, on_a_bank
from twiceshy.cli.printing import as_written, emit, grid, put, say

if TYPE_CHECKING:
    from twiceshy.clients.memory.bank import Bank
    from twiceshy.clients.memory.inventory import Item

TYPES = (
    *("WRITE_UP", "INCIDENT", "RCA", "ACTION", "FAILURE", "CORRECTION"),
    *("OUTCOME", "VERIFICATION", "RUNBOOK", "PREVENTION", "OTHER"),
)


def _print_rows(items: list["Item"]) -> None:
    from twiceshy.api.write_up import printable

    rows = ([printable(cell).strip() for cell in item.row.values()] for item in items)
    put(grid(rows, [name.upper() for name in items[0].row]), wrap=False)


async def _called(bank: "Bank", names: tuple[str, ...], namespace: str | None) -> list["Item"]:
    from twiceshy.clients.memory.inventory import remembered

    items = [item for item in await remembered(bank) if namespace in (None, item.row["namespace"])]
    for name in names:
        if not any(item.is_called(name) for item in items):
            raise click.ClickException(f"nothing has the id {name!r}; `twiceshy memory list` shows the ids")
    return [item for item in items if any(map(item.is_called, names))]


_of_namespace = click.option("--namespace", "-n", type=variables.namespace, help="Only what belongs to this namespace.")


@click.command("list")
@click.option("--type", "type_", type=click.Choice(TYPES, case_sensitive=False), help="Only this kind of record.")
@click.option("--workload", help="Only those of this workload, or write-ups of this service.")
@_of_namespace
@variables.output
@on_a_bank
def list_(place: Place, type_: str | None, workload: str | None, namespace: str | None, output: str) -> None:
    """List what is remembered, the oldest first."""
    from twiceshy.clients.memory.inventory import remembered

    wanted = {"type": type_, "workload": workload, "namespace": namespace}
    items = [
        item
        for item in place.run(remembered)
        if all(item.row[column].lower() == value.lower() for column, value in wanted.items() if value)
    ]
    if output != "text":
        emit({"items": [item.row for item in items]}, output)
    elif items:
        _print_rows(items)
    else:
        say("Nothing is remembered" + (" that fits" if any(wanted.values()) else ""))


@click.command()
@click.argument("name", metavar="ID")
@_of_namespace
@variables.output
@on_a_bank
def show(place: Place, name: str, namespace: str | None, output: str) -> None:
    """Show one record in full, or all those of the Incident NAMESPACE/NAME."""
    import yaml

    class Readable(yaml.SafeDumper):
        def represent_scalar(self, tag: str, value: str, style: str | None = None) -> yaml.ScalarNode:
            return super().represent_scalar(tag, value, "|" if "\n" in value else style)

    items = place.run(lambda bank: _called(bank, (name,), namespace))
    found, write_ups = [item.to_json() for item in items], [item.write_up for item in items if item.write_up]
    if output == "text" and len(write_ups) == len(items):
        # YAML would fold and escape its commands.
        for each in write_ups:
            facts = filter(None, [each.source, each.date, each.url, each.namespace and f"only in {each.namespace}"])
            click.echo(as_written(f"{each.title} ({', '.join(map(str, facts))})\n\n{each.text}\n"))
    elif output == "json":
        click.echo("\n".join(map(json.dumps, found)))
    else:
        click.echo(yaml.dump_all(found, Dumper=Readable, sort_keys=False, allow_unicode=True, width=110), nl=False)


@click.command()
@click.argument("names", metavar="ID...", nargs=-1, required=True)
@_of_namespace
@click.option("--yes", "-y", is_flag=True, help="Do not ask for confirmation.")
@on_a_bank
def forget(place: Place, names: tuple[str, ...], namespace: str | None, yes: bool) -> None:
    """Delete records for good. An Incident's NAMESPACE/NAME stands for all of its own."""
    from twiceshy.clients.memory import inventory

    async def delete(bank: "Bank") -> None:
        items = await _called(bank, names, namespace)
        _print_rows(items)
        if not yes:
            click.confirm(f"Forget {'this' if len(items) == 1 else f'these {len(items)}'} for good?", abort=True)
        place.cache.drop()
        await inventory.forget(bank, items)
        click.echo(f"Forgot {len(items)}")

    place.run(delete)


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, writable=True, allow_dash=True), default="-")
@on_a_bank
def export(place: Place, file: str) -> None:
    """Write the whole bank to FILE or to standard output, as JSON Lines."""
    from twiceshy.clients.memory.inventory import everything

    if not Path(file).parent.is_dir():
        raise click.BadParameter(f"there is no folder {Path(file).parent}", param_hint="FILE")
    items = place.run(everything)
    lines = "".join(json.dumps(item.to_json()) + "\n" for item in items)
    try:
        # A file is replaced whole. A pipe or a device cannot be.
        with click.open_file(file, "w", atomic=Path(file).is_file()) as out:
            out.write(lines)
    except OSError as error:
        raise click.FileError(file, error.strerror) from error
    say(f"Exported {len(items)}")


@click.command()
@click.argument("file", type=click.File("rb"))
@on_a_bank
def restore(place: Place, file: BinaryIO) -> None:
    """Put an export back. It adds and replaces, and deletes nothing."""
    import pydantic

    from twiceshy.clients.memory import inventory

    items = []
    for number, line in enumerate(file, 1):
        try:
            if text := line.decode("utf-8-sig").strip():
                items.append(inventory.Item.model_validate_json(text))
        except UnicodeDecodeError as error:
            raise click.ClickException(f"line {number} is not UTF-8 text. Nothing was restored") from error
        except pydantic.ValidationError as error:
            first = error.errors()[0]
            cause = ": ".join(filter(None, [".".join(map(str, first["loc"])), first["msg"]]))
            raise click.ClickException(
                f"line {number} is not from `twiceshy memory export` ({cause}). Nothing was restored"
            ) from error

    async def store(bank: "Bank") -> None:
        with click.progressbar(length=len(items), label="Restoring", show_pos=True, file=sys.stderr) as bar:
            await inventory.restore(bank, items, bar.update)

    place.run(store)
    click.echo(f"Restored {len(items)}")


COMMANDS = [list_, show, forget, export, restore]
