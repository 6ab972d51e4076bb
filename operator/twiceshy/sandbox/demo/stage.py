"""What the audience sees: commands, proposals, progress, and the comparison at the end."""

import shlex
from collections.abc import Callable
from pathlib import Path

from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from twiceshy.actions.planner import kind_of
from twiceshy.api.base import format_duration
from twiceshy.api.incident import Incident
from twiceshy.api.remediation import Remediation

MANIFESTS = Path(__file__).parent


class Stage:
    def __init__(self, kubectl: Callable[..., str], manifests: Path = MANIFESTS) -> None:
        self._kubectl, self._manifests = kubectl, manifests
        self._console = Console(markup=False, highlight=False, emoji=False)

    def scene(self, title: str) -> None:
        self._console.line()
        self._console.rule(Text(title, "bold"), align="left")

    def say(self, text: str) -> None:
        self._console.print(f"\n{text}")

    def report(self, text: str) -> None:
        self._console.print(Padding.indent(Text(text, "dim"), 2))

    def kubectl(self, *args: str) -> None:
        self._console.print(f"$ kubectl {shlex.join(args)}", style="bold cyan", soft_wrap=True)
        output = self._kubectl(*(self._manifests / word if word.endswith(".yaml") else word for word in args))
        self._console.print(output.rstrip(), soft_wrap=True)

    def proposal(self, remediation: Remediation) -> None:
        spec = remediation.spec
        table = Table.grid("", "", padding=(0, 2))
        table.add_row("Proposal", Text(spec.action, "bold"))
        if not kind_of(spec.type).only_rolls:
            table.add_row("Changes", "\n".join(map(str, spec.changes)))
        for place, line in enumerate(spec.why):
            table.add_row("" if place else "Why", f"- {line}")
        table.add_row("Without memory", spec.without_memory)
        self._console.print(Padding(table, (1, 2)))

    def compare(self, incidents: list[tuple[Incident, Remediation]]) -> None:
        """Each with its first proposal."""
        columns = [_summary(*each) for each in incidents]
        table = Table("", *(incident.metadata.name for incident, _ in incidents))
        for row in columns[0]:
            table.add_row(row, *(column[row] for column in columns))
        self._console.print(table)


def _summary(incident: Incident, first: Remediation) -> dict[str, str]:
    status = incident.status
    assert status.since
    return {
        "Precedents recalled": str(len(status.precedents)),
        "First proposal": first.spec.action,
        "Without memory": str(first.spec.without_memory),
        "Attempts": "\n".join(f"{attempt.action}: {attempt.outcome}" for attempt in status.attempts),
        "Opened to Resolved": format_duration(status.since - incident.metadata.creation_timestamp),
    }
