"""From the check of a mail to its promises. The small model proposes them, and code decides which are kept."""

from collections.abc import Sequence
from datetime import date
from zoneinfo import ZoneInfo

from pydantic import BaseModel

from tools.core.errors import Failure
from tools.core.ids import fingerprint
from tools.core.open_items.item import Standing
from tools.core.outbox import links
from tools.core.storage.db import Reader, Tx
from tools.core.storage.preferences import switch
from tools.core.text import fts
from tools.core.text.clean import one_line
from tools.core.text.i18n import deferred
from tools.core.time.times import parse_iso
from tools.mail import identities
from tools.mail.content.history import own_words
from tools.mail.letter import Authentication, Person
from tools.mail.promises import closing, store
from tools.mail.promises.promise import LONGEST_WHAT, Promise
from tools.mail.read import views
from tools.mail.store import RECENT, Mail
from tools.mail.triage import senders
from tools.mail.triage.senders import SenderRule
from tools.people.owner import OwnAddresses

PROMISES = switch("promises", deferred("Promises from mail"))

MOST_IN_A_MAIL = 3
# In letters. A shorter quote would be found in any mail.
_SHORTEST_QUOTE = 5
_LONGEST_QUOTE = 200


class Claim(BaseModel, defer_build=True):
    """A promise, as the small model reads it."""

    what: str
    due: str = ""
    quote: str


async def take_in(tx: Tx, mail: Mail, claims: Sequence[Claim], delivers: str, zone: ZoneInfo) -> None:
    """Mail is checked in any order, so what follows from it is worked out from all that is stored."""
    if not (claims or delivers) or not await PROMISES.get(tx) or not await _may_speak(tx, mail):
        return
    await tx.run("UPDATE mail SET delivers = ? WHERE key = ?", _phrase(delivers), mail.key)
    others = await _other_side(tx, mail)
    # Of older mail, which is checked only when a search meets it, nobody knows what came after.
    if others and tx.now - mail.received_at <= RECENT and await _concerns_the_owner(tx, mail):
        for claim in _borne_out(claims, mail)[:MOST_IN_A_MAIL]:
            await store.add(tx, _promise(tx, claim, mail, others[0], zone))
    for person in others:
        await closing.settle(tx, person.address, zone, mine=mail.own)


async def _may_speak(db: Reader, mail: Mail) -> bool:
    """Whether a person wrote it who may be who they say."""
    if mail.own:
        return not mail.head.automatic
    if mail.suspicion or mail.head.authentication == Authentication.FAIL or mail.head.automatic:
        return False
    return await senders.rule_for(db, mail.head.sender.address) != SenderRule.MUTE


async def _other_side(db: Reader, mail: Mail) -> list[Person]:
    own = OwnAddresses(await identities.own_addresses(db))
    people = [*mail.head.to, *mail.head.cc] if mail.own else [mail.blanked().head.sender]
    return [person for person in people if person.address and person.address not in own]


async def _concerns_the_owner(db: Reader, mail: Mail) -> bool:
    """A salesman's "I'll call you on Tuesday" does not, nor what a colleague promises to someone else."""
    if mail.own:
        return True
    own = OwnAddresses(await identities.own_addresses(db))
    if mail.head.bulk or not any(person.address in own for person in mail.head.to):
        return False
    # +key: go by the thread.
    earlier = "SELECT 1 FROM mail WHERE thread = ? AND own AND +key < ?"
    return mail.known or await db.one(earlier, mail.thread, mail.key) is not None


def _borne_out(claims: Sequence[Claim], mail: Mail) -> list[Claim]:
    """Those whose words stand in what the sender wrote, and not in what they quote or forward."""
    if not claims:
        return []
    written = _letters(own_words(mail.blanked().letter.text, mail.head.subject))
    found = []
    for claim in claims:
        quote = _letters(claim.quote)
        if _phrase(claim.what) and len(quote) >= _SHORTEST_QUOTE and quote in written:
            found.append(claim)
    return found


def _letters(text: str) -> str:
    return "".join(fts.words(text))


def _phrase(text: str) -> str:
    return links.defused(one_line(text, LONGEST_WHAT)).rstrip(".")


def _promise(tx: Tx, claim: Claim, mail: Mail, other: Person, zone: ZoneInfo) -> Promise:
    # The same for the mail's copy in another mailbox.
    name = [mail.head.message_id or mail.id, other.address, _letters(claim.quote), _phrase(claim.what)]
    return Promise(
        id=f"pr_{fingerprint(name)[:10]}",
        mine=mail.own,
        address=other.address,
        who=(other.safe_name or other.label) if mail.own else views.who(mail),
        what=_phrase(claim.what),
        due=_due(claim.due, mail.received_at.astimezone(zone).date()),
        made_at=mail.received_at,
        noted_at=tx.now,
        after=mail.key,
        standing=Standing.TRUSTED if mail.own else mail.standing,
        mail=mail.id,
        account=mail.account,
        quote=links.defused(one_line(claim.quote, _LONGEST_QUOTE)),
    )


def _due(said: str, written: date) -> str | None:
    try:
        due = parse_iso(said, "due").isoformat()[:16]
    except Failure:
        return None
    if due < written.isoformat():
        return None
    return due
