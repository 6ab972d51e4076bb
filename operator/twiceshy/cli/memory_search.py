"""`twiceshy memory import` and `search`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from twiceshy.cli import memory_care, variables
from twiceshy.cli.banks import Place, on_a_bank
from twiceshy.cli.printing import as_written, emit, say
from twiceshy.report.text import visible

if TYPE_CHECKING:
    from twiceshy.api.write_up import Hits, Match, WeakHit
    from twiceshy.archive.dates import Order
    from twiceshy.archive.files import Reading
    from twiceshy.archive.identity import Changes
    from twiceshy.clients.memory.bank import Bank

_PART_SHOWN = 1000


@click.group(commands=memory_care.COMMANDS)
def memory() -> None:
    """Import, search and look after what twiceshy remembers. No cluster is needed."""


@memory.command("import")
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.option("--dry-run", is_flag=True, help="Show what is read from PATH. No server is started or asked.")
@click.option(
    "--namespace", "-n", type=variables.namespace, help="Let only Incidents in this namespace use these write-ups."
)
@click.option(
    "--date-order",
    type=click.Choice(["day-first", "month-first"]),
    help="How to read a date such as 04/03/2025, where the other dates in its file do not tell.",
)
@on_a_bank
def import_(place: Place, path: Path, dry_run: bool, namespace: str | None, date_order: "Order | None") -> None:
    """Import post-mortems and runbooks from a file or a folder.

    Exits with 1 if a file could not be read. The others are imported all the same.
    """
    from twiceshy.archive.files import read_archive
    from twiceshy.archive.runbooks import has_steps

    reading = read_archive(path, namespace, date_order)
    for line in reading.skipped:
        click.echo(visible(f"Skipped {line}"))
    for line in reading.problems:
        say(f"Cannot read {line}")
    for line in reading.ambiguous_dates:
        say(f"Ambiguous date in {line}. It is left out; pass --date-order day-first or --date-order month-first")
    for each in reading.write_ups:
        is_a_post_mortem = each.root_cause or (each.date and each.lesson)
        if not (each.runbook or is_a_post_mortem) and has_steps(each.text):
            say(f'{each.id} has a list, but no runbook was found. If the list is one, head it with "Steps"')
    left_out = f"{len(reading.skipped)} skipped, {len(reading.problems)} could not be read"
    if not reading.write_ups:
        raise click.ClickException(f"found no write-up to import; {left_out}")
    if dry_run:
        for each in reading.write_ups:
            found = [name for name in ("root_cause", "resolution", "runbook", "lesson") if getattr(each, name)]
            parts = "all of it is a runbook" if each.is_runbook else ", ".join(found) or "text only"
            click.echo(visible(f"Would import {each.id}: {each.title} ({parts}), {each.date or 'no date'}"))
        click.echo(f"Would import {len(reading.write_ups)}; {left_out}")
    else:
        changes = place.run(lambda bank: _store(bank, reading))
        counts = f"{len(changes.new)} new, {len(changes.updated)} updated, {len(changes.unchanged)} unchanged"
        removed = f", {len(changes.replaced)} earlier copies removed" if changes.replaced else ""
        click.echo(f"Imported {len(reading.write_ups)} ({counts}{removed}); {left_out}")
    sys.exit(1 if reading.problems else 0)


async def _store(bank: "Bank", reading: "Reading") -> "Changes":
    from twiceshy.archive.identity import plan_import
    from twiceshy.clients.memory.write_ups import store_write_ups, stored_write_ups

    changes = plan_import(reading, await stored_write_ups(bank))
    for clash in changes.clashes:
        say(clash)
    to_store = changes.new + changes.updated
    with click.progressbar(length=len(to_store), label="Importing", show_pos=True, file=sys.stderr) as bar:
        await store_write_ups(bank, to_store, bar.update)
    # Last, so that an interruption loses nothing.
    for write_up in changes.replaced:
        await bank.delete(write_up.key)
    return changes


@memory.command()
@click.argument("text", nargs=-1)
@click.option("--batch", is_flag=True, help="Read one query from each line of standard input.")
@click.option("--namespace", "-n", type=variables.namespace, help="Only what this namespace sees. The default is all.")
@click.option("--limit", type=click.IntRange(1, 100), default=3, help="The most matches to show, weak ones included.")
@variables.output
@variables.match_threshold
@on_a_bank
def search(
    place: Place,
    text: tuple[str, ...],
    batch: bool,
    namespace: str | None,
    limit: int,
    output: str,
    match_threshold: float,
) -> None:
    """Find the write-ups and past Incidents that are most like TEXT."""
    from twiceshy.clients.memory.library import Library

    if batch == bool(" ".join(text).strip()):
        raise click.UsageError("give either TEXT or --batch")
    queries = click.open_file("-", encoding="utf-8-sig", errors="replace") if batch else [" ".join(text)]

    async def answer(bank: "Bank") -> None:
        library = Library(bank, match_threshold, with_incidents=True, cache=place.cache)
        await library.refresh()
        for query in queries:
            hits = await library.hits(query, namespace, limit)
            if output != "text":
                weak = [_weak_as_json(hit) for hit in hits.weak]
                emit({"matches": [_as_json(match) for match in hits.matches], "weak": weak}, output, stream=True)
            else:
                click.echo(_all_as_text(hits))

    place.run(answer)


def _as_json(match: "Match") -> dict[str, object]:
    whole = {"source": match.write_up.source, "runbook": match.write_up.runbook, "lesson": match.write_up.lesson}
    return {**match.related().to_json(), "id": match.write_up.id, **whole}


def _weak_as_json(hit: "WeakHit") -> dict[str, object]:
    return {"id": hit.write_up.id, "source": hit.write_up.source, "title": hit.write_up.title, "passage": hit.passage}


def _all_as_text(hits: "Hits") -> str:
    """A weak hit is only named, so that nobody follows its runbook by mistake."""
    shown = [_as_text(match) for match in hits.matches] or ["No similar incident"]
    if weak := [visible(f"  {each.write_up.title} ({each.write_up.show_command})") for each in hits.weak]:
        shown.append("\n".join(["Weak matches, which may be about something else:", *weak]))
    return "\n\n".join(shown)


def _as_text(match: "Match") -> str:
    found = match.write_up
    parts = {
        "Id": found.id if found.id != found.source else "",
        "Source": found.source,
        "Date": str(found.date or ""),
    }
    if not found.is_runbook:
        is_in_runbook = found.resolution.partition("\n")[0] in found.runbook
        parts |= {
            "Matched": match.passage,
            "Root cause": found.shortened(found.root_cause, _PART_SHOWN),
            "Resolution": "" if is_in_runbook else found.shortened(found.resolution, _PART_SHOWN),
        }
    parts |= {"Runbook": found.runbook, "Lesson": found.shortened(found.lesson, _PART_SHOWN)}
    shown = [click.style(visible(found.title or found.id), bold=True) + f" (score {match.score:.2f})"]
    shown += [f"  {label + ':':12}{as_written(text, 14).lstrip()}" for label, text in parts.items() if text]
    return "\n".join(shown)
