"""How far back the mirror reaches. Rules and open items keep to `store.WINDOW` whatever it is."""

import re
from datetime import timedelta

from tools.core.errors import invalid
from tools.core.storage.db import Reader
from tools.core.storage.preferences import Preference
from tools.core.text import typed as words
from tools.core.text.i18n import deferred, tr
from tools.mail.store import WINDOW

MOST_DAYS = 3650


def _parse(typed: str) -> int:
    found = re.fullmatch(r"([0-9]{1,4})", words.without(words.flat(typed), words.days()).replace(",", ""))
    if found is None or not WINDOW.days <= int(found[1]) <= MOST_DAYS:
        raise invalid(tr("Give a number of days from {least} to {most}.", least=WINDOW.days, most=MOST_DAYS))
    return int(found[1])


MAIL_DAYS = Preference(
    name="mail_days",
    label=deferred("Days of mail to keep"),
    default=WINDOW.days,
    stored_as=int,
    parse=_parse,
    show=str,
    suggestions=["30", "90", "365"],
)


async def kept(db: Reader) -> timedelta:
    return timedelta(days=await MAIL_DAYS.get(db))
