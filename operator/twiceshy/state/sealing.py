"""Replace the secrets in a text by their digests. The text can be stored, and made whole while they still exist."""

import contextlib
import itertools
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from twiceshy.api.base import Json, digest
from twiceshy.masking import MASK, is_secret_by_name, mask, secret_spans
from twiceshy.masking.doubts import doubtful_spans, holds_a_random_string
from twiceshy.masking.values import Span
from twiceshy.state.files.editing import fields_in
from twiceshy.state.files.formats import hidden_in
from twiceshy.state.templates import is_a_stamp_variable, names_a_checksum

SEAL = re.compile(r"__sealed_[0-9a-f]{16}__")
_LONGEST_IN_A_TEMPLATE = 4096
# A file with more secrets is sealed whole, since each seal takes room.
_MOST_IN_A_FILE = 512
_HEX = re.compile(r"[0-9a-f]{8}", re.IGNORECASE)
# The values of these hold whatever their author likes. Other fields hold names, references and amounts.
_FREE_MAPS = ("annotations", "options", "volumeAttributes")
# Variables, and the headers and parameters of an HTTPRoute.
_NAMED_VALUES = ("env", "set", "add", "headers", "queryParams")
_REFERENCES = ("name", "key", "mountPath", "subPath", "secretName")


class LostSecretError(Exception):
    """No live object holds the secret that a digest stands for."""


def is_a_checksum(name: str, value: str) -> bool:
    """A chart makes it, with no salt, from a file or a Secret that may hold a password."""
    return names_a_checksum(name) and bool(_HEX.search(value))


def _without_lost_checksums(section: str, child: Any, secrets: Mapping[str, str]) -> Any:
    """They only roll the pods, so a template does the same without them."""

    def is_lost(value: str) -> bool:
        return bool(SEAL.fullmatch(value)) and value not in secrets

    if section in ("annotations", "labels") and isinstance(child, dict):
        return {key: value for key, value in child.items() if not (names_a_checksum(key) and is_lost(value))}
    if section == "env" and isinstance(child, list):
        return [each for each in child if not (is_a_stamp_variable(each["name"]) and is_lost(each.get("value", "")))]
    return child


def unsealed(node: Any, secrets: Mapping[str, str]) -> Any:
    """Of a text, or of each text in a piece of JSON. Raises LostSecretError."""
    if isinstance(node, dict):
        kept = ((key, _without_lost_checksums(key, child, secrets)) for key, child in node.items())
        return {key: unsealed(child, secrets) for key, child in kept if child or child == node[key]}
    if isinstance(node, list):
        return [unsealed(child, secrets) for child in node]
    try:
        return SEAL.sub(lambda seal: secrets[seal[0]], node) if isinstance(node, str) else node
    except KeyError:
        raise LostSecretError from None


def shown(sealed: str) -> str:
    return SEAL.sub(MASK, sealed)


def could_be(sealed: str, text: str) -> bool:
    """Whether the two agree in all that is not sealed."""
    first, *rest = SEAL.split(sealed)
    at = len(first)
    for piece in rest[:-1]:
        if (at := text.find(piece, at)) < 0:
            return False
        at += len(piece)
    return text.startswith(first) and text.endswith(rest[-1], at) if rest else text == first


def _joined(spans: Iterable[Span]) -> list[Span]:
    joined: list[Span] = []
    for start, end in sorted(each for each in spans if each[0] < each[1]):
        if joined and start <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    return joined


def _replaced(text: str, spans: list[Span], replacements: Iterable[str]) -> str:
    ends = [0, *itertools.chain.from_iterable(spans), len(text)]
    kept = [text[start:end] for start, end in zip(ends[::2], ends[1::2], strict=True)]
    return "".join(itertools.chain.from_iterable(zip(kept, itertools.chain(replacements, [""]), strict=False)))


class Sealer:
    def __init__(self, salt: str, known: Iterable[str]) -> None:
        """`known` are secrets to seal also where nothing marks them."""
        self._salt, self._known = salt, list(known)
        # What it has sealed, by its seal.
        self.secrets: dict[str, str] = {}
        # What it has sealed as a part of something longer. An earlier release may have sealed that alone.
        self.parts: set[str] = set()

    def whole(self, secret: str) -> str:
        seal = f"__sealed_{digest([self._salt, secret], 16)}__"
        self.secrets[seal] = secret
        return seal

    def value(self, key: str, text: str, also: Iterable[Span] = ()) -> str:
        """Of a ConfigMap. `also` are places to seal in any case."""
        by_pattern = self._spans(key, text, _random_strings(key, text))
        self.parts.update(text[start:end] for start, end in by_pattern)
        by_format = hidden_in(key, text)
        spans = [(0, len(text))] if by_format is None else _joined([*by_pattern, *by_format, *also])
        return self._sealed(text, spans if len(spans) <= _MOST_IN_A_FILE else [(0, len(text))])

    def template(self, node: Any, path: tuple[str, ...] = ()) -> Any:
        """All that a diff of the template would hide. It serves the spec of another object as well."""
        if isinstance(node, list):
            return [self.template(each, path) for each in node]
        if not isinstance(node, dict):
            may_hold_one = isinstance(node, str) and path[-1] not in _REFERENCES and "labels" not in path
            return self._sealed(node, _joined(secret_spans(node))) if may_hold_one else node
        parent = "".join(path[-1:])
        own: Json = self._command_line(node)
        if parent in _FREE_MAPS:
            own = {key: self.free_text(key, text) for key, text in node.items()}
        elif parent == "labels":
            own = {key: self.whole(text) for key, text in node.items() if is_a_checksum(key, text)}
        elif parent == "httpHeaders" and node.get("value"):
            own = {"value": self.whole(node["value"])}
        elif parent in _NAMED_VALUES and node.get("value") and "name" in node:
            own = {"value": self.free_text(node["name"], node["value"])}
        return {key: own[key] if key in own else self.template(child, (*path, key)) for key, child in node.items()}

    def _command_line(self, holder: Json) -> Json:
        """As one line, because the program or a flag tells which of the words is a password."""
        parts = [key for key in ("command", "args") if isinstance(holder.get(key), list)]
        words = [word for key in parts for word in holder[key]]
        spans, start, sealed = self._doubtful("args", " ".join(words)), 0, []
        for word in words:
            inside = _joined((max(first - start, 0), min(last - start, len(word))) for first, last in spans)
            sealed.append(self._sealed(word, inside))
            start += len(word) + 1
        rest = iter(sealed)
        return {key: list(itertools.islice(rest, len(holder[key]))) for key in parts}

    def free_text(self, name: str, text: str) -> str:
        """Of a variable or an annotation."""
        return self._sealed(text, self._doubtful(name, text))

    def _doubtful(self, name: str, text: str) -> list[Span]:
        if len(text) > _LONGEST_IN_A_TEMPLATE or is_a_checksum(name, text):
            return [(0, len(text))]
        spans = self._spans(name, text, ())
        blanked = _replaced(text, spans, ("*" * (end - start) for start, end in spans))
        return _joined([*spans, *doubtful_spans(name, blanked)])

    def _spans(self, name: str, text: str, others: Iterable[Span]) -> list[Span]:
        if text and is_secret_by_name(name, text):
            return [(0, len(text))]
        known = (found.span() for each in self._known if each in text for found in re.finditer(re.escape(each), text))
        # Text that only looks like a seal must come back as it was, too.
        found = [*secret_spans(text), *known, *others, *(each.span() for each in SEAL.finditer(text))]
        self.parts.update(text[start:end] for start, end in found[:_MOST_IN_A_FILE])
        spans = _joined(found)
        masked = _replaced(text, spans, itertools.repeat(MASK, len(spans)))
        return spans if not spans or mask(masked) == masked else [(0, len(text))]

    def _sealed(self, text: str, spans: list[Span]) -> str:
        return _replaced(text, spans, [self.whole(text[start:end]) for start, end in spans])


def _random_strings(key: str, text: str) -> Iterator[Span]:
    """Values that look generated, under a name that does not explain it."""
    if not (fields := fields_in(key, text)) and "\n" not in text.strip() and holds_a_random_string(key, text):
        yield 0, len(text)
    for each in fields:
        name = each.path.rpartition(".")[2]
        if each.value and (is_secret_by_name(name, each.value) or holds_a_random_string(name, each.value)):
            start, end = each.span.start, each.span.stop
            # Without its quotes where that can be done, so that the file still reads as what it is.
            with contextlib.suppress(ValueError):
                start = text.index(each.value, start, end)
                end = start + len(each.value)
            yield start, end
