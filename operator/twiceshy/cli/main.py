"""The `twiceshy` command. Each command imports what it needs when it runs, so that `--help` is quick."""

import click

from twiceshy.cli.export import export
from twiceshy.cli.memory import memory
from twiceshy.cli.run import run
from twiceshy.cli.sandbox import demo, sandbox


@click.group(context_settings={"help_option_names": ["-h", "--help"], "show_default": True, "max_content_width": 110})
@click.version_option(package_name="twiceshy")
def main() -> None:
    """Fix Kubernetes incidents, and never suggest a fix that already failed."""


for command in (run, export, memory, demo, sandbox):
    main.add_command(command)
