"""The mail that a reply quotes: taken when the card is made, and checked again when the reply leaves."""

from zoneinfo import ZoneInfo

from tools.core.outbox.message import unmarked
from tools.core.privacy.sealing.blanks import blanked
from tools.core.storage.db import Reader
from tools.core.text.clean import clip
from tools.core.text.i18n import english
from tools.core.time.times import show_time
from tools.mail import store
from tools.mail.store import Audience, Mail
from tools.mail.write.draft import Draft, Quote

LONGEST = 20_000


def of(mail: Mail, zone: ZoneInfo) -> Quote | None:
    """What its sender wrote, without the earlier mail that they quoted: the card shows none of it."""
    text = unmarked("\n".join(mail.letter.text.splitlines())).strip("\n")
    if not text.strip():
        return None
    author = mail.head.author.label
    # Its recipients need not speak the owner's language.
    attribution = f"On {english(show_time(mail.received_at, zone))}, {author} wrote:"
    return Quote(author=author, at=mail.received_at, attribution=attribution, text=clip(text, LONGEST))


async def as_it_may_leave(db: Reader, draft: Draft) -> Quote | None:
    """None if its mail is sealed or gone by now. What has been blanked since is blanked in it."""
    if draft.quote is None or draft.parent is None:
        return None
    found = await store.select_heads(db, Audience.MODEL, "id = ?", draft.parent.id)
    if not found:
        return None
    blanks = found[0].blanks
    quote = draft.quote
    return quote.model_copy(
        update={"attribution": blanked(quote.attribution, blanks), "text": blanked(quote.text, blanks)}
    )
