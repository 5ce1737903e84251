"""What a card must say about a mail as things stand now: the access level, secrets, and doubtful recipients."""

from datetime import datetime

from tools.core.privacy.leaks import LeakKind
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
from tools.mail.write.files import views as file_views
from tools.people.owner import OwnAddresses

# How much of a thread is searched for what its people have already.
_NEWEST = 50


async def review(db: Reader, mirrors: Mirrors, guard: SecretGuard, draft: Draft, now: datetime) -> Draft:
    levels = {await mirror.account.address(db): await access.level(db, mirror.account) for mirror in mirrors}
    senders = [each for each in await identities.senders(db) if levels.get(each.account)]
    # A list knows the owner only by the address that it writes to.
    others = [] if draft.unsubscribes else [each.address for each in senders if each.address != draft.sender.address]
    own = OwnAddresses(await identities.own_addresses(db))
    draft, on_quote = await _with_reviewed_quote(guard, draft, own)
    found = {
        "may_send": levels.get(draft.account) == MailAccess.SEND,
        "leak": await guard.find(draft.written, await _known_to_each(db, draft)),
        "warnings": (
            *await _warnings(db, draft, own),
            *file_views.warnings(draft, own),
            *on_quote,
            *_blanks_warning(draft),
        ),
        "send_at": draft.send_at if draft.send_at and draft.send_at > now else None,
        "other_senders": tuple(dict.fromkeys(others)),
        "names_mailbox": bool(draft.mailbox) and len(levels.keys() - {""}) > 1,
    }
    return draft.model_copy(update=found)


async def _with_reviewed_quote(guard: SecretGuard, draft: Draft, own: OwnAddresses) -> tuple[Draft, list[str]]:
    """The card does not show the quote's text, so it warns when that goes to someone new."""
    new: tuple[str, ...] = ()
    warnings = []
    if draft.quote and draft.parent:
        new = tuple(each for each in draft.recipients if each not in draft.parent.had_by and each not in own)
    # Ordinary mail is full of links with encoded strings, and no model wrote them.
    if new and draft.quote and await guard.find(draft.quote.text) not in (None, LeakKind.ENCODED):
        without = draft.model_copy(update={"quote": None, "new_to_quote": ()})
        return without, [tr("The mail that it answers holds a key or code, so it is not quoted.")]
    if new:
        # Translators: {people} are one or more addresses, and "it" is the reply on the card.
        warnings.append(tr("{people} never had the mail that it quotes.", people=", ".join(new)))
    return draft.model_copy(update={"new_to_quote": new}), warnings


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


async def _warnings(db: Reader, draft: Draft, own: OwnAddresses) -> list[str]:
    if draft.unsubscribes:
        return []
    known = await people.everyone(db)
    new = [each for each in draft.people if each.address not in known and each.address not in own]
    if not new:
        return []
    first = tr("First mail to {people}.", people=", ".join(person.address for person in new))
    return [first, *known.warnings([(person.address, person.name) for person in new])]


def _blanks_warning(draft: Draft) -> list[str]:
    in_a_file = any(file.origin and file.origin.has_blanks for file in draft.files)
    if BLANK not in f"{draft.subject}\n{draft.body}" and not in_a_file:
        return []
    return [
        tr(
            "{blank} stands for what may be a login code. To send the value, open that mail in /inbox,"
            " tap More and Show to assistant, and ask me again.",
            blank=BLANK,
        )
    ]
