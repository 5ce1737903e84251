"""What a channel hands over, in a form that no channel owns."""

import re
from datetime import datetime

from pydantic import BaseModel, Field

from tools.core.feature import Position

# How a channel ends `shared` for a place.
POSITION = "latitude {latitude}, longitude {longitude}"
_POSITION = re.compile(POSITION.format(latitude=r"([-\d.e]+)", longitude=r"([-\d.e]+)$"))


class Upload(BaseModel, frozen=True):
    id: str
    name: str
    media_type: str
    size: int
    # The length of a recording, if it is known.
    seconds: int = 0

    def is_a(self, suffix: str, media_type: str) -> bool:
        return self.name.lower().endswith(suffix) or self.media_type == media_type


class Incoming(BaseModel, frozen=True):
    """A message or a tap, as a channel hands it over."""

    key: str
    sent_at: datetime
    # The words, or the tapped button's id.
    text: str = ""
    ref: str | None = None
    tap: str | None = None
    edited: bool = False
    # Who wrote it and when, if the owner only passed it on.
    forwarded: str | None = None
    written_at: datetime | None = None
    # It is a forward of one of our own messages.
    ours: bool = False
    # Of the words alone. It is not stored.
    digest: str = Field(default="", exclude=True)
    # The language that the owner's app is set to. It is not stored.
    language: str = Field(default="", exclude=True)
    attachment: str | None = None
    file: Upload | None = None
    album: str | None = None
    reply_to: str | None = None
    # The id of what a button's request is about.
    about: str | None = None
    # Other people's words that came with it: a place, a contact, or what a recording says.
    shared: str = ""
    # What the owner's own voice note says.
    spoken: str = ""
    # Nothing more is to be made of the file: it was transcribed, refused, or read with an earlier message.
    file_done: bool = False
    # The name of its file, once a model may know that.
    file_name: str = ""
    # The id by which its file is found and attached, once it is stored.
    file_id: str = ""

    @property
    def position(self) -> Position | None:
        """Of a place that the owner shared themselves."""
        found = _POSITION.search(self.shared)
        if found is None or self.forwarded or self.attachment not in ("location", "venue"):
            return None
        return Position(float(found[1]), float(found[2]))

    @property
    def own_words(self) -> str:
        if self.forwarded:
            return ""
        return "\n".join(filter(None, [self.text, self.spoken]))

    @property
    def others_words(self) -> str:
        forward = [f"From {self.forwarded}:", self.text] if self.forwarded else []
        return "\n".join(filter(None, [*forward, self.shared]))
