"""The tool by which the model speaks beside a write. A provider may swallow text that stands before a tool call."""

from pydantic import Field

from bot.agent.models.messages import ModelMessage
from tools.core.tool import Context, FinalArguments, ReadTool, Result


class SayArguments(FinalArguments):
    text: str = Field(min_length=1)


class Say(ReadTool[SayArguments]):
    """The loop shows its text when the call arrives, so ahead of that step's cards and like any other answer."""

    name = "say"
    description = "Tell the owner something beside a write."
    arguments = SayArguments
    # Refusing it would have the model say the same again.
    unlisted = ("last",)
    # No door token can hold it.
    scope = "chat:say"

    async def read(self, arguments: SayArguments, context: Context) -> Result:
        return Result([], shown=True)


def said_in_calls(message: ModelMessage) -> list[str]:
    texts = (call.arguments.get("text") for call in message.calls if call.name == Say.name)
    return [text.strip() for text in texts if isinstance(text, str)]


def spoken(message: ModelMessage) -> str:
    """All that the message tells the owner, once."""
    return "\n\n".join(dict.fromkeys(filter(None, [message.text.strip(), *said_in_calls(message)])))
