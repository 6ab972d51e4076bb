"""Take a line of JSON or logfmt apart into named fields, without the envelopes that loggers put around them."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from pydantic_core import from_json

_PAIR = re.compile(r"""(?<!\S)([\w.@-]{1,64})=("(?:[^"\\]|\\.)*"|[^\s"]*)""")
_MAX_FIELDS = 200
_ENVELOPE = re.compile(
    r"^(?:(?:@?fields|record|attributes|jsonPayload|context|extra|metadata|properties|log_processed)\.)+", re.IGNORECASE
)


def _parsed(text: str) -> Any:
    try:
        # A long line has lost its end.
        return from_json(text, allow_partial="trailing-strings")
    except ValueError:
        return None


def _flat(node: Any, path: str) -> Iterator[tuple[str, str]]:
    if isinstance(node, dict):
        keys = list(node)
        # OpenTelemetry writes attributes as pairs, and gives each value its type.
        if keys in (["key", "value"], ["Key", "Value"]):
            yield from _flat(node[keys[1]], f"{path}.{node[keys[0]]}")
        elif keys in (["stringValue"], ["intValue"], ["Type", "Value"]):
            yield from _flat(node[keys[-1]], path)
        else:
            for key, child in node.items():
                yield from _flat(child, f"{path}.{key}" if path else key)
    elif isinstance(node, list):
        for child in node if path.lower() == "attributes" else node[:3]:
            yield from _flat(child, path)
    elif node is not None:
        yield _ENVELOPE.sub("", path), str(node)


def fields_of(line: str) -> list[tuple[str, str]]:
    if (start := line.find('{"', 0, 40)) >= 0 or (start := line.find('{ "', 0, 40)) >= 0:
        fields = list(islice(_flat(_parsed(line[start:]), ""), _MAX_FIELDS))
        # Text before the object is the message, unless the object has its own.
        return [*fields, ("text", line[:start].strip())] if fields else []
    pairs = list(_PAIR.finditer(line))
    is_logfmt = pairs[1:] and pairs[0].start() == 0 and sum(len(each[0]) + 1 for each in pairs) > 0.9 * len(line)
    return (
        [(each[1], each[2].strip('"').replace('\\"', '"').replace("\\n", "\n")) for each in pairs] if is_logfmt else []
    )


def unwrapped(line: str) -> list[str]:
    """The program's own lines, if Docker or a log shipper has wrapped them."""
    outer = _parsed(line) if line.startswith("{") and '"log"' in line else None
    if isinstance(outer, dict) and isinstance(outer.get("log"), str) and not {"level", "severity"} & outer.keys():
        return [each.rstrip() for each in outer["log"].rstrip().split("\n")]
    return [line]
