"""Find where write-ups quote an error line word for word."""

import itertools
import re
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence

from twiceshy.api.write_up import WriteUp
from twiceshy.archive.passages import plain_blocks
from twiceshy.archive.terms import terms

# Runtimes and libraries say these words of any fault. A small archive cannot show that they are common.
_STOCK = frozenset(
    terms(
        "error err exception fatal panic warn warning info failed failure unable cannot could unexpected unknown"
        " invalid unhandled uncaught caused occurred caught connect connection refused reset closed lost peer remote"
        " dial tcp udp http https rpc grpc code desc status request response client server service host address port"
        " socket network upstream timeout timed deadline exceeded context canceled cancelled waiting awaiting headers"
        " read write open get post call send process handle start stop exit retry attempt internal unavailable bad"
        " gateway found file directory permission access denied unauthorized forbidden operation permitted broken pipe"
        " eof end input null nil none pointer dereference undefined property object attribute type value index range"
        " memory space left device many max limit reached traceback recent last stack trace thread main runtime"
        " ms seconds bytes id name message msg reason route unreachable lookup resource temporarily please try later"
        " pod container node known establish new url errno went wrong something"
    )
)
_PREFIX = re.compile(
    r"(?:<\w+>|[\W\d]|(?i:trace|debug|info|warn|warning|error|fatal|critical|severe)\b|[A-Z](?=<)"
    r"|(?<=\[)[\w.<>:/-]+\]|[\w$/-]+(?:\.[\w$]+)++(?<!Exception)(?<!Error))*+"
)
_VARIES = re.compile(
    r"<[\w -]{1,30}>|\{\w{0,30}\}|%[sdvq]\b|\b(?!(?:msg|message|err|error|reason|code)=)\w{1,40}=[^\s\"']+"
    r"|\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b|\b0x[\da-f]+|\b(?=[a-f]*\d)[\da-f]{7,}\b"
    r"|(?<![^\W_])(?=[^\W_]{5})[^\W\d_]*+\d++[^\W\d_]++\d[^\W_]*|\d+",
    re.IGNORECASE,
)
_PACKAGE = re.compile(r"(?<![\w.])(?:[a-z]\w*\.)+(?=[A-Z])")
_WORD = re.compile(r"[^\W\d_]+")
_CLAUSE_END = re.compile(r"[:;,()\[\]\"=|…]|\. | - ")
_SHORTEST = 3
# A whole clause needs fewer words of its own than a part of one, which prose can repeat by chance.
_OWN_IN_CLAUSES = 2
_OWN_ANYWHERE = 4
# A write-up may have this many words, such as a workload's name, where the line has a placeholder.
_LONGEST_VALUE = 4
_MOST_HOLDERS = 5
_HALF_PASSAGE = 300


def _words(text: str) -> list[str]:
    return _WORD.findall(_VARIES.sub(" ", _PACKAGE.sub("", text)).lower())


class ErrorLine:
    def __init__(self, pattern: str) -> None:
        self._words: list[str] = []
        self._clauses: list[int] = []
        self._after_a_value: set[int] = set()
        message = _PACKAGE.sub("", _PREFIX.sub("", pattern, count=1))
        for number, clause in enumerate(_CLAUSE_END.split(_VARIES.sub("\0", message))):
            for place, part in enumerate(clause.split("\0")):
                if place:
                    self._after_a_value.add(len(self._words))
                self._words += _words(part)
            self._clauses += [number] * (len(self._words) - len(self._clauses))
        self._own = {place: word for place, word in enumerate(self._words) if set(terms(word)) - _STOCK}

    @property
    def own_words(self) -> list[str]:
        """Those that could tell this error from another."""
        return list(self._own.values())

    def quoted_in(self, write_ups: Sequence[WriteUp]) -> list[tuple[WriteUp, str]]:
        """Those that hold a distinctive stretch, each with its passage. The fullest quote comes first."""
        stretches = [set(self._stretches(each.text)) for each in write_ups]
        holders = Counter(place for each in stretches for place in set(itertools.chain(*each)))
        common = {place for place, count in holders.items() if count > _MOST_HOLDERS}
        found = []
        for write_up, held in zip(write_ups, stretches, strict=True):
            if any(self._worth(stretch, common) for stretch in held):
                worth, passage = max(self._passages(write_up, common), key=lambda each: each[0], default=(0, ""))
                if worth:
                    found.append((worth, write_up, passage))
        return [(write_up, passage) for _, write_up, passage in sorted(found, key=lambda each: -each[0])]

    def _passages(self, write_up: WriteUp, common: set[int]) -> Iterator[tuple[int, str]]:
        for block in plain_blocks(write_up.text):
            # The passages overlap, so that a cut does not hide a quote.
            halves = textwrap.wrap(block, _HALF_PASSAGE, break_on_hyphens=False)
            for passage in list(map(" ".join, itertools.pairwise(halves))) or halves:
                yield from ((self._worth(stretch, common), passage) for stretch in self._stretches(passage))

    def _stretches(self, text: str) -> Iterator[range]:
        """The runs of the line's words that the text has too, as places in the line."""
        theirs, starts = _words(text), dict[str, list[int]]()
        for place, word in enumerate(self._words):
            starts.setdefault(word, []).append(place)
        for first, word in enumerate(theirs):
            for start in starts.get(word, ()):
                end, at = start + 1, first + 1
                while end < len(self._words):
                    ahead = theirs[at : at + 1 + _LONGEST_VALUE * (end in self._after_a_value)]
                    if self._words[end] not in ahead:
                        break
                    end, at = end + 1, at + 1 + ahead.index(self._words[end])
                if end - start >= _SHORTEST:
                    yield range(start, end)

    def _worth(self, stretch: range, common: set[int]) -> int:
        """How many words of its own the stretch has, or 0 if it is not distinctive."""
        cut = {self._clauses[place] for place in (stretch.start - 1, stretch.stop) if 0 <= place < len(self._words)}
        whole = [place for place in stretch if self._clauses[place] not in cut]
        own, own_in_clauses = (
            len({self._own[place] for place in places if place in self._own and place not in common})
            for places in (stretch, whole)
        )
        return own if own >= _OWN_ANYWHERE or (own_in_clauses >= _OWN_IN_CLAUSES and len(whole) >= _SHORTEST) else 0
