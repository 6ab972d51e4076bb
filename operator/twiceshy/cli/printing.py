"""Print for people, or as JSON or YAML. All text goes through here, and none of it can act on a terminal."""

import json
import shutil
import sys
import textwrap
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import click

from twiceshy.report.text import line, tone, visible

if TYPE_CHECKING:
    from rich.console import RenderableType
    from rich.text import Text

    from twiceshy.api.base import Json

_COLOURS = {"good": "green", "bad": "red", "wait": "yellow", "busy": "cyan", "plain": ""}
# A pipe gets each line whole, for grep.
_UNWRAPPED = 5000


def emit(data: Any, output: str, *, stream: bool = False) -> None:
    """With `stream`, more will follow: a line of JSON, or a document of YAML."""
    if output == "json":
        click.echo(json.dumps(data, indent=None if stream else 2))
    else:
        from twiceshy.gitops.source.dumping import as_yaml

        click.echo("---\n" * stream + as_yaml([data]), nl=False)


def bare(stored: "Json") -> "Json":
    """As kubectl shows an object."""
    return {**stored, "metadata": {key: each for key, each in stored["metadata"].items() if key != "managedFields"}}


def as_list(objects: Iterable["Json"]) -> "Json":
    return {"apiVersion": "v1", "kind": "List", "items": list(objects)}


def say(text: str) -> None:
    click.echo(visible(text), err=True)


def as_written(text: str, indent: int = 0) -> str:
    """With its own lines and none folded, so that a command in it can be copied."""
    lines = ("\t".join(map(visible, each.split("\t"))) for each in text.split("\n"))
    return textwrap.indent("\n".join(lines), " " * indent)


def styled(text: object, style: str = "") -> "Text":
    from rich.text import Text

    return Text(line(text), style)


def toned(state: object, text: object = None) -> "Text":
    return styled(state if text is None else text, _COLOURS[tone(state)])


def lines_of(*parts: "RenderableType", wrap: bool = True, err: bool = False) -> list[str]:
    """As they would be printed."""
    from rich.console import Console

    stream = sys.stderr if err else sys.stdout
    width = shutil.get_terminal_size().columns if wrap and stream.isatty() else _UNWRAPPED
    console = Console(file=stream, width=width, markup=False, emoji=False, highlight=False)
    with console.capture() as captured:
        for part in parts:
            console.print(part)
    return [each.rstrip() for each in captured.get().splitlines()]


def put(*parts: "RenderableType", wrap: bool = True, err: bool = False) -> None:
    put_lines(lines_of(*parts, wrap=wrap, err=err), err=err)


def put_lines(lines: list[str], *, err: bool = False) -> None:
    if lines:
        click.echo("\n".join(lines), err=err, color=True)


def grid(
    rows: Iterable[Sequence[object]], header: Sequence[str] = (), indent: int = 0, widest: int | None = None
) -> "RenderableType":
    """Only the last column wraps, unless all are held to `widest`."""
    from rich.padding import Padding
    from rich.table import Table
    from rich.text import Text

    cells = [
        [each if isinstance(each, Text) else styled("-" if each in (None, "") else each) for each in row]
        for row in rows
    ]
    table = Table(box=None, show_header=bool(header), header_style="dim", padding=(0, 2, 0, 0), pad_edge=False)
    columns = len(header or next(iter(cells), ()))
    for place in range(columns):
        wraps = bool(widest) or place == columns - 1
        table.add_column(header[place] if header else "", no_wrap=not wraps, overflow="fold", max_width=widest)
    for row in cells:
        table.add_row(*row)
    return Padding(table, (0, 0, 0, indent), expand=False)


def section(
    title: str, rows: Iterable[Sequence[object]], header: Sequence[str] = (), widest: int | None = None
) -> list["RenderableType"]:
    """Nothing, if there are no rows."""
    listed = list(rows)
    return ["", styled(title, "bold"), grid(listed, header, 2, widest)] if listed else []


def bullets(lines: Iterable[object]) -> list[tuple[object, ...]]:
    return [(styled("-", "dim"), each) for each in lines]
