"""The small model's check of each mail that the rules let through or blanked. It can seal more, and never unseal."""

import asyncio
import json
import logging
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial
from importlib.resources import files
from typing import Literal
from zoneinfo import ZoneInfo

from pydantic import BaseModel, ValidationError

from tools.core.errors import Code, Failure
from tools.core.jobs import scheduler
from tools.core.jobs.background import Tasks
from tools.core.jobs.scheduler import Job
from tools.core.outbox import outages, outbox
from tools.core.small_model import BudgetShare, RequestRefused, ShareSpent, SmallModel
from tools.core.storage import app_state
from tools.core.storage.db import Database, Reader, Tx
from tools.core.text.catalogues import ENGLISH
from tools.core.text.clean import clip, one_line, outside
from tools.core.text.i18n import current_language, english, tr
from tools.core.time.times import DAY, parse_iso, show_time
from tools.core.time.zones import OwnerZone
from tools.core.tool import Json
from tools.mail import notices, store
from tools.mail.content.flat import shorten_links
from tools.mail.promises import intake
from tools.mail.store import RECENT, Audience, Mail
from tools.mail.triage import checker_trial, senders
from tools.mail.triage.rules import Judgement, MailKind

log = logging.getLogger(__name__)

JOB = "mail.check"
_WARNING = "checker_warning"

RETRY_JOB = "mail.check_again"
BETWEEN_RETRIES = timedelta(hours=1)

TRIAGE = BudgetShare("triage", 0.2)
ON_DEMAND = BudgetShare("search", 0.1)
AT_ONCE = 5
MOST_FAILED_CHECKS = 3
# After a spent budget or a refused key, which no quick retry cures.
REST = timedelta(minutes=10)
# Of a long mail the model gets the start and the end. The rules have read all of it.
START = 9000
END = 2000
HISTORY = 2000

# Hidden only for want of a check. Spam and closed threads reach the small model no more than any other.
# +folder, +verdict: use the small index `mail_unsure`, whose condition the first line repeats.
UNSURE = """(verdict = 'unchecked' OR verdict = 'skipped') AND +folder != 'spam'
    AND NOT EXISTS (SELECT 1 FROM withheld WHERE item = m.id)"""
CHECKABLE = f"{UNSURE} AND +verdict = 'unchecked' AND failed_checks < {MOST_FAILED_CHECKS}"

# `what` and `delivers` are compared word by word, so they must not differ by their case.
_IN_ANOTHER_LANGUAGE = (
    "\nWrite `reason`, `what` and `delivers` in {language}, whatever the mail's language. Give `what` and `delivers`"
    " in the nominative or the infinitive, as they would stand after a colon. Never translate `quote`.\n"
)

_PROMISE: Json = {
    "type": "object",
    "properties": {"what": {"type": "string"}, "due": {"type": "string"}, "quote": {"type": "string"}},
    "required": ["what", "due", "quote"],
    "additionalProperties": False,
}
SCHEMA: Json = {
    "type": "object",
    "properties": {
        "sealed": {"type": "boolean"},
        "kind": {"type": "string", "enum": ["needs_reply", "important", "fyi", "bulk"]},
        "reason": {"type": "string"},
        "deadline": {"type": "string"},
        "urgent": {"type": "boolean"},
        "event": {"type": "boolean"},
        "promises": {"type": "array", "items": _PROMISE},
        "delivers": {"type": "string"},
    },
    "required": ["sealed", "kind", "reason", "deadline", "urgent", "event", "promises", "delivers"],
    "additionalProperties": False,
}


class _Answer(BaseModel, defer_build=True):
    sealed: bool
    kind: Literal["needs_reply", "important", "fyi", "bulk"]
    reason: str
    deadline: str | None = None
    urgent: bool = False
    event: bool = False
    promises: list[intake.Claim] = []
    delivers: str = ""


def instructions() -> str:
    """In English. They ask for what the owner will read in the owner's language."""
    language = current_language()
    text = (files("tools.mail.triage") / "model_check.md").read_text(encoding="utf-8")
    if language is not ENGLISH:
        text += _IN_ANOTHER_LANGUAGE
    return text.format(language=language.english_name)


async def seals(ask: Callable[[str, str, Json], Awaitable[str]], mail: str) -> bool | None:
    """Whether a model seals that mail, or None if its answer does not fit."""
    try:
        return _Answer.model_validate_json(await ask(instructions(), mail, SCHEMA)).sealed
    except ValidationError:
        return None
    except Failure as failure:
        if failure.code != Code.INVALID:
            raise
        return None


def is_due(received_at: datetime, now: datetime) -> bool:
    """Older mail waits until a search matches it."""
    return now - received_at <= RECENT


class Checker:
    def __init__(self, db: Database, model: SmallModel | None, zone: OwnerZone, tasks: Tasks) -> None:
        """With no `model`, the rules are the whole check."""
        self._db = db
        self._model = model
        self._zone = zone
        self._tasks = tasks
        self._running: dict[int, asyncio.Task[Failure | None]] = {}
        self._slots = {share: asyncio.Semaphore(AT_ONCE) for share in (TRIAGE, ON_DEMAND)}
        self.problem: Failure | None = None
        self.has_model = model is not None
        self._trial: checker_trial.Trial | None = None
        self._on_trial = asyncio.Lock()

    async def status(self) -> list[str]:
        """What the last trial found wrong with the model."""
        if self._model and self._model.needs_trial and (warning := await app_state.get(self._db.read, _WARNING)):
            return [warning]
        return []

    async def _is_weak(self, model: SmallModel, share: BudgetShare) -> bool:
        """It is tried anew after each start, since a server can have another model under the same name."""
        if not model.needs_trial:
            return False
        async with self._on_trial:
            if self._trial is None:
                self._trial = await checker_trial.run(partial(seals, partial(model.ask, share)))
                warning = _warning(model, self._trial)
                async with self._db.write() as tx:
                    if await app_state.put(tx, _WARNING, warning) and warning:
                        await outbox.send(tx, warning)
            return self._trial.is_weak

    async def start(self, tx: Tx) -> None:
        if self._model:
            await tx.run("UPDATE mail SET failed_checks = 0 WHERE verdict = 'unchecked' AND failed_checks")
            await scheduler.put(tx, JOB, "", tx.now)
        else:
            await tx.run("UPDATE mail SET verdict = iif(blanked, 'sealed', 'open') WHERE verdict = 'unchecked'")
            await store.note_readable(tx)

    async def on_job(self, job: Job) -> None:
        if not (keys := await self.due(self._db.read, AT_ONCE)):
            self.problem = None
            return
        failures = dict(zip(keys, await asyncio.gather(*(self._begin(key, TRIAGE) for key in keys)), strict=True))
        if None in failures.values():
            # The model works, so a request that it refused was refused for that mail's sake.
            refused = [key for key, failure in failures.items() if isinstance(failure, RequestRefused)]
            for key in refused:
                del failures[key]
                async with self._db.write() as tx:
                    await _count_failure(tx, key)
        self.problem = next(filter(None, failures.values()), None)
        # Its spent share of our own budget is no broken connection.
        if not isinstance(self.problem, ShareSpent):
            await outages.observe(self._db, "Checking new mail", _as_told(self.problem), tr("Checking new mail"))
        if self.problem and self.problem.retryable:
            raise self.problem
        async with self._db.write() as tx:
            await scheduler.put(tx, JOB, "", tx.now + REST if self.problem else tx.now)

    async def on_retry(self, job: Job) -> None:
        """One more try for the last day's mail on which the model kept failing."""
        async with self._db.write() as tx:
            await allow_one_more_try(tx, tx.now - DAY)

    async def due(self, db: Reader, limit: int) -> list[int]:
        """Of the last week, new mail first. No flood of strangers' mail uses up the budget ahead of known people's."""
        recent = f"SELECT key FROM mail AS m WHERE {CHECKABLE} AND key >= ?"
        sql = f"{recent} ORDER BY own OR {senders.TRUSTED} DESC, key DESC LIMIT ?"
        return [key for (key,) in await db.all(sql, store.key_at(self._db.clock.now() - RECENT), limit)]

    async def check(self, keys: Sequence[int], patience: float) -> None:
        """Check those that a search has matched. Checks that outlast `patience` go on."""
        sql = f"SELECT key FROM mail AS m WHERE key IN (SELECT value FROM json_each(?)) AND {CHECKABLE}"
        if wanted := [key for (key,) in await self._db.read.all(sql, json.dumps(list(keys)))]:
            await asyncio.wait([self._begin(key, ON_DEMAND) for key in wanted], timeout=max(patience, 0))

    async def finish(self, patience: float) -> None:
        """Wait for the checks that are next anyway, unless the model is known to be out."""
        if self.problem is None and (keys := await self.due(self._db.read, AT_ONCE)):
            await asyncio.wait([self._begin(key, TRIAGE) for key in keys], timeout=patience)

    def _begin(self, key: int, share: BudgetShare) -> asyncio.Task[Failure | None]:
        if key not in self._running:
            self._running[key] = self._tasks.spawn(self._check(key, share))
            self._running[key].add_done_callback(lambda _: self._running.pop(key))
        return self._running[key]

    async def _check(self, key: int, share: BudgetShare) -> Failure | None:
        """Returns what keeps the model from checking any mail."""
        async with self._slots[share]:
            found = await store.select(self._db.read, Audience.OWNER, f"key = ? AND {CHECKABLE}", key)
            if not found or self._model is None:
                return None
            zone = await self._zone.get(self._db.read)
            answer = None
            try:
                is_weak = await self._is_weak(self._model, share)
                said = await self._model.ask(share, instructions(), presented(found[0], zone), SCHEMA)
                answer = _Answer.model_validate_json(said)
            except Failure as failure:
                if failure.code != Code.INVALID:
                    return failure
            except ValidationError:
                log.warning("The small model's answer about %s does not fit its schema", found[0].id)
        async with self._db.write() as tx:
            if answer is None:
                await _count_failure(tx, key)
            # A weak checker's word does not clear what the rules alone would seal.
            elif answer.sealed or (is_weak and await tx.value("SELECT blanked FROM mail WHERE key = ?", key)):
                await store.seal(tx, found[0].id)
            else:
                await tx.run("UPDATE mail SET dated = ? WHERE key = ?", answer.event, key)
                await _open(tx, found[0], _judgement(answer, found[0]), zone)
                await intake.take_in(tx, found[0], answer.promises, answer.delivers, zone)
            # However it ends, later mail may have waited for it.
            await store.note_readable(tx)
        return None


def _warning(model: SmallModel, trial: checker_trial.Trial) -> str:
    if trial.fault is None:
        return ""
    # Translators: {fault} is one or two whole sentences. SMALL_MODEL is a setting's name.
    sentence = tr(
        "{model} is not fit to check your mail. {fault} Choose a stronger SMALL_MODEL.",
        model=model.name,
        fault=trial.fault,
    )
    return f"⚠️ {sentence}"


def _as_told(problem: Failure | None) -> Failure | None:
    """A fault that no retry cures is told at once, with what it means for mail."""
    if problem is None or problem.retryable:
        return problem
    return Failure(Code.DENIED, f"⚠️ {not_checking(problem)}")


def not_checking(problem: Failure) -> str:
    return tr("New mail is not being checked, so the model cannot see it. {reason}", reason=problem.message)


async def _count_failure(tx: Tx, key: int) -> None:
    failed = await tx.value(
        "UPDATE mail SET failed_checks = failed_checks + 1 WHERE key = ? RETURNING failed_checks", key
    )
    if failed == MOST_FAILED_CHECKS:
        await scheduler.put(tx, RETRY_JOB, "", tx.now + BETWEEN_RETRIES)


async def allow_one_more_try(tx: Tx, since: datetime) -> None:
    sql = "UPDATE mail SET failed_checks = ?1 - 1 WHERE verdict = 'unchecked' AND failed_checks >= ?1 AND key >= ?2"
    await tx.run(sql, MOST_FAILED_CHECKS, store.key_at(since))
    await scheduler.put(tx, JOB, "", tx.now)


def presented(mail: Mail, zone: ZoneInfo) -> str:
    mail = mail.blanked()
    head = mail.head
    text = shorten_links(mail.letter.text)
    rows = [
        f"From: {head.sender.label}",
        f"To: {clip(', '.join(map(str, head.to)), 300)}",
        f"Cc: {clip(', '.join(map(str, head.cc)), 300)}",
        f"Subject: {head.subject}",
        f"Attachments: {clip(', '.join(each.name for each in head.attachments), 300)}",
        "",
        text if len(text) <= START + END else f"{text[:START]}\n[…]\n{text[-END:]}",
        f"\nQuoted from earlier mail:\n{shorten_links(mail.letter.history)[:HISTORY]}" if mail.letter.history else "",
    ]
    fenced = outside("\n".join(rows))
    how = "The owner sent this" if mail.own else f"The owner ({mail.account}) received this"
    return f"{how} on {english(show_time(mail.received_at, zone))}.\n{fenced}"


def _judgement(answer: _Answer, mail: Mail) -> Judgement:
    kind = MailKind(answer.kind)
    deadline = None
    if kind in (MailKind.NEEDS_REPLY, MailKind.IMPORTANT):
        deadline = mail.deadline
        with suppress(Failure):
            deadline = parse_iso(answer.deadline or "", "deadline").isoformat()[:16]
    if mail.own:
        kind = MailKind.WAITING if kind == MailKind.NEEDS_REPLY else MailKind.FYI
    elif mail.head.bulk and kind == MailKind.FYI:
        kind = MailKind.BULK
    return Judgement(kind, one_line(answer.reason, 140), deadline, answer.urgent)


async def _open(tx: Tx, mail: Mail, judgement: Judgement, zone: ZoneInfo) -> None:
    sql = (
        "UPDATE mail SET verdict = 'open', judged = ?1, reason = ?2, summary = ?2, deadline = ?3, urgent = ?5"
        " WHERE key = ?4 AND verdict = 'unchecked'"
    )
    await tx.run(sql, judgement.kind, judgement.reason, judgement.deadline, mail.key, judgement.urgent)
    await senders.rank(tx, [mail.key])
    if judgement.urgent:
        await notices.push(tx, [mail.key], [mail.key], zone)
