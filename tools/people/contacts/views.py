"""What the owner reads about contacts that could not be read."""

from collections.abc import Sequence

from tools.core.outbox import links
from tools.core.text.clean import clip
from tools.core.text.i18n import deferred, ptr, tr
from tools.people.contacts import vcard
from tools.people.contacts.contact import Flaw, FlawKind

MOST_FLAWS = 5

_SENTENCES = {
    # Translators: here and below, “it” is a file of contacts.
    FlawKind.NO_CARDS: deferred("It holds no vCard. Export your contacts again as vCard (.vcf)."),
    FlawKind.TOO_LARGE: deferred("It is over {megabytes} MB. Export it in parts, or without photos."),
    FlawKind.NOT_OPENED: deferred("It could not be opened or read."),
    FlawKind.TOO_MANY: deferred("I read only its first {most:,} cards. Put the rest into another file."),
    # Translators: here and below, {card} is a person's name, or “Card 3” of a file of contacts.
    FlawKind.CUT_OFF: deferred("{card} is cut off before its end, so I skipped it."),
    FlawKind.BROKEN: deferred("{card} is damaged, so I skipped it."),
    FlawKind.EMPTY: deferred("{card} has no name, address or number, so I skipped it."),
    FlawKind.ADDRESS: deferred("{card}: “{value}” is no mail address, so I left that out."),
    FlawKind.BIRTHDAY: deferred("{card}: I cannot tell the birthday from “{value}”. Save it like 1985-03-09."),
}


def shown(text: str, limit: int = 60) -> str:
    """A contact's text, in which nothing becomes a link."""
    return links.defused(clip(text, limit))


def flaw_lines(flaws: Sequence[Flaw], most: int = MOST_FLAWS) -> list[str]:
    rows = [_sentence(flaw) for flaw in flaws[:most]]
    if len(flaws) > most:
        rows.append(tr("And {number} more.", number=len(flaws) - most))
    return rows


def _sentence(flaw: Flaw) -> str:
    return tr(
        _SENTENCES[flaw.kind],
        card=_card(flaw),
        value=shown(flaw.value, 40),
        megabytes=vcard.LARGEST_FILE // 10**6,
        most=vcard.MOST_CARDS,
    )


def _card(flaw: Flaw) -> str:
    if flaw.name:
        return shown(flaw.name, 40)
    if flaw.card:
        return ptr("in a file of contacts", "Card {number}", number=flaw.card)
    return ptr("in a file of contacts", "A card")
