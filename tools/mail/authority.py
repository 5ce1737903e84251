"""Suggesting a value for MAIL_AUTH_SERVER from recent mail. Only the owner sets it: a sender can write any id."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from tools.core.errors import Failure
from tools.core.reader.process import Reading
from tools.core.reader.safe_reader import SafeReader
from tools.mail.content.authentication import Stamp, top_stamp
from tools.mail.content.parts import Parser, reading
from tools.mail.provider import Folder, Mailbox, Query

_SAMPLE = 40
_LEAST_DOMAINS = 5
_LEAST_SHARE = 0.9


async def suggest_authority(mailbox: Mailbox, reader: SafeReader) -> str | None:
    refs = await mailbox.search(Query(folder=Folder.INBOX), _SAMPLE)
    if not refs:
        return None
    mails = [each.raw for each in (await mailbox.fetch(refs)).values() if each]
    answers = await reader.read_each([Reading(partial(_stamp, raw), raw) for raw in mails])
    stamps = [answer for answer in answers if not isinstance(answer, Failure)]
    return usual_server(stamps, await mailbox.address())


def usual_server(stamps: Sequence[Stamp], address: str) -> str | None:
    """The id that tops nearly all of this mail, from many domains."""
    senders = defaultdict(list)
    for stamp in stamps:
        senders[stamp.server].append(stamp.sender_domain)
    for server, domains in senders.items():
        # Mail from Microsoft brings a header of its own, which is named after the recipient's domain.
        if server is None or server == address.rpartition("@")[2]:
            continue
        if len(domains) >= _LEAST_SHARE * len(stamps) and len(set(domains) - {None}) >= _LEAST_DOMAINS:
            return server
    return None


def _stamp(raw: bytes) -> Stamp:
    with reading():
        return top_stamp(Parser().head(raw))
