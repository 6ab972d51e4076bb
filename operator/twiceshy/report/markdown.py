"""A postmortem as Markdown, in which quoted text stays text."""

import re
from dataclasses import dataclass

from twiceshy.model.account import Account, Postmortem
from twiceshy.model.base import Json

# Whatever could be markup, a link, a mention or a formula, in CommonMark or in a forge.
_ACTIVE = re.compile(r"[\\`*\[\]<&~|@$#]|://|www\.|(?<![^\W_])_|_(?![^\W_])", re.IGNORECASE)
_OPENS_A_BLOCK = re.compile(r"[-+=>]|\d+[.)]$")


def literal(text: str) -> str:
    """A word that could do anything goes in a code span, which reads better than backslashes do."""

    def guarded(place: int, word: str) -> str:
        if not _ACTIVE.search(word) and (place or not _OPENS_A_BLOCK.match(word)):
            return word
        fence = "`" * (max(map(len, re.findall("`+", word)), default=0) + 1)
        return f"{fence} {word} {fence}" if "`" in word else f"`{word}`"

    return " ".join(guarded(place, word) for place, word in enumerate(text.split()))


@dataclass(frozen=True)
class Document:
    account: Account
    postmortem: Postmortem

    @property
    def is_draft(self) -> bool:
        return self.account.phase not in ("Resolved", "Escalated")

    @property
    def sections(self) -> dict[str, list[str]]:
        parts = self.postmortem.model_dump(exclude={"revision", "summary"})
        return {name.replace("_", " ").capitalize(): lines for name, lines in parts.items()}

    def to_json(self) -> Json:
        return {"incident": self.account.to_json(), "postmortem": self.postmortem.to_json()}

    def __str__(self) -> str:
        it = self.account
        facts = [f"Workload: {it.workload or 'none named'}", f"Opened: {it.opened_at:%Y-%m-%d %H:%M:%S} UTC"]
        facts += [f"Recovered: {it.recovered_at:%Y-%m-%d %H:%M:%S} UTC"] if it.recovered_at else []
        blocks = [f"# Postmortem: {it.namespace}/{it.name}"]
        blocks += ["**A draft: this Incident is still open.**"] if self.is_draft else []
        blocks += [literal(self.postmortem.summary), _listed(facts)]
        blocks += [f"## {title}\n\n{_listed(lines)}" for title, lines in self.sections.items()]
        return "\n\n".join(blocks) + "\n"


def _listed(lines: list[str]) -> str:
    return "\n".join(f"- {literal(each)}" for each in lines)
