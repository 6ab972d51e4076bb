"""Java's `.properties`, as `java.util.Properties` reads them, with Spring's `#---` between documents."""

import re

from twiceshy.state.files.field import Field, check_count

_BREAK = r"(?:\r\n|[\r\n])"
_GAP = rf"(?:[ \t\f]|\\{_BREAK})*+"
_ESCAPE = rf"\\(?:{_BREAK}[ \t\f]*+|.|\Z)"
_ENTRY = re.compile(
    rf"[ \t\f\r\n]*+(?:(?P<comment>[#!][^\r\n]*+)"
    rf"|(?P<key>(?:[^\\=: \t\f\r\n]++|{_ESCAPE})*+){_GAP}[=:]?{_GAP}(?P<value>(?:[^\\\r\n]++|{_ESCAPE})*+))",
    re.DOTALL,
)
_NAMED = {"t": "\t", "n": "\n", "r": "\r", "f": "\f"}
_LONGEST_READ = 4096


def _unescaped(written: str) -> str:
    def character(escape: re.Match[str]) -> str:
        code = escape[0][1:]
        return "" if code[:1] in "\r\n" else chr(int(code[1:], 16)) if len(code) == 5 else _NAMED.get(code, code)

    if len(written) > _LONGEST_READ:
        return written
    units = re.sub(rf"\\u[0-9a-fA-F]{{4}}|{_ESCAPE}", character, written, flags=re.DOTALL)
    return units.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def fields(text: str, limit: int) -> list[Field]:
    found: list[Field] = []
    document = 0
    for count, entry in enumerate(_ENTRY.finditer(text)):
        if entry["comment"]:
            document += entry["comment"][1:].rstrip() == "---"
        elif entry["key"]:
            found.append(
                Field(_unescaped(entry["key"]), _unescaped(entry["value"]), slice(*entry.span("value")), document)
            )
        check_count(max(len(found), count // 5), limit)
    return found


def literal(value: str, _like: str) -> str:
    """In ASCII, since readers differ on the file's encoding."""

    def escaped(found: re.Match[str]) -> str:
        if found[0] in " =:\\":
            return f"\\{found[0]}"
        return "".join(f"\\u{unit}" for unit in found[0].encode("utf-16-be").hex(" ", 2).split())

    return re.sub(r"\A[ =:]|\\|[^ -~]", escaped, value)
