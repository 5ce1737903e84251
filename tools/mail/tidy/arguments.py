"""The arguments of mail_organize."""

from typing import Annotated, Literal

from pydantic import Field, WithJsonSchema

from tools.core.tool import WriteArguments
from tools.mail.search.arguments import SearchArguments

MOST_IDS = 50
SNOOZE = "snooze"


class OrganizeArguments(WriteArguments):
    ids: list[str] = Field([], max_length=MOST_IDS)
    # The model has these fields from mail_search, so they are not paid for twice.
    search: Annotated[SearchArguments, WithJsonSchema({"type": "object"})] | None = None
    action: Literal["archive", "read", "unread", "star", "trash", "spam", "label", "snooze"]
    label: str = Field("", max_length=200)
    until: str | None = None
