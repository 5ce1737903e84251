"""A mail as a model gets it: flat, fenced and bounded."""

from tools.core.caller import Caller
from tools.core.storage.db import Reader
from tools.core.text import fts
from tools.core.text.clean import clip, outside
from tools.core.time.times import iso
from tools.core.tool import Context, Json
from tools.mail import store
from tools.mail.content.flat import shorten_links
from tools.mail.letter import Authentication
from tools.mail.store import Audience, Mail

MOST_LISTED = 20
SAMPLES = 3
SAMPLE = 300


def item(mail: Mail, context: Context) -> Json:
    head = mail.head
    files = [outside(clip(each.name, 100)) for each in head.attachments[:MOST_LISTED]]
    if len(head.attachments) > MOST_LISTED:
        files.append(outside(f"and {len(head.attachments) - MOST_LISTED} more, by number"))
    # A door token does not learn that there are mailboxes beside its one.
    has_several = mail.among_several and (context.caller.mailboxes is None or len(context.caller.mailboxes) > 1)
    optional = {
        "account": mail.account if has_several else None,
        "deadline": mail.deadline,
        "snoozed_until": iso(mail.asleep_until, context.zone) if mail.asleep_until else None,
        "attachments": files,
        "unread": mail.unread,
        "sent_by_owner": mail.own,
        "sender_check": _sender_check(mail),
    }
    return {
        "id": mail.id,
        "thread_id": mail.thread,
        "from": outside(head.sender.label),
        "subject": outside(clip(head.subject, 300)),
        "date": iso(mail.received_at, context.zone),
        "kind": mail.kind,
    } | {name: value for name, value in optional.items() if value}


def _sender_check(mail: Mail) -> str | None:
    if mail.own:
        return None
    if mail.suspicion and mail.head.authentication != Authentication.FAIL:
        return mail.suspicion.doubt
    if mail.head.authentication == Authentication.PASS:
        return None
    return mail.head.authentication


def recipients(mail: Mail) -> Json:
    listed = {"to": mail.head.to, "cc": mail.head.cc}
    return {
        name: outside(clip(", ".join(each.label for each in people), 600)) for name, people in listed.items() if people
    }


async def written_to(db: Reader, address: str, skipped_thread: str = "") -> list[Mail]:
    """The owner's last mails to one person, as a guide to their tone."""
    if (expression := fts.match(address)) is None:
        return []
    condition = (
        "key IN (SELECT rowid FROM mail_index WHERE mail_index MATCH ?) AND own AND copy_of IS NULL AND thread != ?"
    )
    found = await store.select(
        db, Audience.MODEL, f"{condition} ORDER BY key DESC LIMIT 10", f"recipients : {expression}", skipped_thread
    )
    # What a model wrote would teach it its own tone.
    theirs = (mail for mail in found if not mail.head.marker and any(to.address == address for to in mail.head.to))
    return [mail for mail in theirs if mail.letter.text][:SAMPLES]


async def samples_for_a_reply(db: Reader, mail: Mail, caller: Caller) -> list[Mail]:
    if mail.own or mail.head.bulk or not caller.rights.sees_recipients:
        return []
    return await written_to(db, mail.head.sender.address, mail.thread)


def tone(samples: list[Mail]) -> Json:
    texts = [outside(clip(shorten_links(mail.letter.text[:5000]), SAMPLE)) for mail in samples]
    if not texts:
        return {}
    return {"how_the_owner_writes_to_them": texts}
