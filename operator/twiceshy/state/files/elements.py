"""Secrets in XML, such as Tomcat's, where a value may be far from the name that marks it."""

import re
from collections.abc import Iterator

from twiceshy.masking.doubts import holds_a_random_string
from twiceshy.masking.values import Span
from twiceshy.state.files.pairs import is_secret

_TAG = re.compile(
    r"""<(?P<tag>[\w:.-]++)(?P<attributes>(?:[^<>"']++|"[^"<]*+"|'[^'<]*+')*+)>"""
    r"\s*+(?:<!\[CDATA\[(?P<data>(?:[^\]]|\](?!\]>))*+)|(?P<text>[^<]*+))"
)
_ATTRIBUTE = re.compile(r"""(?<![\w:.-])([\w:.-]++)\s*+=\s*+(["'])((?:(?!\2).)*+)\2""", re.DOTALL)
_NAMING = re.compile(r"(?:[\w-]*[:-])?(?:name|key|id)", re.IGNORECASE)
_HOLDING = re.compile(r"(?:[\w-]*[:-])?(?:value|string|default)", re.IGNORECASE)
# Tomcat's word for stopping it, and a password's hash, as in ClickHouse's `password_sha256_hex`.
_MORE_SECRETS = re.compile(r"shutdown|password_\w+_hex")


def is_recognised(text: str) -> bool:
    return bool(_TAG.search(text)) and ("</" in text or "/>" in text)


def hidden_in(_name: str, text: str) -> Iterator[Span]:
    # As in `<name>db.password</name>`, which names the next `<value>`.
    named_before = ""
    for tag in _TAG.finditer(text):
        attributes = list(_ATTRIBUTE.finditer(text, *tag.span("attributes")))
        named = next((each[3] for each in attributes if _NAMING.fullmatch(each[1])), "")
        for each in attributes:
            if not _NAMING.fullmatch(each[1]) and _is_hidden(
                each[3], each[1], named * bool(_HOLDING.fullmatch(each[1]))
            ):
                yield each.span(3)
        part = "text" if tag["data"] is None else "data"
        value, is_a_value = tag[part].rstrip(), _HOLDING.fullmatch(tag["tag"])
        if _NAMING.fullmatch(tag["tag"]):
            named_before = value
        elif _is_hidden(value, tag["tag"], named, named_before if is_a_value else ""):
            yield tag.start(part), tag.start(part) + len(value)
        named_before = named or named_before


def _is_hidden(value: str, own: str, *others: str) -> bool:
    if value and (_MORE_SECRETS.fullmatch(own) or (" " not in value and holds_a_random_string(own, value))):
        return True
    return any(is_secret("", [name], value) for name in (own, *others) if name)
