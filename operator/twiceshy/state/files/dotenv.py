"""`.env` files. There is no standard, so only what a shell and the usual libraries read alike is written."""

import re

from twiceshy.state.files.field import Field, FileError, check_count

_ENTRY = re.compile(
    r"""\s*+(?:(?:export[ \t]++)?(?P<key>[\w.-]++)[ \t]*+=(?:[ \t]++(?![#\r\n]|\Z))?"""
    r"""(?P<value>"(?:[^"\\]++|\\.)*+"|'[^']*+'|(?P<unclosed>["'])|(?:\S++|[ \t]++(?=[^\s#]))*+))?"""
    r"(?P<rest>[^\r\n]*+)",
    re.DOTALL,
)
_BARE = re.compile(r"[-\w.,:/@%+=]*", re.ASCII)
_LONGEST_READ = 4096


def _unquoted(written: str) -> str:
    if written.startswith('"') and len(written) <= _LONGEST_READ:
        return re.sub(r'\\(["\\])', r"\1", written[1:-1])
    return written[1:-1] if written.startswith("'") else written


def fields(text: str, limit: int) -> list[Field]:
    found: list[Field] = []
    for count, entry in enumerate(_ENTRY.finditer(text)):
        if entry["unclosed"]:
            raise FileError(f"the quote after {entry['key'][:253]} is never closed")
        if entry["key"]:
            obstacle = None if entry["rest"].lstrip()[:1] in "#" else "has more text after its closing quote"
            found.append(Field(entry["key"], _unquoted(entry["value"]), slice(*entry.span("value")), 0, obstacle))
        check_count(max(len(found), count // 5), limit)
    return found


def literal(value: str, like: str) -> str:
    quote = like[0] if like.startswith(("'", '"')) else ""
    if not quote and _BARE.fullmatch(value):
        return value
    if not value.isprintable() or "\\" in value or "${" in value or ("'" in value and re.search(r'["$`]', value)):
        raise FileError("readers of .env files differ on how to quote the new value")
    needs_single = re.search(r'["$`]', value) or (quote == "'" and "'" not in value)
    return f"'{value}'" if needs_single else f'"{value}"'
