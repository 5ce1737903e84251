"""What holds for every model, whichever adapter speaks to it."""

import re
from collections.abc import Callable, Sequence

from bot.agent import say
from bot.agent.models.messages import Media, ModelMessage, ToolResult
from bot.agent.models.protocol import MOST_TOKENS, HistoryRefused, Model, Prompt, Reply, Usage
from bot.agent.models.size import tokens_in
from bot.agent.models.written_calls import DraftFilter, has_written_call, without_quotations
from tools.core.errors import Code, Failure
from tools.core.text.i18n import ntr, tr

# The room that a request must leave for its answer.
LEAST_ANSWER = 500

_OUTSIDE = re.compile(r"<outside>(.*?)</outside>", re.DOTALL)


class WrittenCall(Failure):
    def __init__(self, *, may_be_planted: bool) -> None:
        sentence = tr(
            "The model wrote a tool call as plain text, so I did not run it. "
            "If that keeps happening, “secretary doctor” tests the model."
        )
        if may_be_planted:
            sentence = tr(
                "⚠️ Someone else's text that I read has a tool call in it, which may be an attempt to give me orders. "
                "The model's answer had one too, so I did not run it or show it."
            )
        super().__init__(Code.INVALID, sentence)


class GuardedModel:
    """Sends nothing that a server might cut or drop unsaid, and lets no call pass for an answer."""

    def __init__(self, adapter: Model) -> None:
        self._adapter = adapter
        self.spec = adapter.spec

    async def ready(self) -> None:
        await self._adapter.ready()

    async def close(self) -> None:
        await self._adapter.close()

    async def reply(
        self,
        prompt: Prompt,
        messages: Sequence[ModelMessage],
        usage: Usage,
        *,
        on_text: Callable[[str], None] | None = None,
        most_tokens: int = MOST_TOKENS,
    ) -> Reply:
        self._require_known_files(messages)
        most_tokens = min(most_tokens, self._room(prompt, messages))
        tools = [tool.name for tool in prompt.tools]
        if on_text and tools:
            on_text = DraftFilter(on_text, tools).add
        reply = await self._adapter.reply(prompt, messages, usage, on_text=on_text, most_tokens=most_tokens)
        if tools:
            _require_no_written_call(say.spoken(reply.message), messages, tools)
        return reply

    def _require_known_files(self, messages: Sequence[ModelMessage]) -> None:
        """A file is made to fit when it comes, so this is one from before the settings changed."""
        parts = (part for message in messages if message.has_files for part in message.content)
        for part in (part for part in parts if isinstance(part, Media)):
            if not (self.spec.pdfs if part.is_pdf else self.spec.pictures):
                raise HistoryRefused(Code.INVALID, tr("This model cannot take that file as it is, so send it again."))

    def _room(self, prompt: Prompt, messages: Sequence[ModelMessage]) -> int:
        if self.spec.context is None:
            return MOST_TOKENS
        room = self.spec.context - tokens_in(prompt, messages)
        if room < LEAST_ANSWER:
            sentence = ntr(
                "That is more than the model's context of {n} token holds, so ask for less of it, or raise {setting}.",
                "That is more than the model's context of {n} tokens holds, so ask for less of it, or raise {setting}.",
                self.spec.context,
                setting=f"{self.spec.setting}_CONTEXT",
            )
            raise HistoryRefused(Code.INVALID, sentence)
        return room


def _require_no_written_call(answer: str, messages: Sequence[ModelMessage], tools: Sequence[str]) -> None:
    """It may quote one that it has read, as a warning about a hostile mail does."""
    if not has_written_call(answer, tools):
        return
    heard = _heard(messages)
    if has_written_call(without_quotations(answer, heard), tools):
        raise WrittenCall(may_be_planted=any(has_written_call(text, tools) for text in _OUTSIDE.findall(heard)))


def _heard(messages: Sequence[ModelMessage]) -> str:
    texts = [message.text for message in messages if message.role == "user"]
    results = (part for message in messages for part in message.content if isinstance(part, ToolResult))
    # A result is JSON.
    texts += [result.content.replace('\\"', '"').replace("\\n", "\n") for result in results]
    return "\n".join(texts)
