"""Rank write-ups by meaning and by words, on a scale that one threshold can cut whatever the archive's size."""

import itertools
import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import bm25s
import numpy

from twiceshy.api.write_up import Hits, Match, QuotingWriteUp, WeakHit, WriteUp
from twiceshy.archive.error_quotes import ErrorLine
from twiceshy.archive.passages import bodies, plain_blocks, title_passage, whole_paragraphs
from twiceshy.archive.terms import terms

_WORDS_WEIGHT = 0.55
_TITLE_WEIGHT = 0.05
_TITLE_REPEATS = 3
# Hindsight returns no passage that is less close than 0.3.
_NOT_RECALLED = 0.25
# For people only: the weight of the share of the query that is in the title.
_NAMED_WEIGHT = 0.25
# A weak hit reaches this share of the threshold.
_WEAK_SHARE = 0.75
_MOST_WEAK = 3
# Only this many write-ups are read for each error line.
_READ_FOR_A_QUOTE = 16
_QUOTE_SCORE = 1.0


@dataclass(frozen=True)
class Recalled:
    """One passage, and its closeness in meaning to the query."""

    document: str
    text: str
    closeness: float


@dataclass(frozen=True)
class Entry:
    id: str
    documents: list[str]
    namespace: str | None
    title_terms: list[str]
    title_passage: str
    # Parsed only for a match.
    json: str

    @classmethod
    def of(cls, write_up: WriteUp, documents: list[str]) -> Self:
        return cls(
            write_up.id,
            documents,
            write_up.namespace,
            terms(write_up.title),
            title_passage(write_up),
            json.dumps(write_up.to_json()),
        )

    @property
    def write_up(self) -> WriteUp:
        return WriteUp.model_validate_json(self.json)

    def is_seen_from(self, namespace: str | None) -> bool:
        return not namespace or self.namespace in (None, namespace)


@dataclass(frozen=True)
class _Candidate:
    entry: Entry
    closest: Recalled | None
    score: float
    # These two help a person to find it, but make no match: a title alone is too little to act on.
    named: float
    closer_by_title: float

    @property
    def meaning(self) -> float:
        return (self.closest.closeness if self.closest else _NOT_RECALLED) + self.closer_by_title

    @property
    def likeness(self) -> float:
        return self.score + self.named + self.closer_by_title


class Index:
    def __init__(self, entries: list[Entry], words: bm25s.BM25) -> None:
        self._entries, self._words = entries, words
        self._places = {document: place for place, entry in enumerate(entries) for document in entry.documents}

    @classmethod
    def build(cls, entries: list[Entry]) -> Self:
        """Needs at least one entry."""
        write_ups = (entry.write_up for entry in entries)
        corpus = [terms(each.title) * _TITLE_REPEATS + terms(" ".join(bodies(each))) or [""] for each in write_ups]
        words = bm25s.BM25(k1=2, b=0.9)
        words.index(corpus, show_progress=False)
        return cls(entries, words)

    def save(self, folder: Path) -> None:
        self._words.save(folder, show_progress=False)
        (folder / "entries.json").write_text(json.dumps([vars(entry) for entry in self._entries]))

    @classmethod
    def load(cls, folder: Path) -> Self:
        entries = [Entry(**entry) for entry in json.loads((folder / "entries.json").read_text())]
        return cls(entries, bm25s.BM25.load(folder, show_progress=False))

    def search(
        self, query: str, recalled: list[Recalled], *, namespace: str | None, threshold: float, limit: int
    ) -> list[Match]:
        """With no namespace, among all entries."""
        wanted = set(terms(query))
        found = self._candidates(wanted, recalled, namespace, threshold)
        return [self._match(each, wanted) for each in found[:limit] if each.score >= threshold]

    def hits(
        self, query: str, recalled: list[Recalled], *, namespace: str | None, threshold: float, limit: int
    ) -> Hits:
        """The same matches, in an order that minds the title more. Then weak hits, if there is room."""
        wanted, floor = set(terms(query)), threshold * _WEAK_SHARE
        found = self._candidates(wanted, recalled, namespace, floor)
        strong = sorted((it for it in found if it.score >= threshold), key=lambda it: -it.score - it.named)[:limit]
        weak = sorted((it for it in found if it.score < threshold), key=lambda it: -it.likeness)
        # A true paraphrase shares no word, so the closest in meaning gets a place whatever its keywords.
        if weak[1:]:
            weak.insert(1, weak.pop(max(range(1, len(weak)), key=lambda place: weak[place].meaning)))
        shown = [self._match(each, wanted) for each in weak[: min(_MOST_WEAK, limit - len(strong))]]
        return Hits(
            matches=[self._match(each, wanted) for each in strong],
            weak=[WeakHit(write_up=each.write_up, passage=each.passage) for each in shown],
        )

    def _candidates(
        self, wanted: set[str], recalled: list[Recalled], namespace: str | None, floor: float
    ) -> list[_Candidate]:
        """Those whose likeness reaches the floor, the highest score first."""
        closest: dict[int, Recalled] = {}
        titles: dict[int, Recalled] = {}
        for each in sorted(recalled, key=lambda each: each.closeness):
            if (place := self._places.get(each.document)) is not None:
                (titles if each.text == self._entries[place].title_passage else closest)[place] = each
        found = []
        for place, (entry, words) in enumerate(zip(self._entries, self._share_of(wanted).tolist(), strict=True)):
            closeness = closest[place].closeness if place in closest else _NOT_RECALLED
            score, named = closeness + _WORDS_WEIGHT * words, 0.0
            if not wanted.isdisjoint(entry.title_terms):
                score += _TITLE_WEIGHT * self._covered(set(entry.title_terms), wanted)
                named = _NAMED_WEIGHT * self._covered(wanted, set(entry.title_terms))
            closer = max(0, titles[place].closeness - closeness) if place in titles else 0
            candidate = _Candidate(entry, closest.get(place), score, named, closer)
            if candidate.likeness >= floor and entry.is_seen_from(namespace):
                found.append(candidate)
        return sorted(found, key=lambda each: (-each.score, each.entry.id))

    def quoting(self, patterns: list[str], *, namespace: str | None) -> list[Match]:
        """The write-ups that quote one of these error lines, in the order of the lines."""
        found: dict[str, Match] = {}
        for line in map(ErrorLine, patterns):
            entries = self._holding_most(set(terms(" ".join(line.own_words))), namespace)
            write_ups = [QuotingWriteUp.model_validate_json(entry.json) for entry in entries]
            for write_up, passage in line.quoted_in(write_ups):
                prose = "\n".join(plain_blocks(write_up.text))
                match = Match(write_up=write_up, score=_QUOTE_SCORE, passage=passage, prose=prose)
                found.setdefault(write_up.key, match)
        return list(found.values())

    def _holding_most(self, wanted: set[str], namespace: str | None) -> list[Entry]:
        """BM25 alone would pass over a long runbook that has each word once, so it only settles near ties."""
        scores = self._share_of(wanted)
        for term in wanted & self._words.vocab_dict.keys():
            scores += self._rarity(term) * (self._words.get_scores([term]) > 0)
        best = numpy.argsort(-scores, kind="stable")[: numpy.count_nonzero(scores)]
        seen = (entry for place in best if (entry := self._entries[place]).is_seen_from(namespace))
        return list(itertools.islice(seen, _READ_FOR_A_QUOTE))

    def _match(self, found: _Candidate, wanted: set[str]) -> Match:
        write_up, closest = found.entry.write_up, found.closest
        if closest:
            passage = closest.text.removeprefix(write_up.title).strip()
        else:
            passage = max(bodies(write_up), key=lambda body: self._covered(wanted, set(terms(body))))
        if write_up.is_runbook:
            # A passage can end within a command, or hold one step without the others.
            near = wanted | set(terms(passage))
            paragraphs = whole_paragraphs(write_up.text)
            passage = max(paragraphs, key=lambda each: self._covered(near, set(terms(each))), default="")
        prose = "\n".join(plain_blocks(write_up.text))
        return Match(write_up=write_up, score=found.score, passage=passage or write_up.title, prose=prose)

    def _share_of(self, wanted: set[str]) -> numpy.typing.NDArray[numpy.float64]:
        """BM25 over the most it could be, so that words which the archive lacks count against every entry."""
        known = sorted(term for term in wanted if term in self._words.vocab_dict)
        if not known:
            return numpy.zeros(len(self._entries))
        return numpy.array(self._words.get_scores(known), dtype=numpy.float64) / sum(map(self._rarity, wanted))

    def _covered(self, wanted: set[str], present: set[str]) -> float:
        return sum(map(self._rarity, wanted & present)) / sum(map(self._rarity, wanted)) if wanted else 0

    def _rarity(self, term: str) -> float:
        """BM25's inverse document frequency."""
        column, starts = self._words.vocab_dict.get(term), self._words.scores["indptr"]
        holders = 0 if column is None else int(starts[column + 1] - starts[column])
        return math.log(1 + (len(self._entries) - holders + 0.5) / (holders + 0.5))
