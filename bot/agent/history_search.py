"""`history_search`: what was said in past turns, except in conversations that read mail which is sealed by now."""

import json
from zoneinfo import ZoneInfo

from pydantic import Field

from bot.agent import history
from bot.agent.history import Progress
from tools.core import cursors
from tools.core.errors import Code, Failure, invalid
from tools.core.privacy import provenance
from tools.core.storage.db import Database, Row, instant
from tools.core.text import fts
from tools.core.text.clean import clip, outside, quoted
from tools.core.time.times import iso
from tools.core.tool import Arguments, Context, Json, Origin, ReadTool, Result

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
    description = "Search past conversations with the owner. Every word must match, so give one or two key words."
    arguments = Search
    # No door token can hold it.
    scope = "history:read"

    def __init__(self, db: Database) -> None:
        self._db = db.read

    async def read(self, arguments: Search, context: Context) -> Result:
        if context.caller.origin == Origin.DOOR:
            raise Failure(Code.DENIED, "Past conversations can be searched from the chat only.")
        expression = fts.match(arguments.query)
        if arguments.query and expression is None:
            raise invalid("The query has no word in it.")
        found = await self._db.all(
            f"SELECT id, rank, conversation FROM ({_MATCHES if expression else _NEWEST}) JOIN turns USING (id)",
            *filter(None, [expression, RANKED]),
        )
        holders = {row["conversation"]: history.holder_of(row["conversation"]) for row in found}
        hidden = await self._tainted(list(holders.values()))
        shown = [row for row in found if holders[row["conversation"]] not in hidden]
        chosen, cursor = cursors.page(
            shown, lambda row: (row["rank"], -row["id"]), size=PAGE, query=expression, cursor=arguments.cursor
        )
        items = [await self._item(row["id"], arguments.query, context.zone) for row in chosen]
        made_from = {item for row in chosen for item in await provenance.of(self._db, holders[row["conversation"]])}
        cut = {"status": "partial", "message": f"Only the newest {RANKED} matches were searched."}
        return Result(items, cursor, cut if expression and len(found) == RANKED else {}, sources=sorted(made_from))

    async def _tainted(self, holders: list[str]) -> set[str]:
        """Most conversations have read no mail, and cost no question of their own."""
        sql = "SELECT DISTINCT holder FROM sources WHERE holder IN (SELECT value FROM json_each(?))"
        readers = await self._db.all(sql, json.dumps(holders))
        return {holder for (holder,) in readers if await provenance.is_tainted(self._db, holder)}

    async def _item(self, turn_id: int, query: str, zone: ZoneInfo) -> Json:
        # What was decided is often in the turn after the one that names the subject.
        sql = "SELECT * FROM turns WHERE id >= ? AND NOT open ORDER BY id LIMIT 2"
        turn, *later = await self._db.all(sql, turn_id)
        later = [each for each in later if each["conversation"] == turn["conversation"]]
        said = await history.said(self._db, turn["id"], turn["conversation"])
        item: Json = {"date": iso(instant(said[0]["at"]), zone), "text": _quote(said, query, EXCERPT)}
        for each in later:
            item["next"] = _quote(await history.said(self._db, each["id"], each["conversation"]), "", EXCERPT // 3)
        # Even when empty, this makes the result count as outside text, which the model's answer may repeat. That
        # answer is not fenced so itself: an address in outside text becomes clickable.
        if any(Progress.model_validate_json(each["progress"]).read_outside for each in (turn, *later)):
            item["from_others"] = outside(_excerpt(said[0]["others"], query, EXCERPT))
        return item


def _quote(said: list[Row], query: str, size: int) -> str:
    """The request, and the last things said in answer, those with a word of the query first."""
    words = fts.words(query)
    answers = sorted(said[1:], key=lambda row: (any(word in fts.folded(row["gist"]) for word in words), row["id"]))
    kept = sorted([said[0], *answers[1 - MOST_LINES :]], key=lambda row: row["id"])
    return quoted("\n".join(_excerpt(row["gist"], query, size) for row in kept))


def _excerpt(text: str, query: str, size: int) -> str:
    """A long text keeps its start, which names the speaker, and then the part around the first word found."""
    folded = fts.folded(text)
    found = min((at for word in fts.words(query) if (at := folded.find(word)) >= 0), default=0)
    if len(text) <= size or found < size // 2:
        return clip(text, size)
    return clip(f"{text[: size // 8]}…{text[found - size // 4 :]}", size)
