"""Judging each mail's sender once: a failed check, a look-alike domain, or a known name on another address."""

from collections.abc import Sequence
from dataclasses import dataclass

from tools.core.jobs import scheduler
from tools.core.jobs.scheduler import Job
from tools.core.storage.db import Database, Tx
from tools.mail import people, store
from tools.mail.letter import Authentication, Head
from tools.mail.triage import senders
from tools.mail.triage.rules import is_machine
from tools.people.known import Doubt, Suspicion

JOB = "mail.judge"
AGAIN_JOB = "mail.judge_again"
AT_ONCE = 300


@dataclass(frozen=True)
class Arrival:
    key: int
    head: Head
    own: bool


async def judge(tx: Tx, arrivals: Sequence[Arrival]) -> None:
    """In the order of their time, so that a sender is held against those whom the owner had written to by then."""
    if not arrivals:
        return
    known = await people.everyone(tx)
    doubted = set()
    rows: list[tuple[str, str, int]] = []
    for arrival in sorted(arrivals, key=lambda each: each.key):
        sender = arrival.head.sender
        suspicion = None
        if arrival.own:
            for person in people.recipients(arrival.head):
                if person.address not in doubted:
                    known.add(person.address, person.name)
        elif suspicion := known.of_sender(sender.address, sender.name, by_program=_is_by_a_program(arrival.head)):
            doubted.add(sender.address)
        elif arrival.head.authentication == Authentication.FAIL:
            suspicion = Suspicion(Doubt.FAILED_CHECK)

        if suspicion:
            rows.append((suspicion.doubt, suspicion.resembles, arrival.key))
        else:
            rows.append(("", "", arrival.key))
    await tx.run_many("UPDATE mail SET doubt = ?, resembles = ? WHERE key = ? AND doubt IS NULL", rows)


def _is_by_a_program(head: Head) -> bool:
    """Surely, as its domain vouches for it."""
    is_automatic = head.bulk or head.automatic or is_machine(head.sender.address)
    return is_automatic and head.authentication == Authentication.PASS


async def judge_strangers_again(tx: Tx) -> None:
    """The first load goes back in time, so it meets many a sender before the person whom they imitate."""
    await people.unlearn_look_alikes(tx)
    await tx.run(
        "UPDATE mail SET doubt = NULL WHERE doubt = '' AND NOT own AND sender NOT IN (SELECT address FROM mail_people)"
    )
    await scheduler.put(tx, JOB, "", tx.now)


async def on_job(db: Database, job: Job) -> None:
    """Judge what is stored without a judgement."""
    async with db.write() as tx:
        unjudged = "SELECT key, head, own FROM mail LEFT JOIN mail_texts USING (key) WHERE doubt IS NULL"
        rows = await tx.all(f"{unjudged} ORDER BY key DESC LIMIT ?", AT_ONCE)
        await judge(tx, [Arrival(key, Head.model_validate_json(head or "{}"), own) for key, head, own in rows])
        await senders.rank(tx, [row["key"] for row in rows])
        if rows:
            await store.note_readable(tx)
        if len(rows) == AT_ONCE:
            await scheduler.put(tx, JOB, "", tx.now)


async def on_again_job(db: Database, job: Job) -> None:
    """For the mail and the people that an earlier release has stored."""
    async with db.write() as tx:
        await judge_strangers_again(tx)
