"""What a card must say about a mail as things stand now: the access level, secrets, and doubtful recipients."""

from datetime import datetime

from tools.core.privacy.sealing.blanks import BLANK
from tools.core.privacy.secret_guard import SecretGuard
from tools.core.storage.db import Reader
from tools.core.text.i18n import tr
from tools.mail import identities, people, store
from tools.mail.mirror.mirrors import Mirrors
from tools.mail.store import Audience
from tools.mail.write import access
from tools.mail.write.access import MailAccess
from tools.mail.write.draft import Draft
from tools.people.owner import OwnAddresses

# How much of a thread is searched for what its people have already.
_NEWEST = 50


async def review(db: Reader, mirrors: Mirrors, guard: SecretGuard, draft: Draft, now: datetime) -> Draft:
    levels = {await mirror.account.address(db): await access.level(db, mirror.account) for mirror in mirrors}
    senders = [each for each in await identities.senders(db) if levels.get(each.account)]
    # A list knows the owner only by the address that it writes to.
    others = [] if draft.unsubscribes else [each.address for each in senders if each.address != draft.sender.address]
    found = {
        "may_send": levels.get(draft.account) == MailAccess.SEND,
        "leak": await guard.find(draft.written, await _known_to_each(db, draft)),
        "warnings": (*await _warnings(db, draft), *_blanks_warning(draft)),
        "send_at": draft.send_at if draft.send_at and draft.send_at > now else None,
        "other_senders": tuple(dict.fromkeys(others)),
        "names_mailbox": bool(draft.mailbox) and len(levels.keys() - {""}) > 1,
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
    if draft.unsubscribes:
        return []
    known = await people.everyone(db)
    own = OwnAddresses(await identities.own_addresses(db))
    new = [each for each in (*draft.to, *draft.cc) if each.address not in known and each.address not in own]
    if not new:
        return []
    first = tr("First mail to {people}.", people=", ".join(person.address for person in new))
    return [first, *known.warnings([(person.address, person.name) for person in new])]


def _blanks_warning(draft: Draft) -> list[str]:
    if BLANK not in f"{draft.subject}\n{draft.body}":
        return []
    return [
        tr(
            "{blank} stands for what may be a login code. To send the value, open that mail in /inbox, tap Unseal,"
            " and ask me again.",
            blank=BLANK,
        )
    ]
