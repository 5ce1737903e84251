"""What holds for every model, whichever adapter speaks to it."""

from collections.abc import Callable, Sequence

from bot.agent.models.messages import Media, ModelMessage
from bot.agent.models.protocol import MOST_TOKENS, HistoryRefused, Model, Prompt, Reply, Usage
from bot.agent.models.size import tokens_in
from bot.agent.models.written_calls import DraftFilter, has_written_call
from tools.core.errors import Code, Failure
from tools.core.text.i18n import tr

# The room that a request must leave for its answer.
LEAST_ANSWER = 500


class WrittenCall(Failure):
    def __init__(self) -> None:
        sentence = tr(
            "The model wrote a tool call as plain text, so I did not run it. "
            "If that keeps happening, “secretary doctor” tests the model."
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
        if tools and has_written_call(reply.message.text, tools):
            raise WrittenCall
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
            sentence = tr(
                "That is more than the model's context of {tokens} tokens holds, so ask for less of it, "
                "or raise {setting}.",
                tokens=self.spec.context,
                setting=f"{self.spec.setting}_CONTEXT",
            )
            raise HistoryRefused(Code.INVALID, sentence)
        return room
