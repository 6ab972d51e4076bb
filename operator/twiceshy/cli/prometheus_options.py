"""The flags that say how to reach Prometheus."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from twiceshy.cli.variables import names, setting, url
from twiceshy.clients.prometheus.namespace_labels import NAMESPACE_LABELS

if TYPE_CHECKING:
    from twiceshy.clients.prometheus.connection import Connection

_Command = TypeVar("_Command", bound=Callable[..., Any])
_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_PREFIX = "prometheus_"


class _Header(click.ParamType[tuple[str, str] | None]):
    name = "NAME: VALUE"
    envvar_list_splitter = "\n"

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> tuple[str, str] | None:
        if not value.strip():
            return None
        if not (parts := re.fullmatch(r"([-\w]+) *: *([ -~]+)", value.strip(), re.ASCII)):
            self.fail("write each header as `Name: value`, in ASCII, one to a line", param, ctx)
        return parts[1], parts[2]


_FLAGS = (
    setting(
        "--prometheus-url",
        type=url,
        help="The address of Prometheus, with a path if it has one. Without it, only the signal `ready` can be read.",
    ),
    setting("--prometheus-token-file", type=_FILE, help="The file with a bearer token for Prometheus."),
    setting("--prometheus-username", help="The user name for basic authentication."),
    setting("--prometheus-password-file", type=_FILE, help="The file with that user's password."),
    setting("--prometheus-cert-file", type=_FILE, help="The file with a client certificate for Prometheus."),
    setting("--prometheus-key-file", type=_FILE, help="The certificate's key, unless that is in the same file."),
    setting("--prometheus-ca-file", type=_FILE, help="Trust this CA in place of the usual ones."),
    setting(
        "--prometheus-headers",
        type=_Header(),
        multiple=True,
        help="A header for each request, such as X-Scope-OrgID. Repeat the flag for more.",
    ),
    setting(
        "--namespace-labels",
        type=names,
        default=",".join(NAMESPACE_LABELS),
        metavar="A,B",
        help="The labels by which a confined query may select its namespace.",
    ),
)


def connection(command: _Command) -> _Command:
    for flag in reversed(_FLAGS):
        command = flag(command)
    return command


def take_connection(values: dict[str, Any]) -> "Connection":
    """Takes the flags' values out of `values`."""
    from twiceshy.clients.prometheus.connection import Connection

    given = {name.removeprefix(_PREFIX): values.pop(name) for name in list(values) if name.startswith(_PREFIX)}
    made = Connection(
        **{
            **given,
            "headers": tuple(filter(None, given["headers"])),
            "namespace_labels": values.pop("namespace_labels"),
        }
    )
    if bool(made.username) != bool(made.password_file):
        raise click.UsageError("--prometheus-username and --prometheus-password-file go together")
    if made.token_file and made.username:
        raise click.UsageError("give --prometheus-token-file or --prometheus-username, not both")
    if made.key_file and not made.cert_file:
        raise click.UsageError("--prometheus-key-file needs --prometheus-cert-file")
    return made
