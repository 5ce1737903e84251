"""The lines of a receipt that say whom a CalDAV server has told, by its own account."""

from collections import defaultdict

from tools.calendar.model.delivery import Deliveries, Delivery
from tools.calendar.write.payloads import Write, WriteKind
from tools.core.text.clean import one_line
from tools.core.text.i18n import deferred, ntr, tr

_LONGEST_LIST = 300
_ORGANIZER = {
    Delivery.SENT: deferred("The organizer was notified."),
    Delivery.FAILED: deferred("⚠️ The server could not tell the organizer, so tell them yourself."),
    Delivery.NOT_TRIED: deferred("⚠️ The server sends no mail for this event, so tell the organizer yourself."),
    Delivery.UNCONFIRMED: deferred("The server has not confirmed that it told the organizer."),
}
_GUESTS = {
    Delivery.FAILED: deferred("⚠️ The server could not tell {guests}, so tell them yourself."),
    Delivery.NOT_TRIED: deferred("⚠️ The server sends {guests} no mail for this event, so tell them yourself."),
    Delivery.UNCONFIRMED: deferred("The server has not confirmed that it told {guests}."),
}


def report(write: Write, deliveries: Deliveries) -> str:
    if write.answers_as_organizer or write.operation == WriteKind.MOVE:
        # What the server has noted in the event may be about its first invitation.
        return tr("The server may have mailed the guests.")
    if write.patch.response:
        return tr(_ORGANIZER[deliveries.organizer])
    guests = defaultdict(list)
    for address in sorted(write.told):
        guests[deliveries.guests.get(address, Delivery.UNCONFIRMED)].append(address)
    sentences = []
    if sent := guests[Delivery.SENT]:
        sentences.append(ntr("{n} guest notified.", "{n} guests notified.", len(sent)))
    for delivery, sentence in _GUESTS.items():
        if guests[delivery]:
            sentences.append(tr(sentence, guests=one_line(", ".join(guests[delivery]), _LONGEST_LIST)))
    return "\n".join(sentences)
