"""The `twiceshy` command. Each command imports what it needs when it runs, so that `--help` is quick."""

import sys

import click

from twiceshy.cli import completion
from twiceshy.cli.agents import advise, mcp
from twiceshy.cli.approve import approve, reject, revert
from twiceshy.cli.calls_command import dependencies
from twiceshy.cli.changes_command import changes
from twiceshy.cli.chat_command import chat
from twiceshy.cli.doctor import doctor
from twiceshy.cli.escalations import close, retry
from twiceshy.cli.export import export
from twiceshy.cli.group import Commands
from twiceshy.cli.history_command import history
from twiceshy.cli.incidents import list_, postmortem, show
from twiceshy.cli.init import init
from twiceshy.cli.mark import mark
from twiceshy.cli.memory_search import memory
from twiceshy.cli.pause_commands import pause, resume
from twiceshy.cli.report import report
from twiceshy.cli.run import run
from twiceshy.cli.sandbox import demo, sandbox
from twiceshy.cli.site_command import check_site
from twiceshy.cli.suggest import suggest
from twiceshy.cli.ui import ui

_SECTIONS: dict[str, list[click.Command]] = {
    "On call": [
        *(list_, show, history, changes, dependencies, approve, reject, suggest, retry, close, mark, revert),
        *(pause, resume, export, check_site, ui, chat),
    ],
    "With an agent": [mcp, advise],
    "Afterwards": [postmortem, report, memory],
    "Setting up": [init, doctor, run, demo, sandbox, completion.completion],
}


@click.group(
    cls=Commands,
    sections=_SECTIONS,
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True, "max_content_width": 110},
)
@click.version_option(package_name="twiceshy")
def main() -> None:
    """Fix Kubernetes incidents, and never suggest a fix that already failed."""


def complete_for_kubectl() -> None:
    """kubectl runs this to complete `kubectl twiceshy`."""
    completion.answer_kubectl(main, sys.argv[1:])
