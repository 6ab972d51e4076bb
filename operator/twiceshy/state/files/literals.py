"""Secrets in configuration that is written as code: PHP, Erlang terms, JAAS, HCL, Logstash, Python and the like.

There a password is a string, in any place. So every string is hidden, but for those that are plainly harmless.
"""

import re

from twiceshy.masking.doubts import describes, is_an_address
from twiceshy.masking.names import risk_of
from twiceshy.masking.values import Span, is_opaque, is_quantity

_STRING = r"""(?P<string>"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+')"""
_PIECE = re.compile(
    rf"(?P<remark>/\*(?:[^*]|\*(?!/))*+(?:\*/)?|(?<!\S)(?://|#|%|--)[^\n]*+)|{_STRING}"
    r"""|(?P<unread>["'`]|<<[<~-]?[A-Za-z_]|\[=*+\[|%[qQwW][({\[])"""
)
_IN_A_REMARK = re.compile(rf"(?<!\w){_STRING}")
_NAMED_BY = re.compile(r"""(?<![\w.-])([A-Za-z_][\w.-]*+)["']?\]?[ \t]*+(=>|[=:,])[ \t]*+(?:<<|\[[ \t]*+)?\Z""")
_IS_A_NAME = re.compile(r"[ \t]*+(?:=>|:(?!:)|\][ \t]*+[=\[]|(?:\"[\w.-]*+\"[ \t]*+){0,3}\{)")
_WORDS = re.compile(r"[A-Za-z_][A-Za-z_.-]{0,80}")
_CONSTANT = re.compile(r"[A-Z]{1,40}(?:_[A-Z]{1,40}){1,8}")
_DEFINES = re.compile(r"""(?:define\s*+\(\s*+["']|\{\s*+)\Z""")
_LOOKED_AT = 160


def hidden_in(_name: str, text: str) -> list[Span] | None:
    """None if a string may run over several lines, since nothing then tells what is inside one."""
    if '"""' in text or "'''" in text:
        return None
    strings: list[re.Match[str]] = []
    for piece in _PIECE.finditer(text):
        if piece["unread"]:
            return None
        strings += _IN_A_REMARK.finditer(text, *piece.span()) if piece["remark"] else [piece]
    return [(each.start() + 1, each.end() - 1) for each in strings if not _is_harmless(text, each)]


def _is_harmless(text: str, string: re.Match[str]) -> bool:
    value, before = string[0][1:-1], text[max(string.start() - _LOOKED_AT, 0) : string.start()]
    named = _NAMED_BY.search(before)
    # After a comma, the word before is a name only in `define('NAME', …)` and in Erlang's `{name, …}`.
    name = named[1] if named and (named[2] != "," or _DEFINES.search(before[: named.start()])) else ""
    if not value or risk_of(name) or is_opaque(value):
        return not value
    if _WORDS.fullmatch(value) and not name and _IS_A_NAME.match(text, string.end()):
        return True
    if _CONSTANT.fullmatch(value) and before.rstrip().endswith("("):
        return True
    is_an_amount = is_quantity(value.lower()) and not (value.isdecimal() and len(value) > 3)
    return bool(name) and not name.startswith("user_") and (is_an_amount or describes(name) or is_an_address(value))
