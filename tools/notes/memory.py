"""Memory: the few lasting facts that are part of every conversation's prompt."""

from collections.abc import Sequence
from zoneinfo import ZoneInfo

from tools.core.actions.dispatcher import Call, Dispatcher
from tools.core.errors import Code, Failure, invalid
from tools.core.feature import Request
from tools.core.ids import new_id
from tools.core.outbox.message import Action, Message, Text, bold, in_rows, lines, unmarked
from tools.core.storage.db import Database, Reader, Tx
from tools.core.text.clean import one_line
from tools.core.text.i18n import deferred, ntr, tr
from tools.core.tool import Change, Choice, Context, LocalWrite, Outcome, WriteArguments

MOST_FACTS = 100
LONGEST_FACT = 500
# So many of the longest facts fit one message.
PAGE_SIZE = 7


class MemoryPage(Action):
    action = "memory.page"
    page: int = 0


class ForgetFact(Action):
    action = "memory.forget"
    destroys = True
    text: str
    page: int = 0


class RememberArguments(WriteArguments):
    text: str
    forget: bool = False


class Fact(Change):
    text: str
    forget: bool = False


class Remember(LocalWrite[RememberArguments, Fact]):
    name = "remember"
    description = "Keep a lasting fact or preference, as one sentence. forget drops one, by its exact text."
    unlisted = ("replaces",)
    arguments = RememberArguments
    change = Fact
    # No door token can hold it.
    scope = "memory:write"
    not_done = deferred("I did not change my memory.")

    def __init__(self, db: Database) -> None:
        self._db = db

    async def plan(self, arguments: RememberArguments, context: Context) -> Fact:
        text = " ".join(unmarked(arguments.text).split())
        if not 0 < len(text) <= LONGEST_FACT:
            sentence = ntr(
                "A fact has 1 to {n} character. Keep anything longer as a note.",
                "A fact has 1 to {n} characters. Keep anything longer as a note.",
                LONGEST_FACT,
            )
            raise invalid(sentence)
        if arguments.forget:
            text = await _as_remembered(self._db.read, text)
        fact = Fact(text=text, forget=arguments.forget)
        await _check(self._db.read, fact)
        return fact

    def summary(self, change: Fact, zone: ZoneInfo) -> str:
        if change.forget:
            return tr("Forget a fact")
        return tr("Remember “{fact}”", fact=one_line(change.text, 80))

    def card(self, change: Fact, zone: ZoneInfo) -> Text:
        if change.forget:
            return lines(bold(tr("🧠 Forget this?")), change.text)
        return lines(bold(tr("🧠 Remember this from now on?")), change.text)

    def choices(self, changes: Sequence[Change]) -> Sequence[Choice]:
        if any(isinstance(change, Fact) and change.forget for change in changes):
            return [Choice("forget", tr("Forget"))]
        return [Choice("save", tr("Save"))]

    def is_destructive(self, change: Fact) -> bool:
        return change.forget

    async def apply(self, tx: Tx, change: Fact, zone: ZoneInfo) -> Outcome:
        await _check(tx, change)
        if change.forget:
            fact_id = await tx.value("DELETE FROM facts WHERE text = ? RETURNING id", change.text)
        else:
            fact_id = await tx.value("INSERT INTO facts VALUES (NULL, ?, ?) RETURNING id", new_id("f"), change.text)
        full = len(await _facts(tx)) >= MOST_FACTS
        heading = bold(tr("Forgotten") if change.forget else tr("Remembered"))
        receipt = lines(heading, change.text, tr("My memory is full now: see /memory.") if full else None)
        undo = self.planned(Fact(text=change.text, forget=not change.forget))
        return Outcome(receipt=receipt, item={"id": fact_id}, undo=undo)


class Memory:
    def __init__(self, db: Database, dispatcher: Dispatcher) -> None:
        self._db = db
        self._dispatcher = dispatcher

    async def prompt(self) -> str:
        facts = [f"- {text}" for text in await _facts(self._db.read)]
        return "\n".join(["## What the owner had you remember", "", *facts]) if facts else ""

    async def on_command(self, request: Request) -> None:
        if request.text:
            await self._dispatcher.call(request.caller, Call(Remember.name, {"text": request.text}, request.key))
        else:
            await self.on_page(request, MemoryPage())

    async def on_page(self, request: Request, tapped: MemoryPage) -> None:
        await request.reply(_listing(await _facts(self._db.read), tapped.page))

    async def on_forget(self, request: Request, tapped: ForgetFact) -> str | None:
        known = tapped.text in await _facts(self._db.read)
        if known:
            arguments = {"text": tapped.text, "forget": True}
            await self._dispatcher.call(request.caller, Call(Remember.name, arguments, request.key))
        await self.on_page(request, MemoryPage(page=tapped.page))
        if not known:
            return tr("Already forgotten.")
        return None


async def _facts(db: Reader) -> list[str]:
    return [text for (text,) in await db.all("SELECT text FROM facts ORDER BY key")]


async def _as_remembered(db: Reader, text: str) -> str:
    facts = await _facts(db)
    if text in facts:
        return text
    for fact in facts:
        if fact.casefold().strip("-. ") == text.casefold().strip("-. "):
            return fact
    raise Failure(Code.NOT_FOUND, tr("I remember no such fact. /memory lists them all."))


async def _check(db: Reader, fact: Fact) -> None:
    facts = await _facts(db)
    if fact.forget:
        if fact.text not in facts:
            raise Failure(Code.NOT_FOUND, tr("That is forgotten already."))
    elif fact.text.casefold() in map(str.casefold, facts):
        raise invalid(tr("It is in /memory already."))
    elif len(facts) >= MOST_FACTS:
        sentence = ntr(
            "My memory is full, at {n} fact. Forget one in /memory, or keep this as a note.",
            "My memory is full, at {n} facts. Forget one in /memory, or keep this as a note.",
            MOST_FACTS,
        )
        raise Failure(Code.BLOCKED, sentence)


def _listing(facts: list[str], page: int) -> Message:
    if not facts:
        return Message(tr("I remember nothing yet. Tell me what to keep in mind, or type /memory I am vegetarian"))
    last_page = (len(facts) - 1) // PAGE_SIZE
    page = min(page, last_page)
    shown = list(enumerate(facts, 1))[page * PAGE_SIZE :][:PAGE_SIZE]
    if len(facts) >= MOST_FACTS:
        heading = tr("Memory: {number} of {most} facts, full", number=len(facts), most=MOST_FACTS)
    else:
        heading = tr("Memory: {number} of {most} facts", number=len(facts), most=MOST_FACTS)
    forget = [ForgetFact(text=text, page=page).button(tr("Forget {number}", number=number)) for number, text in shown]
    paging = []
    if page > 0:
        paging.append(MemoryPage(page=page - 1).button(tr("‹ Earlier")))
    if page < last_page:
        paging.append(MemoryPage(page=page + 1).button(tr("More ›")))
    rows = (f"{number}. {text}" for number, text in shown)
    return Message(lines(bold(heading), *rows), [*in_rows(forget, 4), paging])
