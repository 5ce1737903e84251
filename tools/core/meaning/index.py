"""Keeping a vector for each text that a model may read, and finding the nearest ones."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Protocol

from tools.core.errors import Failure
from tools.core.feature import Feature
from tools.core.jobs import scheduler
from tools.core.jobs.scheduler import Job, JobKind
from tools.core.meaning.embedder import Child, Embedder, is_installed, not_installed
from tools.core.storage import app_state
from tools.core.storage.db import Database, Reader, Tx
from tools.core.text.i18n import ntr, tr
from tools.core.tool import Json

JOB = "meaning.embed"
POLL = timedelta(minutes=5)
# The process ends when it has not been needed for so long.
KEPT_WARM = timedelta(minutes=30)
AT_ONCE = 8
RELATED = 5
# In seconds. The background may have to fetch the model.
SEARCH_PATIENCE = 20.0
BACKGROUND_PATIENCE = 1800.0
# What a tool adds to an item that it found this way.
MARK = {"match": "by meaning only, so it may be unrelated"}

_MODEL = "meaning.model"
# As one row, since an object for each of 50,000 takes longer than ranking them.
_GATHERED = """SELECT json_group_array(key) FILTER (WHERE vector IS NULL),
    json_group_array(key) FILTER (WHERE vector IS NOT NULL), CAST(group_concat(vector, '') AS BLOB)"""


class Corpus(Protocol):
    """A feature's texts, by key. The schema erases a vector when its text changes or may no longer be read."""

    async def lacking(self, db: Reader) -> list[int]:
        """The keys of those that may be read and have no vector, newest first."""

    async def texts(self, db: Reader, keys: Sequence[int]) -> dict[int, str]:
        """Of those that a model may read now, as it may read them."""

    async def keep(self, tx: Tx, key: int, vector: bytes) -> None: ...

    async def erase(self, tx: Tx) -> None:
        """Every vector."""


@dataclass(frozen=True)
class Candidates:
    """SQL and its values for the `key` and `vector` of each text that passes a search's filters, newest first."""

    sql: str
    values: Sequence[object]


@dataclass(frozen=True)
class Related:
    """What a search found by meaning, the nearest first."""

    keys: list[int] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def added_to(self, more: Json) -> Json:
        """A result's further fields, with these warnings among them."""
        if not self.warnings:
            return more
        return more | {"status": "partial", "warnings": [*more.get("warnings", []), *self.warnings]}


class MeaningIndex:
    def __init__(self, db: Database, embedder: Embedder | None, corpora: Sequence[Corpus]) -> None:
        """With no `embedder` it finds nothing, and erases what an earlier one has made."""
        self._db = db
        self._embedder = embedder
        self._corpora = corpora
        self._needed_at = db.clock.now()
        self._problem: Failure | None = None
        self.feature = Feature(start=self._start)
        if embedder:
            job = JobKind(JOB, self._on_job, longest_backoff=3600, polls=True)
            self.feature = Feature(start=self._start, jobs=[job], status=self._status)

    def covers(self, query: str) -> bool:
        return self._embedder is not None and bool(query.strip())

    async def related(self, corpus: Corpus, query: str, candidates: Candidates, *, has_others: bool) -> Related:
        """For a query that it `covers`. A failure is a warning beside the search's other finds, or else is raised."""
        assert self._embedder is not None
        self._needed_at = self._db.clock.now()
        try:
            async with self._embedder.turn(SEARCH_PATIENCE) as child:
                return await self._related(child, corpus, query, candidates)
        except Failure as failure:
            self._problem = failure
            if has_others:
                return Related(warnings=[tr("Only exact words were searched. {reason}", reason=failure.message)])
            sentence = tr(
                "I found nothing by those exact words, and could not search by meaning. {reason}",
                reason=failure.message,
            )
            raise Failure(failure.code, sentence) from None

    async def _related(self, child: Child, corpus: Corpus, query: str, candidates: Candidates) -> Related:
        # Read only now, so that mail which was hidden while the model was loading takes no place in the ranking.
        [(without, having, stored)] = await self._db.read.all(
            f"{_GATHERED} FROM ({candidates.sql})", *candidates.values
        )
        lacking = json.loads(without)
        fresh = await self._embed(child, corpus, lacking[:AT_ONCE])
        warnings = []
        if len(lacking) > AT_ONCE:
            warnings.append(tr("Search by meaning is still being prepared, so it may miss something."))
        keys = [*fresh, *json.loads(having)]
        nearest = await child.nearest(query, [*fresh.values(), stored or b""], RELATED) if keys else []
        self._note_success()
        return Related([keys[position] for position in nearest], warnings)

    async def _embed(self, child: Child, corpus: Corpus, keys: Sequence[int]) -> dict[int, bytes]:
        """Returns the vectors that were kept."""
        if not keys:
            return {}
        # Read only now: a mail may have been sealed while we waited, or while the model was loading.
        texts = await corpus.texts(self._db.read, keys)
        readable = [key for key in keys if key in texts]
        vectors = dict(zip(readable, await child.embed([texts[key] for key in readable]), strict=True))
        self._note_success()
        async with self._db.write() as tx:
            current = await corpus.texts(tx, keys)
            kept = {key: vector for key, vector in vectors.items() if current.get(key) == texts[key]}
            for key, vector in kept.items():
                await corpus.keep(tx, key, vector)
        return kept

    def _note_success(self) -> None:
        self._needed_at = self._db.clock.now()
        self._problem = None

    async def _on_job(self, job: Job) -> datetime:
        assert self._embedder is not None
        try:
            for corpus in self._corpora:
                keys = await corpus.lacking(self._db.read)
                for start in range(0, len(keys), AT_ONCE):
                    async with self._embedder.turn(BACKGROUND_PATIENCE) as child:
                        await self._embed(child, corpus, keys[start : start + AT_ONCE])
        except Failure as failure:
            self._problem = failure
            raise
        if self._db.clock.now() - self._needed_at >= KEPT_WARM:
            await self._embedder.close()
        return self._db.clock.now() + POLL

    async def _start(self) -> None:
        model = self._embedder.model if self._embedder else ""
        earlier = await app_state.get(self._db.read, _MODEL) or ""
        if not (model or earlier):
            return
        async with self._db.write() as tx:
            if model != earlier:
                await app_state.put(tx, _MODEL, model)
                for corpus in self._corpora:
                    await corpus.erase(tx)
            if model:
                await scheduler.put(tx, JOB, "", tx.now)
            else:
                await scheduler.drop_all(tx, JOB)

    async def _status(self) -> list[str]:
        if not is_installed():
            return [f"⚠️ {not_installed().message}"]
        if self._problem:
            return [f"⚠️ {self._problem.message}"]
        waiting = sum([len(await corpus.lacking(self._db.read)) for corpus in self._corpora])
        if not waiting:
            return [tr("Search by meaning: ready")]
        return [ntr("Search by meaning: {n} text to prepare", "Search by meaning: {n} texts to prepare", waiting)]
