"""The one way for another agent to say something to the owner without a card."""

from datetime import timedelta

from pydantic import Field

from tools.core.caller import door_token_name
from tools.core.errors import Code, Failure, invalid
from tools.core.ids import fingerprint
from tools.core.outbox import links, outbox, quiet_hours
from tools.core.outbox.message import Message, Span, Style, lines, tr_rich
from tools.core.storage import audit
from tools.core.storage.db import Database
from tools.core.text.clean import clean
from tools.core.tool import Arguments, Context, ReadTool, Result

LONGEST = 1000
MOST_AN_HOUR = 10
# An MCP client whose stream broke repeats its call, and has no key by which to tell.
REPEAT = timedelta(minutes=5)

_HOUR = timedelta(hours=1)


class NotifyArguments(Arguments):
    text: str = Field(min_length=1, max_length=LONGEST)


class Notify(ReadTool[NotifyArguments]):
    """It changes nothing but the chat, so it needs no tap."""

    name = "notify"
    description = (
        "Tell the owner something in their chat, such as that a job has finished. It is plain text under your token's"
        f" name, with no clickable link, and gets no answer. At most {MOST_AN_HOUR} an hour."
    )
    arguments = NotifyArguments
    scope = "notify:write"
    door_only = True

    def __init__(self, db: Database) -> None:
        self._db = db

    async def read(self, arguments: NotifyArguments, context: Context) -> Result:
        caller = context.caller.name
        agent = door_token_name(caller)
        if agent is None:
            raise Failure(Code.NOT_FOUND, "There is no such tool.")
        text = clean(arguments.text).strip()
        if not text:
            raise invalid("text has nothing to show.")
        digest = fingerprint(text)[:8]
        async with self._db.write() as tx:
            earlier = await audit.done_since(tx, caller, self.name, tx.now - _HOUR)
            if any(each.subject == digest and tx.now - each.at < REPEAT for each in earlier):
                return Result([{"status": "told_already"}])
            if len(earlier) >= MOST_AN_HOUR:
                wait = (earlier[-MOST_AN_HOUR].at + _HOUR - tx.now).total_seconds()
                raise Failure(Code.RATE_LIMITED, f"A token may notify {MOST_AN_HOUR} times an hour.", retry_after=wait)
            is_quiet = await quiet_hours.quiet_until(tx, tx.now, context.zone) is not None
            # In a block, Telegram makes no link, mention or command of anything.
            fenced = Span(links.defused(text), (Style.BLOCK,))
            heading = tr_rich("🤖 Your agent <b>{name}</b> says:", name=links.defused(agent))
            await outbox.send(tx, Message(lines(heading, fenced), outside=True, awaited=True, silent=is_quiet))
            await audit.record(tx, caller, self.name, "done", digest)
        return Result([{"status": "told"}])
