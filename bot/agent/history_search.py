"""`history_search`: what was said in past turns, except where that drew on text which is sealed by now."""

from zoneinfo import ZoneInfo

from pydantic import Field

from bot.agent import history
from bot.agent.history import Progress
from tools.core import cursors
from tools.core.errors import bad_call
from tools.core.privacy import provenance
from tools.core.privacy.provenance import Withheld
from tools.core.storage.db import Database, Row, instant
from tools.core.text import fts
from tools.core.text.clean import clip, outside, quoted
from tools.core.time.times import iso
from tools.core.tool import Arguments, Context, Json, ReadTool, Result

PAGE = 6
# Only the newest matches are ranked.
RANKED = 1000
EXCERPT = 600
MOST_LINES = 4

_MATCHES = "SELECT rowid AS id, rank FROM history_index WHERE history_index MATCH ? ORDER BY rowid DESC LIMIT ?"
_NEWEST = "SELECT id, 0 AS rank FROM turns WHERE NOT open ORDER BY id DESC LIMIT ?"


class Search(Arguments):
    query: str = Field(default="", max_length=500)
    cursor: str | None = None


class HistorySearch(ReadTool[Search]):
    name = "history_search"
    description = "Search past chats by a word or two."
    arguments = Search
    # No door token can hold it.
    scope = "history:read"

    def __init__(self, db: Database, withheld: Withheld) -> None:
        self._db = db.read
        self._withheld = withheld

    async def read(self, arguments: Search, context: Context) -> Result:
        expression = fts.match(arguments.query)
        if arguments.query and expression is None:
            raise bad_call("The query has no word in it.")
        found = await self._turns(expression)
        hidden = await self._hidden()
        chosen, cursor = cursors.page(
            [row for row in found if not _is_among(row, hidden)],
            lambda row: (row["rank"], -row["id"]),
            size=PAGE,
            query=expression,
            cursor=arguments.cursor,
        )
        items = []
        made_from: set[str] = set()
        for row in chosen:
            items.append(await self._item(row["id"], arguments.query, hidden, context.zone))
            made_from.update(await provenance.of(self._db, history.holder_of(row["conversation"])))
        # What is shown holds no secret of those, and naming them would end this conversation.
        made_from -= await self._withheld.among(self._db, made_from)
        more = {}
        if expression and len(found) == RANKED:
            more = {"status": "partial", "message": f"Only the newest {RANKED} matches were searched."}
        # Whatever the query, or a search could guess a code by whether anything was left out.
        if hidden:
            more["left_out"] = "Turns that drew on mail which is sealed by now are never searched."
        return Result(items, cursor, more, sources=sorted(made_from))

    async def _turns(self, expression: str | None) -> list[Row]:
        sql = "SELECT id, rank, conversation FROM ({}) JOIN turns USING (id)"
        if expression is None:
            return await self._db.all(sql.format(_NEWEST), RANKED)
        return await self._db.all(sql.format(_MATCHES), expression, RANKED)

    async def _hidden(self) -> dict[str, int]:
        """For each conversation that has drawn on sealed text, by its holder's name, the first turn that did."""
        first_turns = {}
        for holder, items in (await self._withheld.holders_of_secrets(self._db)).items():
            first_turns[holder] = min([await self._first_to_read(holder, item) for item in items])
        return first_turns

    async def _first_to_read(self, holder: str, item: str) -> int:
        """0 if a summary may have brought it in, or no turn has noted it."""
        conversation = history.conversation_of(holder)
        if any(history.conversation_of(other) < conversation for other in await provenance.holders_of(self._db, item)):
            return 0
        sql = (
            "SELECT min(turns.id) FROM turns, json_each(progress, '$.sources')"
            " WHERE turns.id IN (SELECT turn FROM history WHERE conversation = ?) AND value = ?"
        )
        return await self._db.value(sql, conversation, item) or 0

    async def _item(self, turn_id: int, query: str, hidden: dict[str, int], zone: ZoneInfo) -> Json:
        # What was decided is often in the turn after the one that names the subject.
        sql = "SELECT * FROM turns WHERE id >= ? AND NOT open ORDER BY id LIMIT 2"
        turn, *later = await self._db.all(sql, turn_id)
        later = [each for each in later if each["conversation"] == turn["conversation"] and not _is_among(each, hidden)]
        said = await history.said(self._db, turn["id"], turn["conversation"])
        item: Json = {"date": iso(instant(said[0]["at"]), zone), "text": _quote(said, query, EXCERPT)}
        for each in later:
            item["next"] = _quote(await history.said(self._db, each["id"], each["conversation"]), "", EXCERPT // 3)
        # Even when empty, this makes the result count as outside text, which the model's answer may repeat. That
        # answer is not fenced so itself: an address in outside text becomes clickable.
        if any(Progress.model_validate_json(each["progress"]).read_outside for each in (turn, *later)):
            item["from_others"] = outside(_excerpt(said[0]["others"], query, EXCERPT))
        return item


def _is_among(turn: Row, hidden: dict[str, int]) -> bool:
    first = hidden.get(history.holder_of(turn["conversation"]))
    return first is not None and turn["id"] >= first


def _quote(said: list[Row], query: str, size: int) -> str:
    """The request, and the last things said in answer, those with a word of the query first."""
    words = fts.words(query)
    answers = sorted(
        said[1:], key=lambda row: (any(word in fts.folded(row["plain_text"]) for word in words), row["id"])
    )
    kept = sorted([said[0], *answers[1 - MOST_LINES :]], key=lambda row: row["id"])
    return quoted("\n".join(_excerpt(row["plain_text"], query, size) for row in kept))


def _excerpt(text: str, query: str, size: int) -> str:
    """A long text keeps its start, which names the speaker, and then the part around the first word found."""
    folded = fts.folded(text)
    found = min((at for word in fts.words(query) if (at := folded.find(word)) >= 0), default=0)
    if len(text) <= size or found < size // 2:
        return clip(text, size)
    return clip(f"{text[: size // 8]}…{text[found - size // 4 :]}", size)
