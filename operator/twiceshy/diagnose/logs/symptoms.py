"""What one line says is wrong, and what a signal measures. The words are in vocabulary.yaml."""

import functools
import re
from collections.abc import Iterable
from dataclasses import dataclass

from twiceshy.api.evidence import CauseKind
from twiceshy.diagnose.logs.features import marks_of
from twiceshy.diagnose.logs.vocabulary import Patterns, Rule, vocabulary

_LONGEST_READ = 1000
_IDENTIFIER = re.compile(
    r"\b(?:[a-z]\w*\.){1,12}(?:(?P<thrown>\w*(?:Exception|Error))\b|[A-Z]\w*)|\bthis\.\w+"
    r"|(?<=['\"])[a-z]+[A-Z]\w*(?=['\"])|\[[\w<>-]*thread[\w<>-]*\]"
)


def _spaced(text: str) -> str:
    """The names of exceptions and of alerts are sentences too. Those of loggers, threads and fields say nothing."""
    text = _IDENTIFIER.sub(lambda found: found["thrown"] or "", text)
    return re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z])", " ", text).lower()


@dataclass(frozen=True)
class Symptom:
    cause: CauseKind
    # True if something that the workload called has failed it.
    is_about_a_call: bool = False
    # True for a timeout that names nobody, which an overloaded workload has too.
    is_vague: bool = False
    # True if structure shows it, such as an errno or a host with a status, and not wording alone.
    is_certain: bool = False
    # True if the other side itself answered that it is down, or that it limits the workload.
    is_an_answer: bool = False


def _has(patterns: Patterns, text: str) -> bool:
    return any(each.search(text) for each in patterns)


def first_fit(rules: Iterable[Rule], line: str) -> tuple[Rule, bool] | None:
    """The rule, and whether one of its codes is in the line."""
    lower, spaced = line.lower(), _spaced(line)
    for rule in rules:
        has_a_code = _has(rule.codes, lower)
        if (has_a_code or _has(rule.words, spaced)) and not _has(rule.unless, spaced):
            return rule, has_a_code
    return None


@functools.lru_cache(4096)
def symptom_of(line: str) -> Symptom | None:
    known, line = vocabulary(), line[:_LONGEST_READ]
    rule, has_a_code = first_fit(known.symptoms, line) or (None, False)
    if not rule or not rule.cause:
        return None
    text, names_a_host = _spaced(line), rule.is_about_a_call and bool(marks_of(line).hosts)
    return Symptom(
        rule.cause,
        is_about_a_call=rule.is_about_a_call,
        is_vague=rule.is_vague and not names_a_host,
        is_certain=has_a_code or (names_a_host and bool(known.status_or_timeout.search(text))),
        is_an_answer=rule.is_about_a_call and bool(known.answer.search(text)),
    )


def _measure(name: str, metrics: list[str]) -> Rule | None:
    """A signal's metrics say more than its name does."""
    texts = (" ".join(metrics).lower(), re.sub(r"[ .-]", "_", name.lower()))
    return next((found[0] for text in texts if (found := first_fit(vocabulary().measures, text))), None)


def measured_by(name: str, metrics: list[str]) -> CauseKind | None:
    """What it means when such a signal is too high."""
    return rule.cause if (rule := _measure(name, metrics)) else None


def is_a_backlog(name: str, metrics: list[str]) -> bool:
    """Work that waits grows both under too much load and when its consumer has stopped."""
    return bool((rule := _measure(name, metrics)) and rule.is_a_backlog)
