"""Flags that have a TWICESHY_* variable, and the checks on their values."""

import re
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

import click
import durationpy

_Command = TypeVar("_Command", bound=Callable[..., Any])


def setting(flag: str, **options: Any) -> Callable[[_Command], _Command]:
    variable = "TWICESHY_" + flag.removeprefix("--").replace("-", "_").upper()
    return click.option(flag, **{"envvar": variable, "show_envvar": True, **options})


def url(text: str) -> str:
    parts = urlsplit(text)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("it must be a URL such as http://host:9090")
    return text.rstrip("/")


def address(text: str) -> tuple[str, int]:
    host, colon, port = text.rpartition(":")
    if not colon or not port.isdecimal() or int(port) > 65535:
        raise ValueError(f"{text!r} is not host:port")
    return host.strip("[]"), int(port)


def duration(text: str) -> timedelta:
    try:
        span: timedelta = durationpy.from_str(text)
    except (ValueError, OverflowError) as error:
        raise ValueError(f"{text!r} is not a duration such as 30s, 1h30m or 7d") from error
    if span < timedelta(0):
        raise ValueError("it cannot be negative")
    return span


def lease(text: str) -> str:
    if not re.fullmatch(r"twiceshy-[-a-z0-9.]{0,200}[a-z0-9]", text):
        raise ValueError("it must be a name that starts with twiceshy-, as the operator may write no other Lease")
    return text


def lease_duration(text: str) -> timedelta:
    if not timedelta(seconds=2) <= duration(text) <= timedelta(minutes=10):
        raise ValueError("it must be from 2s to 10m")
    return duration(text)


def names(text: str) -> tuple[str, ...]:
    return tuple(text.replace(",", " ").split())


def words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


def bank(text: str) -> str:
    if not text.replace("-", "").replace("_", "").isalnum():
        raise ValueError("use letters, digits, '-' and '_'")
    return text


def namespace(text: str) -> str:
    if not re.fullmatch(r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?", text):
        raise ValueError(f"{text!r} is not a namespace's name: use lower-case letters, digits and '-'")
    return text


def score(text: str) -> float:
    if not 0 <= float(text) <= 2:
        raise ValueError("it must be from 0 to 2")
    return float(text)


MATCH_THRESHOLD = 0.57

bank_name = setting("--bank", type=bank, default="twiceshy", metavar="NAME", help="The Hindsight bank.")
match_threshold = setting(
    "--match-threshold", type=score, default=MATCH_THRESHOLD, help="The least score at which a write-up matches."
)
git_config = setting(
    "--git-config", type=click.Path(path_type=Path), help="The file that lists the repositories for pull requests."
)
hindsight_api_key = setting("--hindsight-api-key", help="Hindsight's bearer key, if it has one.")


def formats(usual: str, *more: str) -> Callable[[_Command], _Command]:
    choice = click.Choice(list(dict.fromkeys([usual, *more, "json", "yaml"])))
    return click.option("--output", "-o", type=choice, default=usual, help="The output format.")


output = formats("text")
watch_kinds = setting(
    "--watch-kinds",
    type=names,
    default="",
    metavar="A,B",
    help="Further kinds whose changes are evidence, such as virtualservices.networking.istio.io.",
)
watch_secrets = setting(
    "--watch-secrets",
    is_flag=True,
    help="Note who changed which Secret and when. Only metadata is read, but the right to that covers their data too.",
)
argocd_namespace = setting(
    "--argocd-namespace", type=namespace, default="argocd", help="The namespace of Argo CD's Applications."
)
