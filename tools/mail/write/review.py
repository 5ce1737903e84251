"""What a card must say about a mail as things stand now: the access level, secrets, and doubtful recipients."""

from datetime import datetime

from tools.core.privacy.secret_guard import SecretGuard
from tools.core.storage.db import Reader
from tools.mail import people, store
from tools.mail.accounts import MailAccount
from tools.mail.letter import Person
from tools.mail.store import Audience
from tools.mail.write import access, addresses
from tools.mail.write.access import MailAccess
from tools.mail.write.draft import Draft

# How much of a thread is searched for what its people have already.
_NEWEST = 50


async def review(db: Reader, account: MailAccount, guard: SecretGuard, draft: Draft, now: datetime) -> Draft:
    found = {
        "may_send": await access.level(db, account) == MailAccess.SEND,
        "leak": await guard.find(draft.written, await _known_to_each(db, draft)),
        "warnings": tuple(await _warnings(db, draft)),
        "send_at": draft.send_at if draft.send_at and draft.send_at > now else None,
    }
    return draft.model_copy(update=found)


async def _known_to_each(db: Reader, draft: Draft) -> list[str]:
    if draft.parent is None:
        return []
    in_thread = "thread = (SELECT thread FROM mail WHERE id = ?) ORDER BY key DESC LIMIT ?"
    known: dict[str, list[str]] = {address: [] for address in draft.recipients}
    for mail in await store.select(db, Audience.MODEL, in_thread, draft.parent.id, _NEWEST):
        its_people = (mail.head.sender, *mail.head.to, *mail.head.cc, *mail.head.reply_to)
        for address in known.keys() & {person.address for person in its_people}:
            known[address] += [*map(str, its_people), mail.head.subject, mail.letter.text, mail.letter.history]
    return ["\n".join(texts) for texts in known.values()]


async def _warnings(db: Reader, draft: Draft) -> list[str]:
    familiar = {*await people.known(db, draft.recipients), draft.sender.address}
    new = [person for person in (*draft.to, *draft.cc) if person.address not in familiar]
    if not new or draft.unsubscribes:
        return []
    domains = {*await people.domains(db), draft.sender.address.rpartition("@")[2]}
    doubts = [await _doubt(db, person, domains) for person in new]
    return [f"First mail to {', '.join(person.address for person in new)}.", *filter(None, doubts)]


async def _doubt(db: Reader, person: Person, domains: set[str]) -> str | None:
    domain = person.address.rpartition("@")[2]
    if imitated := addresses.imitated(domain, domains):
        return f"Look-alike: {domain} is not {imitated}, which you know."
    if addresses.has_mixed_letters(domain):
        return f"Look-alike: {domain} mixes letters of several alphabets."
    if other := await people.namesake(db, person):
        return f"Look-alike: you have written to {other}, and this is {person.address}."
    return None
