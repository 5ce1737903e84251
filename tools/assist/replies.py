"""What code reads for the model when a request is about one mail, so that a reply takes one call."""

import re

from tools.assist.services import Services
from tools.core.caller import Caller
from tools.core.errors import Failure
from tools.core.feature import Feature, LookUp
from tools.core.time.times import DAY
from tools.mail.api import Mail

DAYS_AHEAD = 15
SHORTEST_MINUTES = 30

# It errs towards yes: a needless look costs a few lines, and a missed one costs a model call.
_OF_A_TIME = re.compile(
    r"""\b(?:
        meet(?:ing)? | call | appointment | availab\w+ | free | (?:re)?schedul\w+ | slots? | suits? | convenient
        | catch\ up | lunch | dinner | coffee | when | (?:what|which|a|some|good)\ (?:time|day|date)s?
        | (?:mon|tues|wednes|thurs|fri|satur|sun)day | tomorrow | (?:this|next)\ week(?:end)?
        | termin\w* | treffen | wann | zeit | passt | (?:mon|diens|donners|frei|sams|sonn)tag | mittwoch
        | reuni[oó]n | cita | cu[aá]ndo | quedar | disponib\w+ | lunes | martes | mi[eé]rcoles | jueves | viernes
        | rendez-vous | quand | cr[eé]neau | (?:lun|mar|mercre|jeu|vendre)di
        | встре\w+ | когда | созвон\w* | удобно | свобод\w+ | понедельник | вторник | сред[ау] | четверг | пятниц[ау]
        | \d\d?(?::\d\d|\ ?[ap]m|\ uhr)
    )\b""",
    re.VERBOSE | re.IGNORECASE,
)
_SEARCHED = 5000


def speaks_of_a_time(mail: Mail) -> bool:
    if mail.head.bulk:
        return False
    return bool(mail.head.invitation or _OF_A_TIME.search(f"{mail.head.subject}\n{mail.letter.text[:_SEARCHED]}"))


def feature(services: Services) -> Feature:
    async def look_ups(about: str, caller: Caller) -> list[LookUp]:
        try:
            mail = await services.mail.readable(about, caller)
        except Failure:
            return []  # It is no mail, or none that a model may read.
        found = [LookUp("mail_read", {"id": mail.id})]
        if speaks_of_a_time(mail):
            today = services.db.clock.now().astimezone(await services.zone.get(services.db.read)).date()
            span = {"from": str(today), "to": str(today + DAYS_AHEAD * DAY)}
            found.append(LookUp("calendar_free_slots", span | {"minutes": SHORTEST_MINUTES}))
        return found

    return Feature(look_ups=look_ups)
