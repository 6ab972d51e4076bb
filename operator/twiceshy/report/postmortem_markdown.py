"""A postmortem as Markdown, in which quoted text stays text."""

import re
from dataclasses import dataclass

from twiceshy.api.account import Account, Postmortem
from twiceshy.api.base import Json
from twiceshy.report.postmortem import NOTHING

_TITLES = {
    "impact": "Impact",
    "root_cause": "Root cause",
    "timeline": "Timeline",
    "successful_remediation": "What fixed it",
    "failed_actions": "What did not work",
    "corrections": "What people said",
    "lessons": "Lessons",
    "prevention": "What to do next",
    "evidence": "Evidence",
    "verification": "Proof",
}

# Whatever could be markup, a link, a mention or a formula, in CommonMark or in a forge.
_ACTIVE = re.compile(r"[\\`*\[\]<&~|@$#]|://|www\.|(?<![^\W_])_|_(?![^\W_])", re.IGNORECASE)
_LOG_LINE = re.compile(r'log \(x(\d+)\): "(.+?)["…]$')
_OPENS_A_BLOCK = re.compile(r"[-+=>]|\d+[.)]$")


def spans(text: str) -> tuple[str, str]:
    """The words, and the log line that they end with, if any."""
    found = _LOG_LINE.search(text)
    return (
        (f"{text[: found.start()]}Logged {found[1]} time{'s' * (found[1] != '1')}: ", found[2]) if found else (text, "")
    )


def _code(text: str) -> str:
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def literal(text: str) -> str:
    """A word that could do anything goes in a code span, which reads better than backslashes do."""
    words, line = spans(" ".join(text.split()))
    guarded = [
        _code(word) if _ACTIVE.search(word) or (not place and _OPENS_A_BLOCK.match(word)) else word
        for place, word in enumerate(words.split())
    ]
    return " ".join([*guarded, *([_code(line)] if line else [])])


@dataclass(frozen=True)
class Document:
    account: Account
    postmortem: Postmortem

    @property
    def is_draft(self) -> bool:
        return self.account.phase not in ("Resolved", "Escalated")

    @property
    def sections(self) -> dict[str, list[str]]:
        """Those that have something to say."""
        parts = self.postmortem.model_dump()
        return {
            title: parts[name] or [NOTHING]
            for name, title in _TITLES.items()
            if parts[name] not in ([], [NOTHING]) or name == "root_cause"
        }

    @property
    def facts(self) -> list[str]:
        it = self.account
        facts = [f"Workload: {it.workload or 'none named'}", f"Opened: {it.opened_at:%Y-%m-%d %H:%M:%S} UTC"]
        return facts + ([f"Recovered: {it.recovered_at:%Y-%m-%d %H:%M:%S} UTC"] if it.recovered_at else [])

    def to_json(self) -> Json:
        return {"incident": self.account.to_json(), "postmortem": self.postmortem.to_json()}

    def __str__(self) -> str:
        it = self.account
        blocks = [f"# Postmortem: {it.namespace}/{it.name}"]
        blocks += ["**A draft: this Incident is still open.**"] if self.is_draft else []
        blocks += [literal(self.postmortem.summary), _listed(self.facts)]
        blocks += [f"## {title}\n\n{_listed(lines)}" for title, lines in self.sections.items()]
        return "\n\n".join(blocks) + "\n"


def _listed(lines: list[str]) -> str:
    return "\n".join(f"- {literal(each)}" for each in lines)
