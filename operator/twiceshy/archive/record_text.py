"""Write a value of a record as text, or as Markdown that keeps its lists."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from twiceshy.api.write_up import MAX_LENGTH
from twiceshy.archive.headings import plain_label
from twiceshy.archive.problems import UnreadableError
from twiceshy.archive.steps import ITEM
from twiceshy.masking import mask_lines

TOO_LONG = f"its text is longer than {MAX_LENGTH:,} characters, the limit for one write-up; split it"
CODE_KEYS = ("command", "commands", "cmd", "run", "script", "shell", "exec")
_MARKER = re.compile(r"^(?:-|\d+[.)]) +")
# The keys that say what a step is, the better one first.
_LEAD_KEYS = ("title", "name", "step", "action", "task", "do", "instruction", "text", "description", "summary")


def _pieces(value: Any) -> Iterator[str]:
    if isinstance(value, Mapping):
        for place, (key, inner) in enumerate(value.items()):
            yield f"{'; ' if place else ''}{key}: "
            yield from _pieces(inner)
    elif isinstance(value, list):
        for place, inner in enumerate(value):
            yield "\n" if place else ""
            yield from _pieces(inner)
    else:
        yield "" if value is None else str(value)


def as_text(value: Any) -> str:
    # Bounded as it goes, because YAML aliases can make a small file stand for a huge value.
    pieces, length = [], 0
    for piece in _pieces(value):
        pieces.append(piece)
        if (length := length + max(len(piece), 1)) > MAX_LENGTH:
            raise UnreadableError(TOO_LONG)
    return re.sub(r"\r\n?", "\n", "".join(pieces)).strip()


def as_markdown(key: str, value: Any, *, numbered: bool = False) -> str:
    """The value of this key."""
    text = as_text(value)
    if not text or not isinstance(value, list | Mapping):
        return text
    if isinstance(value, Mapping):
        return "\n\n".join(filter(None, (_field(str(name), inner, numbered) for name, inner in value.items())))
    # Each cell of a CSV file comes as a list of one.
    if len(value) == 1 and not isinstance(value[0], list | Mapping):
        return text
    items: list[str] = []
    for inner in filter(as_text, value):
        if isinstance(inner, list) and items:
            items[-1] += "\n" + _listed([_item(each) for each in inner if as_text(each)], numbered=False)
        elif isinstance(inner, str):
            # Masking knows a secret by the key on its line, and an item has a line of its own.
            items.append(_item(mask_lines(f"{key}: {inner}").removeprefix(f"{key}: ")))
        else:
            items.append(_item(inner))
    return _listed(items, numbered=numbered)


def labelled(label: str, markdown: str) -> str:
    """A list or a block of code would be none on the label's line."""
    is_a_block = ITEM.match(markdown) or markdown.startswith(("```", "~~~"))
    return f"{label}:\n\n{markdown}" if is_a_block else f"{label}: {markdown}"


def lead_key(step: Mapping[Any, Any]) -> Any:
    """The key whose value says what the step is, or None."""
    keys = {plain_label(str(key)): key for key, value in step.items() if isinstance(value, str)}
    return next((keys[name] for name in _LEAD_KEYS if name in keys and re.search(r"[^\W\d]", step[keys[name]])), None)


def _listed(items: list[str], *, numbered: bool) -> str:
    lines = []
    for number, item in enumerate(items, 1):
        marker = f"{number}. " if numbered else "- "
        first, *rest = item.split("\n")
        lines += [marker + first, *(line and " " * len(marker) + line for line in rest)]
    return "\n".join(lines)


def _item(value: Any) -> str:
    if not isinstance(value, Mapping):
        # Its own number or bullet would open a second list.
        return as_markdown("", value) if isinstance(value, list) else _MARKER.sub("", as_text(value))
    # Masking knows the secret in `name: PASSWORD` and `value: ...` by both keys.
    lead = None if "value" in value else lead_key(value)
    rest = (
        _field(str(key), inner, numbered=False)
        for key, inner in value.items()
        if key != lead and not (plain_label(str(key)) == "step" and as_text(inner).isdecimal())
    )
    return "\n".join(filter(None, [as_text(value[lead]) if lead else "", *rest])).strip() or as_text(value)


def _field(key: str, value: Any, numbered: bool) -> str:
    if not (text := as_text(value)):
        return ""
    if plain_label(key) in CODE_KEYS:
        # Outside code, Markdown would take the stars and backslashes out of it.
        fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", text)))
        return f"{fence}\n{text}\n{fence}"
    inner = _item(value) if isinstance(value, Mapping) else as_markdown(key, value, numbered=numbered)
    # Without a gap, the next key would be part of the last item.
    return labelled(key, inner) + "\n" * bool(ITEM.match(inner))
