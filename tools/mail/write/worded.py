"""Changes that store words in the owner's language, and are the same change in any language."""

from typing import Annotated, Any

from pydantic import PlainSerializer, SerializationInfo

from tools.core.tool import Change

_COMPARING = "comparing"


def _unless_comparing(text: str, info: SerializationInfo) -> str:
    if info.context == _COMPARING:
        return ""
    return text


# What only the owner reads, on a card or a receipt. Nothing that leaves is made from it.
OwnerText = Annotated[str, PlainSerializer(_unless_comparing)]


class WordedChange(Change):
    def model_dump_json(self, **options: Any) -> str:
        """Its fingerprint, by which a repeated request finds its card. It is stored by `model_dump`, which is whole."""
        return super().model_dump_json(context=_COMPARING, **options)
