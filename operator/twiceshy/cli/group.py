"""What all commands share: errors of one line, and kubectl's flags on either side of the command's name."""

import contextlib
import os
import re
from collections.abc import Iterator
from typing import Any

import click

from twiceshy.report.text import line

_WITH_VALUE = re.compile(r"-n|--namespace|--context|--kubeconfig")
_WHOLE = re.compile(r"-A|--all-namespaces|-n.+|--(namespace|context|kubeconfig)=.*")


class _MisuseError(click.ClickException):
    exit_code = click.UsageError.exit_code


def flags_last(args: list[str]) -> list[str]:
    """`-n shop list` is `list -n shop`."""
    count = 0
    while count < len(args) and (_WITH_VALUE.fullmatch(args[count]) or _WHOLE.fullmatch(args[count])):
        count += 2 if _WITH_VALUE.fullmatch(args[count]) else 1
    end = args.index("--", count) if "--" in args[count:] else len(args)
    return [*args[count:end], *args[:count], *args[end:]]


@contextlib.contextmanager
def _in_one_line(ctx: click.Context) -> Iterator[None]:
    try:
        yield
    except (click.exceptions.NoArgsIsHelpError, click.exceptions.Exit, click.Abort, BrokenPipeError):
        raise
    except click.ClickException as error:
        said = error.format_message()
        if isinstance(error, click.UsageError):
            said = f"{said.removesuffix('.')}; see `{(error.ctx or ctx).command_path} --help`"
        raise (_MisuseError if isinstance(error, click.UsageError) else click.ClickException)(line(said)) from error
    except Exception as error:
        # The operator's own crash belongs in its log, whole.
        if os.environ.get("TWICESHY_DEBUG") or ctx.invoked_subcommand == "run":
            raise
        said = f"unexpected {type(error).__name__}: {line(error)[:300]}"
        raise click.ClickException(f"{said}; please report it, with what TWICESHY_DEBUG=1 prints") from error


class Commands(click.Group):
    def __init__(self, sections: dict[str, list[click.Command]], **options: Any) -> None:
        super().__init__(commands=[each for commands in sections.values() for each in commands], **options)
        self._sections = sections

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _in_one_line(ctx):
            return super().parse_args(ctx, flags_last(args))

    def invoke(self, ctx: click.Context) -> Any:
        with _in_one_line(ctx):
            return super().invoke(ctx)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in self._sections.items():
            with formatter.section(title):
                formatter.write_dl([(f"{each.name:10}", each.get_short_help_str(100)) for each in commands])
