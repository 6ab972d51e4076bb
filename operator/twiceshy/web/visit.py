"""One request: its namespace, its links, and its page."""

import re
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

import jinja2
from aiohttp import web
from aiohttp.typedefs import Handler

from twiceshy.api.excerpts import excerpt
from twiceshy.api.links import safe_link
from twiceshy.clients.cluster.api import ApiError
from twiceshy.clients.memory.bank import MemoryDownError
from twiceshy.oncall import figures, story
from twiceshy.oncall.error_lines import CannotError, MissingError, explain
from twiceshy.report import diff, postmortem_markdown, text
from twiceshy.web.rendering import rendered
from twiceshy.web.workspace import Workspace

WORKSPACE = web.AppKey("workspace", Workspace)
ROOT = web.AppKey("root", str)

templates = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    finalize=lambda value: "" if value is None else value,
    trim_blocks=True,
    lstrip_blocks=True,
)
templates.filters |= {
    "spaced": lambda name: re.sub(r"(?<=[a-z])[A-Z]", lambda letter: f" {letter[0].lower()}", str(name)),
    **{each.__name__: each for each in (text.age, text.tone, text.line, text.counted, diff.diff, figures.ending)},
    **{each.__name__: each for each in (story.alerts, story.weight_of, story.why_closed, story.waiting_decision)},
    **{each.__name__: each for each in (rendered, safe_link, story.lead_of, story.tone_of, postmortem_markdown.spans)},
    **{each.__name__: each for each in (story.reasons_of, story.phase_of, story.decided_by, excerpt, diff.values_of)},
}


class Visit:
    def __init__(self, request: web.Request) -> None:
        self.request, self.workspace = request, request.app[WORKSPACE]
        self.cluster, self.query, self.at = self.workspace.cluster, request.query, request.match_info
        asked = self.query.get("ns")
        # None is all.
        self.namespace = self.workspace.namespace if asked is None else asked.strip(" .") or None

    @property
    def where(self) -> str:
        return f"namespace {self.namespace}" if self.namespace else "any namespace"

    @property
    def section(self) -> str:
        return next(iter(self.request.path.split("/")[2:]), "") or "incidents"

    @property
    def search(self) -> dict[str, str]:
        """What a list was narrowed by, for a link that leads back to it."""
        return {name: self.query[name] for name in ("q", "type", "changed") if name in self.query}

    def link(self, *steps: str, **query: object) -> str:
        """It keeps the chosen namespace."""
        if self.namespace != self.workspace.namespace:
            query.setdefault("ns", self.namespace or "")
        given = urlencode({name: value for name, value in query.items() if value or name == "ns"})
        path = "/".join([self.request.app[ROOT], *(quote(step, safe="") for step in steps or [""])])
        return f"{path}?{given}" if given else path

    async def form(self) -> dict[str, str]:
        return {name: value for name, value in (await self.request.post()).items() if isinstance(value, str)}

    def page(self, template: str, status: int = 200, **values: Any) -> web.Response:
        html = templates.get_template(f"{template}.html").render(visit=self, link=self.link, **values)
        # A file's name can hold half a surrogate pair.
        return web.Response(
            body=html.encode(errors="replace"), status=status, content_type="text/html", charset="utf-8"
        )


def visiting(handler: Callable[[Visit], Awaitable[web.Response]]) -> Handler:
    async def handle(request: web.Request) -> web.Response:
        return await handler(Visit(request))

    return handle


def status_for(error: Exception) -> int:
    if isinstance(error, ApiError):
        return error.status if error.status in (403, 404, 409) else 502
    return 404 if isinstance(error, MissingError) else 409 if isinstance(error, CannotError) else 503


@web.middleware
async def explaining(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except (ApiError, CannotError, MemoryDownError) as error:
        status, said = status_for(error), explain(error, in_a_browser=True)
    except web.HTTPNotFound:
        status, said = 404, "There is no such page"
    titles = {
        403: "You may not see this",
        404: "Not found",
        502: "The cluster cannot be read",
        503: "Memory is not available",
    }
    visit, title = Visit(request), titles.get(status, "That cannot be done")
    return visit.page("problem", status, title=title, said=said, form=await visit.form())
