"""One call to an OpenAI-compatible endpoint, which may be down, be slow or answer anything."""

import asyncio
from dataclasses import dataclass
from typing import Any

import openai
from pydantic import BaseModel, Field, ValidationError

from twiceshy.api.base import Json, safe_text


class EndpointError(Exception):
    """No usable answer came. The message says why."""


class _Function(BaseModel):
    name: str
    arguments: str


class ToolCall(BaseModel):
    id: str
    type: str = "function"
    function: _Function


class Reply(BaseModel):
    content: str | None = None
    tool_calls: list[ToolCall] | None = None


class _Choice(BaseModel):
    message: Reply


class _Usage(BaseModel):
    total_tokens: int = 0


class _Completion(BaseModel):
    """The client's own types check nothing that they are given."""

    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None


@dataclass(frozen=True)
class Endpoint:
    url: str
    model: str
    key: str | None

    async def ask(self, request: Json, seconds: float) -> tuple[Reply, int]:
        """Also gives the tokens that it says it used, or 0. Raises EndpointError."""
        # Without a key, the client would send OPENAI_API_KEY to whichever server this is.
        client = openai.AsyncOpenAI(base_url=self.url, api_key=self.key or "none", max_retries=0, timeout=seconds)
        options: Any = request
        try:
            async with client, asyncio.timeout(seconds):
                response = await client.chat.completions.with_raw_response.create(**options)
            found = _Completion.model_validate_json(response.content)
        except (TimeoutError, openai.APITimeoutError):
            raise EndpointError(f"the endpoint did not answer in {seconds:.0f}s") from None
        except openai.APIConnectionError:
            raise EndpointError("the endpoint cannot be reached; check TWICESHY_ADVISER_URL") from None
        except openai.APIError as error:
            raise EndpointError(f"the endpoint refused: {safe_text(str(error), 300)}") from None
        except ValidationError:
            raise EndpointError("what the endpoint answered is no chat completion") from None
        return found.choices[0].message, found.usage.total_tokens if found.usage else 0
