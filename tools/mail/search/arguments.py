"""A search as a tool's caller words it."""

from typing import Literal

from pydantic import Field

from tools.core.caller import Caller
from tools.core.errors import bad_call
from tools.core.storage.db import Reader
from tools.core.time.times import parse_bound
from tools.core.tool import Arguments, Context
from tools.mail import accounts, identities
from tools.mail.mirror.sync import not_connected
from tools.mail.provider import Folder
from tools.mail.search.query import SearchFilter
from tools.mail.triage.rules import MailKind


class SearchArguments(Arguments):
    query: str = Field("", max_length=1000)
    sender: str = Field("", alias="from", max_length=300)
    to: str = Field("", max_length=300)
    after: str | None = None
    before: str | None = None
    unread: bool | None = None
    has_attachment: bool | None = None
    folder: str | None = None
    kind: Literal["needs_reply", "important", "fyi", "bulk", "waiting"] | None = None
    account: str = Field("", max_length=300)
    cursor: str | None = None


async def search_filter(db: Reader, arguments: SearchArguments, context: Context) -> SearchFilter:
    zone = context.zone
    after = parse_bound(arguments.after, zone, "after") if arguments.after else None
    before = parse_bound(arguments.before, zone, "before") if arguments.before else None
    folder = _folder(arguments.folder)
    if after and before and after >= before:
        raise bad_call("before must be later than after. A date alone means the start of that day.")
    return SearchFilter(
        words=arguments.query,
        sender=arguments.sender,
        recipient=arguments.to,
        after=after,
        before=before,
        unread=arguments.unread,
        has_attachment=arguments.has_attachment,
        folder=folder,
        kind=MailKind(arguments.kind) if arguments.kind else None,
        mailboxes=(await _mailbox(db, arguments.account, context.caller),) if arguments.account else None,
    )


def _folder(named: str | None) -> Folder | None:
    if not named or named.lower() == "all":
        return None
    if named.lower() not in (Folder.INBOX, Folder.SENT, Folder.ARCHIVE):
        raise bad_call("folder must be inbox, sent or archive. The owner can look into spam with /spam.")
    return Folder(named.lower())


async def _mailbox(db: Reader, named: str, caller: Caller) -> str:
    """By its address, another that it sends from, or a part of one."""
    senders = [each for each in await identities.senders(db) if caller.may_use(each.account)]
    found = {each.account for each in identities.fitting(senders, named)}
    if len(found) == 1:
        return found.pop()
    known = ", ".join(filter(caller.may_use, await accounts.addresses(db)))
    if not known:
        raise not_connected()
    raise bad_call(f"account must be one of {known}.")
