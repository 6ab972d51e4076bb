"""Write YAML that every reader takes the same way."""

import json
import re
from typing import Any

import yaml

from twiceshy.api.base import Json
from twiceshy.gitops.source.tree import Node

_PLAIN = re.compile(r'(-{0,2}[A-Za-z/][\w./:@=+"-]*|\d+(\.\d+){2,}[\w.+-]*|\d+([KMGT]i|[mkMGT]))(?<!:)', re.ASCII)
_KEYWORD = re.compile(r"true|false|null|yes|no|on|off|y|n", re.IGNORECASE)
# What comes out of a template as it went in, though it is read as no string.
_BARE = re.compile(r"-?(0|[1-9]\d{0,5})|(0|[1-9]\d{0,5})\.\d{0,3}[1-9]|true|false")


class _Dumper(yaml.SafeDumper):
    """Quotes whatever any YAML reader could take for something else: kubectl reads `y` and `12e3` as no strings."""

    def represent_str(self, data: str) -> yaml.ScalarNode:
        plain = re.match(r"[A-Za-z$/]", data) and data.lower() not in ("y", "n")
        is_tame = data.replace("\n", "").isprintable() and not data.endswith("\n\n") and data.strip()
        style = '"' if not is_tame else "|" if "\n" in data else None if plain else '"'
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)

    def ignore_aliases(self, data: object) -> bool:
        return True


_Dumper.add_representer(str, _Dumper.represent_str)


def as_yaml(documents: list[Json]) -> str:
    return yaml.dump_all(documents, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=120)


def block_lines(value: Json | list[Any]) -> list[str]:
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=10**6).split("\n")[:-1]


def inline(value: Any, like: Node | None = None) -> str:
    """On one line, and in the manner of the scalar that it replaces where that keeps its meaning."""
    if like and like.kind == "scalar" and isinstance(value, str):
        if like.style == "'" and value.isprintable():
            return "'{}'".format(value.replace("'", "''"))
        is_plain = _PLAIN.fullmatch(value) and not _KEYWORD.fullmatch(value) and like.value not in ("null", "true")
        if not like.style and (is_plain or (_BARE.fullmatch(value) and _BARE.fullmatch(like.value))):
            return value
    return json.dumps(value, ensure_ascii=not str(value).isprintable())
