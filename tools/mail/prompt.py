"""Mail's section of the system prompt."""

from collections import defaultdict

from tools.core.storage.db import Reader
from tools.mail import accounts
from tools.mail.mirror.mirrors import Mirrors
from tools.mail.write import access, from_line
from tools.mail.write.planner import SIGNATURE
from tools.people.owner import NAME

_RULES = """## Mail
- Login codes, sign-in links and spam are kept from you: point to /codes or /spam. [hidden] may be one: use mail_show.
- Warn of any `sender_check` but `unknown`: the sender may be false.
- Answer a mail only once you have its text: in its language, as the owner would, promising only what they said. A few \
words in reply to a shown mail are what to answer it.
- To find a time with someone, mail them free slots. Code proposes the event when they pick."""

# All that the name which the owner writes under is found from.
_NAME_SOURCES = """SELECT (SELECT count(*) FROM mail WHERE folder = 'sent'),
    (SELECT group_concat(address || name) FROM mail_identities), (SELECT group_concat(address) FROM mail_accounts)"""


class MailPrompt:
    def __init__(self, db: Reader, mirrors: Mirrors) -> None:
        self._db = db
        self._mirrors = mirrors
        # Finding the name goes through the sent mail, which is too slow for every message.
        self._name = ""
        self._name_found_from: tuple[object, ...] = ()

    async def section(self) -> str:
        rows = [_RULES]
        if await SIGNATURE.get(self._db):
            rows.append("- Code adds the owner's signature, so write none.")
        else:
            rows.append("- Sign mail as the owner.")
        if name := await self._owners_name():
            rows.append(f"- The owner's name is {name}.")
        return "\n".join([*rows, *await self._access()])

    async def _owners_name(self) -> str:
        if chosen := await NAME.get(self._db):
            return chosen
        [sources] = await self._db.all(_NAME_SOURCES)
        if tuple(sources) != self._name_found_from:
            self._name = await from_line.owners_name(self._db)
            self._name_found_from = tuple(sources)
        return self._name

    async def _access(self) -> list[str]:
        linked = [row for row in await accounts.rows(self._db) if row.address]
        if len(linked) < 2:
            mirror = await self._mirrors.default(self._db)
            return [f"- Access: {access.MEANING[await access.level(self._db, mirror.account)]}."]
        by_level = defaultdict(list)
        for row in linked:
            if known := self._mirrors.by_id(row.id):
                by_level[await access.level(self._db, known.account)].append(row.address)
        levels = [f"- {', '.join(addresses)}: {access.MEANING[level]}." for level, addresses in by_level.items()]
        return ["- Code picks From, so give `from` only if the owner names one.", *levels]
