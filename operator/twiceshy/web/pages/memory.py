"""What is remembered, which decisions it changed, and the runbooks among it."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass

from aiohttp import web

from twiceshy.cluster.api import ApiError
from twiceshy.memory.index_cache import IndexCache
from twiceshy.memory.inventory import Item
from twiceshy.model.account import Account, Tried
from twiceshy.model.base import safe_text
from twiceshy.oncall.errors import MissingError
from twiceshy.oncall.history import History, read_history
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


def _words_of(item: Item) -> str:
    whole = item.write_up.text if item.write_up else " ".join(item.record.sentences) if item.record else ""
    return " ".join([*item.row.values(), whole, item.document.text if item.document else ""]).casefold()


async def _searched(visit: Visit) -> list[Item]:
    """What matches in meaning, the closest first, and then whatever has all the words."""
    items, query = await visit.workspace.remembered(visit.namespace), visit.query.get("q", "").strip()
    if not query:
        return items
    await visit.workspace.library.refresh()
    matches = await visit.workspace.library.search(query, visit.namespace, _BY_MEANING)
    found = [item for match in matches for item in items if item.is_called(match.write_up.id)]
    wanted = query.casefold().split()
    found += [item for item in items if all(map(_words_of(item).__contains__, wanted))]
    return list({item.document_id: item for item in found}.values())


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
        # As status would hold the id. Two namespaces can each have a write-up with it.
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
    items, kind, influence = await _searched(visit), visit.query.get("type", ""), await _influence(visit)
    if visit.query.get("changed"):
        items = [each for each in items if influence.of(each)]
    counts = Counter(each.row["type"] for each in items)
    paged = _paged(visit, [each for each in items if kind in ("", each.row["type"])])
    return visit.page("memory", paged=paged, counts=counts, influence=influence)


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


@routes.get("/memory/record")
@visiting
async def one(visit: Visit) -> web.Response:
    return visit.page("record", item=await _item(visit), influence=await _influence(visit))


@routes.post("/memory/record")
@visiting
async def forget(visit: Visit) -> web.Response:
    item, bank = await _item(visit), visit.workspace.bank
    # The commands' search index would still hold its text.
    IndexCache(str(bank.url), bank.name).drop()
    await bank.delete(item.document_id)
    raise web.HTTPSeeOther(visit.link("memory", forgot=1))


@routes.get("/runbooks")
@visiting
async def runbooks(visit: Visit) -> web.Response:
    items = [
        each
        for each in await _searched(visit)
        if each.row["type"] == "RUNBOOK" or (each.write_up and each.write_up.runbook)
    ]
    return visit.page("runbooks", paged=_paged(visit, items))
