"""Tell a file's format by its name and its text, and ask that format where the secrets are.

This is stricter than masking. A format that is not understood could have a password anywhere.
"""

import re
import textwrap
from collections.abc import Callable, Iterable

from twiceshy.masking.positions import holds_logins
from twiceshy.masking.values import Span, is_quantity
from twiceshy.state.files import directives, elements, literals, pairs
from twiceshy.state.files.byte_order_mark import MARK, split_mark
from twiceshy.state.files.editing import fields_in, format_named_by

_Reader = Callable[[str, str], Iterable[Span] | None]

_AFTER_THE_ENDING = re.compile(r"\.(?:template|tmpl|tpl|j2|dist|sample|example|default|in)$")
_SCRIPT = re.compile(r"\.(?:sh|bash|zsh|ps1|bat|cmd|sql|cql|psql|ldif|pl|groovy|exp|pem|key)$")
_CODE = re.compile(r"\.(?:php|hcl|tf|tfvars|nomad|alloy|river|vcl|py|rb|lua|[cm]?js|exs?)$")
_PAIRS = re.compile(r"\.(?:ini|toml|cnf|hocon)$")
_ANY_FILE = re.compile(r"\.(?:conf|cfg|config|acl|txt|xml|csv|cf|rc|secrets)$")
_LOOKS_LIKE_CODE = re.compile(
    r"\A\s*+<\?php|LoginModule|^[ \t]*+(?:input|filter|output)[ \t]*+\{[^=]{0,400}+=>"
    r"|\A(?:\s*+%[^\n]*+)*+\s*+\[(?:\s*+%[^\n]*+)*+\s*+\{\s*+[a-z]\w*+\s*+,",
    re.MULTILINE,
)
_LOOKS_LIKE_A_SCRIPT = re.compile(r"\A\s*+#!|^[ \t]*+(?:echo|exec|set -[a-z]|fi$|done$|cat <<)\b", re.MULTILINE)
# A field of a JSON or YAML file that holds another file.
_HOLDS_A_SCRIPT = re.compile(r"(?:script|sql|command|cmd|args|run)s?(?:\.\d++)?$", re.IGNORECASE)
_BLOCK = re.compile(
    r"""^(?P<indent>[ \t]*+)["']?(?P<name>[\w.-]++)["']?:[ \t]++"""
    r"(?P<block>[|>][+\d-]{0,2}+[ \t]*+(?P<lines>(?:\n(?:(?P=indent)[ \t][^\n]*+|[ \t]*+(?=\n)))++))",
    re.MULTILINE,
)
_LOGIN_IN_A_URL = re.compile(r"://[^\s:/@]{0,256}+:(\$[a-z][A-Za-z]{0,40}+)@")


def _plain(text: str) -> str:
    """With one kind of line end and of space. Every character keeps its place."""
    return text.replace("\r\n", " \n").replace("\r", "\n").replace(MARK, " ").replace("\xa0", " ")


def _is_one_line(text: str) -> bool:
    return "\n" not in text.strip()


def _reader_of(name: str, text: str) -> _Reader | None:
    if holds_logins(name, text) or _SCRIPT.search(name) or "\0" in text:
        return None
    start = text.lstrip()[:2]
    if format_named_by(name) or (start.startswith("{") and fields_in(name, text)):
        return _with_fields
    if _CODE.search(name) or _LOOKS_LIKE_CODE.search(text):
        return literals.hidden_in
    if _PAIRS.search(name):
        return pairs.hidden_in
    if _is_one_line(text) and not _ANY_FILE.search(name) and not directives.is_named(name):
        return pairs.hidden_in_value
    if _LOOKS_LIKE_A_SCRIPT.search(text):
        return None
    if directives.is_named(name) or directives.is_recognised(text):
        return directives.hidden_in
    if start.startswith("<") and elements.is_recognised(text):
        return elements.hidden_in
    return pairs.hidden_in if pairs.is_recognised(text) and not name.endswith((".txt", ".csv", ".secrets")) else None


def _with_fields(name: str, text: str) -> list[Span]:
    """Also line by line, so that a file which an edit has broken keeps its secrets, and keeps the same seals."""
    fields = fields_in(name, text)
    # A field that only looks random is sealed all the same, but does not keep its file out of Git.
    found = list(pairs.hidden_in(name, text, also_random=not fields))
    for block in _BLOCK.finditer(text):
        if _holds_a_file_with_one(block["name"], textwrap.dedent(block["lines"])):
            found.append((block.start("block"), block.start("block") + len(block["block"].rstrip())))
    for each in fields:
        written = text[each.span]
        if pairs.is_secret(name, each.path.split("."), each.value) or _holds_a_file_with_one(each.path, each.value):
            at = written.find(each.value)
            start, end = (at, at + len(each.value)) if at >= 0 else (0, len(written.rstrip()))
            found.append((each.span.start + start, each.span.start + end))
    return found


def _holds_a_file_with_one(path: str, value: str) -> bool:
    name, text = path.lower(), _plain(value)
    is_named = any(each.search(name) for each in (_SCRIPT, _CODE, _ANY_FILE)) and not name.endswith(".key")
    if _is_one_line(text) or not (is_named or holds_logins(name, text) or _HOLDS_A_SCRIPT.search(name)):
        return False
    reader = _reader_of(name, text)
    found = reader(name, text) if reader and reader is not _with_fields else None
    return found is None or any(found)


def hidden_in(name: str, text: str) -> list[Span] | None:
    """Where a ConfigMap's value has secrets that masking may not find. None if its format is not understood."""
    name, body = _AFTER_THE_ENDING.sub("", name.lower()), _plain(split_mark(text)[1])
    if not body.strip() or (is_quantity(body.strip()) and not holds_logins(name, body)):
        return []
    reader = _reader_of(name, body)
    if (found := reader(name, body) if reader else None) is None:
        return None
    spans, shift = [*found, *(each.span(1) for each in _LOGIN_IN_A_URL.finditer(body))], len(text) - len(body)
    return [(start + shift, end + shift) for start, end in spans]
