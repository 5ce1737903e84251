"""A conversation's messages in our own terms. They are stored in this form, so the stored names never change."""

import json
from functools import cached_property
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from tools.core.tool import Json


class _Part(BaseModel):
    # Further fields are the provider's, and go back to it as they came.
    model_config = ConfigDict(
        frozen=True, extra="allow", validate_by_name=True, serialize_by_alias=True, defer_build=True
    )


class TextPart(_Part):
    type: Literal["text"] = "text"
    text: str


class ToolCall(_Part):
    type: Literal["tool_use"] = "tool_use"
    id: str
    name: str
    arguments: Json = Field(validation_alias="input", serialization_alias="input")


class ToolResult(_Part):
    type: Literal["tool_result"] = "tool_result"
    call_id: str = Field(validation_alias="tool_use_id", serialization_alias="tool_use_id")
    content: str
    is_error: bool = False


class FilePointer(_Part):
    """Stands in the history for the heavy file of an inbox row. No adapter ever gets one."""

    type: Literal["capture"] = "capture"
    input: int


class Media(_Part):
    """A picture or a PDF. It takes the place of a `FilePointer` for one request, and is not stored."""

    type: Literal["media"] = "media"
    media_type: str
    base64: str = Field(repr=False)

    @property
    def is_pdf(self) -> bool:
        return self.media_type == "application/pdf"


class ProviderPart(_Part):
    """Anything else that a provider sent, such as the model's thinking. Only its adapter reads it."""

    type: str


_KnownPart = Annotated[TextPart | ToolCall | ToolResult | FilePointer | Media, Field(discriminator="type")]
Part = TextPart | ToolCall | ToolResult | FilePointer | Media | ProviderPart
Speaker = Literal["user", "assistant"]


class ModelMessage(BaseModel, frozen=True, defer_build=True):
    role: Speaker
    content: list[Annotated[_KnownPart | ProviderPart, Field(union_mode="left_to_right")]]

    @classmethod
    def sendable(cls, blocks: list[Json]) -> "ModelMessage":
        """A model's message, without any lone surrogate, which could be neither stored nor sent back."""
        encoded = json.dumps({"role": "assistant", "content": blocks}, ensure_ascii=False).encode(errors="replace")
        return cls.model_validate(json.loads(encoded))

    @property
    def calls(self) -> list[ToolCall]:
        return [part for part in self.content if isinstance(part, ToolCall)]

    # These two are asked of the whole history at each step.
    @cached_property
    def has_files(self) -> bool:
        return any(isinstance(part, FilePointer | Media) for part in self.content)

    @cached_property
    def text(self) -> str:
        return "".join(part.text for part in self.content if isinstance(part, TextPart))


def user_text(text: str) -> ModelMessage:
    return ModelMessage(role="user", content=[TextPart(text=text)])
