"""`twiceshy demo` and `twiceshy sandbox`."""

import contextlib
import importlib.util
import shlex
import sys
from collections.abc import Iterator

import click

from twiceshy.cli.printing import say


@contextlib.contextmanager
def needing_the_sandbox() -> Iterator[None]:
    if not importlib.util.find_spec("twiceshy.sandbox"):
        raise click.ClickException("this needs the sandbox, which the image leaves out")
    from twiceshy.sandbox.failure import SandboxError
    from twiceshy.sandbox.interrupts import exit_on_signals

    if sys.platform != "linux":
        raise click.ClickException("the sandbox runs only on Linux")
    exit_on_signals()
    try:
        yield
    except ModuleNotFoundError as error:
        raise click.ClickException(
            f"this needs the extra `sandbox` ({error.name} is missing): install twiceshy[sandbox]"
        ) from error
    except SandboxError as error:
        raise click.ClickException(str(error)) from error


@click.command()
def demo() -> None:
    """Show three incidents on a local stack of real servers."""
    with needing_the_sandbox():
        from twiceshy.sandbox.demo.show import show

        show()


@click.group()
def sandbox() -> None:
    """Keep a local stack of real servers running, to play with."""


@sandbox.command()
def up() -> None:
    """Start it, and print how to point kubectl at it."""
    with needing_the_sandbox():
        from twiceshy.sandbox import background

        background.up(say)
        say("Point kubectl at it with these, and stop it with `twiceshy sandbox down`:")
        click.echo(background.environment_file().read_text(), nl=False)
        say(f"In another shell: source {shlex.quote(str(background.environment_file()))}")


@sandbox.command()
def down() -> None:
    """Stop it, and delete its data."""
    with needing_the_sandbox():
        from twiceshy.sandbox import background

        say("The sandbox is down" if background.down() else "No sandbox is running")
