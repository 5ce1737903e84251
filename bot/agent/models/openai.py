"""An OpenAI-compatible server, such as Ollama, llama.cpp, vLLM or OpenRouter, streamed through OpenAI's SDK."""

import asyncio
import logging
import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from bot.agent.models import chat_completions
from bot.agent.models.chat_completions import Answer
from bot.agent.models.messages import ModelMessage
from bot.agent.models.protocol import (
    MOST_TOKENS,
    BrokeOff,
    HistoryRefused,
    KeyRefused,
    ModelNotFound,
    Prompt,
    Reply,
    Usage,
    out_of_credit,
    overloaded,
    provider_says,
    refused_request,
)
from bot.agent.models.size import tokens_in
from bot.agent.models.spec import ModelSpec
from tools.core.errors import Code, Failure
from tools.core.small_model import RequestRefused
from tools.core.text.clean import one_line
from tools.core.text.i18n import tr
from tools.core.tool import Json

if TYPE_CHECKING:
    import openai

log = logging.getLogger(__name__)

# Several providers refuse a request that allows more.
LONGEST_ANSWER = 8000

_OUT_OF_CREDIT = re.compile(r"insufficient[_ ](?:quota|balance|credits)", re.IGNORECASE)
_BAD_KEY = re.compile(r"api[_ ]key", re.IGNORECASE)
_NO_MODEL = re.compile(r"not a valid model|model.{0,80}(?:not found|not exist)", re.IGNORECASE)
_NO_TOOLS = re.compile(r"not support tool|support tool use|enable-auto-tool-choice|--jinja", re.IGNORECASE)
_NO_FILES = re.compile(r"image input|image_url|mmproj|multimodal|content\[\]\.type", re.IGNORECASE)
_TOO_LONG = re.compile(r"context|too (?:long|large|many)|token count", re.IGNORECASE)
_ABOUT_THE_HISTORY = re.compile(r"signature|reasoning_content|tool_call_id|must alternate", re.IGNORECASE)


class _SchemaRefused(RequestRefused):
    pass


class OpenAIModel:
    def __init__(self, spec: ModelSpec) -> None:
        self.spec = spec
        self._takes_schema = True
        self._client: asyncio.Future[openai.AsyncOpenAI] | None = None

    async def ready(self) -> None:
        await self._connected()

    async def _connected(self) -> "openai.AsyncOpenAI":
        """The SDK is slow to import, and most owners never need it."""
        self._client = self._client or asyncio.ensure_future(asyncio.to_thread(self._connect))
        return await asyncio.shield(self._client)

    def _connect(self) -> "openai.AsyncOpenAI":
        import openai

        # What is left out here, the SDK takes from OPENAI_API_KEY and the like, which are meant for another server.
        key = self.spec.key or "none"
        headers = {"Authorization": f"Bearer {key}"}
        client = openai.AsyncOpenAI(
            api_key=key,
            base_url=self.spec.url,
            default_headers=headers,
            max_retries=0,
            timeout=openai.Timeout(None, connect=10),
            # Neither a redirect nor a proxy may take elsewhere what was meant to stay on this machine.
            http_client=openai.DefaultAsyncHttpxClient(follow_redirects=False, trust_env=not self.spec.is_local),
        )
        client.organization = client.project = None
        return client

    async def close(self) -> None:
        if self._client:
            await (await self._client).close()

    async def reply(
        self,
        prompt: Prompt,
        messages: Sequence[ModelMessage],
        usage: Usage,
        *,
        on_text: Callable[[str], None] | None = None,
        most_tokens: int = MOST_TOKENS,
    ) -> Reply:
        answer = Answer(usage, tokens_in(prompt, messages), on_text)
        # Ollama ignores the newer max_completion_tokens.
        limit = {"max_tokens": min(most_tokens, LONGEST_ANSWER)}
        try:
            await self._call(
                chat_completions.request(prompt, messages, takes_schema=self._takes_schema) | limit, answer
            )
        except _SchemaRefused:
            # That request was not worked on. Some servers promise JSON, but of no particular shape.
            await self._call(chat_completions.request(prompt, messages, takes_schema=False) | limit, answer)
            self._takes_schema = False
        return answer.reply(to_schema=prompt.answer_schema is not None)

    async def _call(self, body: Json, answer: Answer) -> None:
        client = await self._connected()
        import openai

        try:
            async with asyncio.timeout(self.spec.deadline):
                await self._read(client, body, answer)
        except TimeoutError:
            if not answer.finish_reason:
                sentence = tr(
                    "The model took too long. If it is just slow, raise {setting}.",
                    setting=f"{self.spec.setting}_TIMEOUT",
                )
                raise BrokeOff(Code.UNAVAILABLE, sentence) from None
        except (openai.APIConnectionError, ValueError) as error:
            log.warning("The model's stream failed: %s", type(error).__name__)
        except openai.APIError as error:
            if not answer.characters:
                raise self._translate(error) from None
        if answer.finish_reason not in (None, "error"):
            return
        if answer.characters:
            raise BrokeOff(Code.UNAVAILABLE, tr("The model's answer broke off."))
        advice = tr("Check that its server is running, and {setting}.", setting=self.spec.url_setting)
        raise Failure(Code.UNAVAILABLE, tr("The model cannot be reached."), advice=advice)

    async def _read(self, client: "openai.AsyncOpenAI", body: Json, answer: Answer) -> None:
        import openai

        now = asyncio.get_running_loop().time
        async with asyncio.timeout(self.spec.silence) as silence:
            chunks = await client.post(
                "/chat/completions", body=body, cast_to=object, stream=True, stream_cls=openai.AsyncStream[object]
            )
            async with chunks:
                async for chunk in chunks:
                    answer.add(chunk)
                    silence.reschedule(now() + self.spec.silence)

    def _translate(self, error: "openai.APIError") -> Failure:
        import openai

        retry_after = None
        if isinstance(error, openai.APIStatusError):
            status = error.status_code
            retry_after = error.response.headers.get("retry-after")
        else:
            # An error inside the stream has its status as its code, if at all.
            status = int(error.code) if error.code and error.code.isdecimal() else 500
        # Without its words, which can quote the request.
        log.warning("The model answered %d %s", status, one_line(str(error.type), 60))
        reason = str(error.body.get("message", error.body) if isinstance(error.body, dict) else error.body)
        if status == 402 or _OUT_OF_CREDIT.search(f"{error.code} {reason}"):
            return out_of_credit()
        # llama.cpp answers these with 500, though no retry cures them.
        if lacking := self._lacking(reason):
            return lacking
        if status in (408, 409, 429) or status >= 500:
            return overloaded(retry_after)
        return self._refusal(status, reason)

    def _lacking(self, reason: str) -> Failure | None:
        if _NO_TOOLS.search(reason):
            sentence = tr("This model cannot call tools on its server, so choose another. “secretary doctor” tests it.")
            return Failure(Code.DENIED, sentence, advice=provider_says(reason))
        if _NO_FILES.search(reason):
            return HistoryRefused(Code.INVALID, tr("The model does not take that kind of file, so check MODEL_TAKES."))
        return None

    def _refusal(self, status: int, reason: str) -> Failure:
        if status == 401 or _BAD_KEY.search(reason):
            return KeyRefused(self.spec.key_setting)
        if status in (404, 405) or 300 <= status < 400 or _NO_MODEL.search(reason):
            return ModelNotFound(self.spec.setting, self.spec.url_setting)
        if status == 413 or _TOO_LONG.search(reason):
            sentence = tr("That is more than the model can take at once, so ask for less of it.")
            return HistoryRefused(Code.INVALID, sentence, advice=provider_says(reason))
        if _ABOUT_THE_HISTORY.search(reason):
            return HistoryRefused(
                Code.INVALID, tr("The model would not take that conversation."), advice=provider_says(reason)
            )
        if "response_format" in reason or "json_schema" in reason:
            return refused_request(reason, _SchemaRefused)
        return refused_request(reason)
