"""What is remembered, which decisions it changed, and the runbooks among it."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from aiohttp import web

from twiceshy.api.account import Account, Tried
from twiceshy.api.base import safe_text
from twiceshy.api.write_up import WriteUp
from twiceshy.archive.file_links import Targets
from twiceshy.clients.cluster.api import ApiError
from twiceshy.clients.memory import inventory
from twiceshy.clients.memory.index_cache import IndexCache
from twiceshy.clients.memory.inventory import Item
from twiceshy.oncall.error_lines import MissingError
from twiceshy.oncall.learned_runbooks import learned_runbooks
from twiceshy.oncall.past_incidents import History, read_history
from twiceshy.web.rendering import Links
from twiceshy.web.visit import Visit, visiting

routes = web.RouteTableDef()
_PER_PAGE = 50
_BY_MEANING = 10


@dataclass(frozen=True)
class Paged:
    items: list[Item]
    number: int
    last: int


def _paged(visit: Visit, items: list[Item]) -> Paged:
    asked, last = visit.query.get("page", "")[:9], max(1, math.ceil(len(items) / _PER_PAGE))
    number = min(max(int(asked), 1), last) if asked.isdecimal() else 1
    return Paged(items[(number - 1) * _PER_PAGE : number * _PER_PAGE], number, last)


def _lines_of(item: Item) -> list[str]:
    whole = item.write_up.text if item.write_up else item.document.text if item.document else ""
    return [*(item.record.sentences if item.record else whole.splitlines()), " ".join(item.row.values())]


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))


def _stands_for(found: WriteUp, item: Item) -> bool:
    """Two namespaces can each have a write-up with one id."""
    return item.write_up.key == found.key if item.write_up else item.is_called(found.id)


async def _searched(visit: Visit, items: list[Item]) -> tuple[list[Item], dict[str, str], set[str]]:
    """What matches in meaning, then whatever has all the words, then weak hits. With passages, and the weak ids."""
    if not (query := visit.query.get("q", "").strip()):
        return items, {}, set()
    await visit.workspace.library.refresh()
    hits = await visit.workspace.library.hits(query, visit.namespace, _BY_MEANING)
    passages = {item.document_id: it.passage for it in hits.matches for item in items if _stands_for(it.write_up, item)}
    wanted = _words(query)
    for item in (each for each in items if wanted and each.document_id not in passages):
        if wanted <= _words(" ".join(lines := _lines_of(item))):
            passages[item.document_id] = max(lines, key=lambda line: len(wanted & _words(line)))
    others = [each for each in items if each.document_id not in passages]
    weak = {item.document_id: it.passage for it in hits.weak for item in others if _stands_for(it.write_up, item)}
    by_id = {item.document_id: item for item in items}
    return [by_id[each] for each in passages | weak], passages | weak, set(weak)


def _one_for_each_incident(items: list[Item]) -> list[Item]:
    """Its lesson stands for it, if that is among them."""
    kept: dict[str, Item] = {}
    for item in items:
        known = kept.setdefault(key := item.record.incident_uid if item.record else item.document_id, item)
        if item.record and item.record.lesson and known.record and not known.record.lesson:
            kept[key] = item
    return list(kept.values())


class Influence:
    """The proposals that each record or write-up changed."""

    def __init__(self, history: History) -> None:
        self.history = history
        self._by_id: dict[str, list[tuple[Account, Tried]]] = defaultdict(list)
        for account in history.accounts:
            for tried in account.attempts:
                for id_ in tried.swayed_by:
                    self._by_id[id_].append((account, tried))

    def of(self, item: Item) -> list[tuple[Account, Tried]]:
        # The id is cut and masked as a status would hold it. Two namespaces can each have a write-up with it.
        found = self._by_id.get(safe_text(item.row["id"], 253), [])
        return [each for each in found if not item.write_up or item.write_up.namespace in (None, each[0].namespace)]


async def _influence(visit: Visit) -> Influence:
    try:
        return Influence(await visit.workspace.history(visit.namespace))
    except ApiError:  # memory has the ended Incidents all the same
        return Influence(await read_history([], visit.workspace.bank, visit.namespace))


@routes.get("/memory")
@visiting
async def listing(visit: Visit) -> web.Response:
    items, passages, weak = await _searched(visit, await visit.workspace.remembered(visit.namespace))
    kind, influence = visit.query.get("type", ""), await _influence(visit)
    if visit.query.get("changed"):
        items = [each for each in items if influence.of(each)]
    counts = Counter(each.row["type"] for each in items)
    items = [each for each in items if kind in ("", each.row["type"])]
    if visit.query.get("q") and not kind:
        items = _one_for_each_incident(items)
    # The chosen type stays in sight also where nothing has it.
    counts.update({kind: 0} if kind else {})
    return visit.page(
        "memory", paged=_paged(visit, items), counts=counts, influence=influence, passages=passages, weak=weak
    )


async def _item(visit: Visit) -> Item:
    """By its document's id, or by the id that an Incident's status gives for a write-up."""
    items, wanted = await visit.workspace.remembered(None), visit.query.get("id")
    found = [each for each in items if each.document_id == wanted]
    found += [
        each for each in items if each.row["id"] == wanted and each.row["namespace"] in ("", visit.query.get("of"))
    ]
    if not found:
        raise MissingError("memory has no such record; it may have been forgotten")
    return found[0]


async def _links(visit: Visit) -> Callable[[WriteUp], Links]:
    targets = Targets(each.write_up for each in await visit.workspace.remembered(None) if each.write_up)
    return lambda origin: Links(origin, targets, lambda target: visit.link("memory", "record", id=target.key))


@routes.get("/memory/record")
@visiting
async def one(visit: Visit) -> web.Response:
    return visit.page("record", item=await _item(visit), influence=await _influence(visit), links=await _links(visit))


@routes.post("/memory/record")
@visiting
async def forget(visit: Visit) -> web.Response:
    item, bank = await _item(visit), visit.workspace.bank
    # The commands' search index would still hold its text.
    IndexCache(str(bank.url), bank.name).drop()
    await inventory.forget(bank, [item])
    raise web.HTTPSeeOther(visit.link("memory", forgot=1, **visit.search))


@routes.get("/runbooks")
@visiting
async def runbooks(visit: Visit) -> web.Response:
    everything = {each.document_id: each for each in await visit.workspace.remembered(visit.namespace)}
    learned = learned_runbooks([each.record for each in everything.values() if each.record])
    hits, _, weak = await _searched(visit, list(everything.values()))
    found = (each for each in hits if each.document_id in learned or (each.write_up and each.write_up.runbook))
    ids = dict.fromkeys(learned[id_].record.id if (id_ := each.document_id) in learned else id_ for each in found)
    items = [everything[each] for each in ids if each in everything]
    return visit.page("runbooks", paged=_paged(visit, items), learned=learned, weak=weak, links=await _links(visit))
