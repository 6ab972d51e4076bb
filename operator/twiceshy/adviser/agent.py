"""A small agent: it shows one Incident to a model, and lets it read and suggest."""

import asyncio
import json
from dataclasses import dataclass

from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult

from twiceshy.adviser.budget import Amount, Budget
from twiceshy.adviser.endpoint import Endpoint, EndpointError, Reply, ToolCall
from twiceshy.adviser.mcp_server import INSTRUCTIONS, server_for
from twiceshy.adviser.tools import Answer, Tools
from twiceshy.api.base import Json, safe_text
from twiceshy.api.incident import Incident
from twiceshy.api.suggestion import MAX_REASON
from twiceshy.clock import monotonic

_ENDING = (
    " You have only a few turns. End by calling suggest. If no allowed action would help, answer instead with your "
    "opinion in three plain sentences: the likely cause, your evidence, and what a person should do."
)
_LAST_TURN = "This is your last turn. Call suggest, or give your opinion in three plain sentences."
_LONGEST_REPLY_TOKENS = 2000
# JSON and logs take more tokens than prose.
_CHARACTERS_A_TOKEN = 3
_CALLS_A_REPLY = 4
# So that a suggestion which comes in the last second is not lost.
_LEAST_FOR_A_TOOL = 5
# Whatever a log line says, the model stays with this Incident and its namespace.
_PINNED = ("namespace", "incident")


class SpentError(Exception):
    """The limits allow no further call. The message says which."""


@dataclass(frozen=True)
class Advice:
    answer: Answer
    # The model's own words.
    said: str


def _tokens_in(request: Json) -> int:
    return len(json.dumps(request)) // _CHARACTERS_A_TOKEN


class Agent:
    def __init__(self, tools: Tools, endpoint: Endpoint, budget: Budget) -> None:
        self._tools, self._endpoint, self._budget, self._server = tools, endpoint, budget, server_for(tools)
        self._offered = ("inspect", "get_changes", *(["recall"] if tools.has_memory else []), "suggest")

    async def first_request(self, incident: Incident) -> Json:
        """Each later one adds the model's replies and the results of the tools that it called."""
        brief = await self._tools.get_incident(incident.metadata.name, incident.metadata.namespace)
        functions = [
            {"name": each.name, "description": each.description, "parameters": _unpinned(each.input_schema)}
            for each in await self._server.list_tools()
            if each.name in self._offered
        ]
        return {
            "model": self._endpoint.model,
            "messages": [
                {"role": "system", "content": INSTRUCTIONS + _ENDING},
                {"role": "user", "content": f"Find the cause of this Incident, and a fix.\n{brief.model_dump_json()}"},
            ],
            "tools": [{"type": "function", "function": each} for each in functions],
            "max_completion_tokens": _LONGEST_REPLY_TOKENS,
        }

    async def advise(self, incident: Incident) -> Advice:
        """Raises EndpointError or SpentError."""
        meta, request, refused = incident.metadata, await self.first_request(incident), None
        while True:
            try:
                reply = await self._ask(meta.uid, request)
            except (EndpointError, SpentError):
                if not refused:
                    raise
                return await self._give_opinion(incident, refused)
            if not (calls := (reply.tool_calls or [])[:_CALLS_A_REPLY]):
                if not (said := (reply.content or "").strip() or refused):
                    raise EndpointError("the model said nothing")
                return await self._give_opinion(incident, said)
            made = [each.model_dump() for each in calls]
            request["messages"].append({"role": "assistant", "content": reply.content, "tool_calls": made})
            for call in calls:
                text, advice = await self._call(incident, call)
                if advice and advice.answer.accepted:
                    return advice
                refused = advice.said if advice else refused
                request["messages"].append({"role": "tool", "tool_call_id": call.id, "content": text})

    async def _ask(self, incident: str, request: Json) -> Reply:
        left, most = self._budget.left(incident), _tokens_in(request) + _LONGEST_REPLY_TOKENS
        lacking = {"calls": left.calls < 1, "tokens": left.tokens < most, "time": left.seconds < 1}
        if what := next((name for name, is_spent in lacking.items() if is_spent), None):
            raise SpentError(f"the limit on {what}, for this Incident or this hour, allows no further call")
        if left.calls == 1 or left.tokens < 2 * most:
            last = [*request["messages"], {"role": "user", "content": _LAST_TURN}]
            request = request | {"messages": last, "tools": [it for it in request["tools"] if _is_suggest(it)]}
        began, tokens = monotonic(), _tokens_in(request)
        try:
            reply, used = await self._endpoint.ask(request, left.seconds)
            tokens = used if used > 0 else tokens + _tokens_in(reply.model_dump())
        finally:
            self._budget.spend(incident, Amount(1, tokens, monotonic() - began))
        return reply

    async def _call(self, incident: Incident, call: ToolCall) -> tuple[str, Advice | None]:
        """What to tell the model, and its suggestion if that is what it made."""
        meta, name, began = incident.metadata, call.function.name, monotonic()
        try:
            arguments = json.loads(call.function.arguments or "{}")
        except (ValueError, RecursionError):
            arguments = None
        if name not in self._offered or not isinstance(arguments, dict):
            return f"The tools are {', '.join(self._offered)}, and each takes one JSON object", None
        arguments |= {"namespace": meta.namespace} | ({"incident": meta.name} if name == "suggest" else {})
        try:
            async with asyncio.timeout(max(self._budget.left(meta.uid).seconds, _LEAST_FOR_A_TOOL)):
                result = await self._server.call_tool(name, arguments)
        except (ToolError, TimeoutError) as error:
            return safe_text(str(error) or "It took too long", 1000), None
        finally:
            self._budget.spend(meta.uid, Amount(seconds=monotonic() - began))
        assert isinstance(result, CallToolResult)
        advice = (
            Advice(Answer.model_validate(result.structured_content), arguments["reason"]) if name == "suggest" else None
        )
        return json.dumps(result.structured_content, ensure_ascii=False), advice

    async def _give_opinion(self, incident: Incident, said: str) -> Advice:
        meta, short = incident.metadata, safe_text(said, MAX_REASON).strip() or "(nothing legible)"
        return Advice(await self._tools.suggest(meta.name, short, namespace=meta.namespace), short)


def _is_suggest(tool: Json) -> bool:
    return bool(tool["function"]["name"] == "suggest")


def _unpinned(schema: Json) -> Json:
    properties = {name: each for name, each in schema["properties"].items() if name not in _PINNED}
    return schema | {
        "properties": properties,
        "required": [it for it in schema.get("required", []) if it in properties],
    }
