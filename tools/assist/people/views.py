"""How a person reads on a phone. Every message is private: no model gets its counts, or its lines about mail."""

from collections.abc import Sequence
from datetime import date

from tools.assist.open_list.views import MOST_BUTTONS, row_of
from tools.assist.people.profile import Profile
from tools.assist.people.search import Match
from tools.calendar.api import AllDay, Occurrence
from tools.core.open_items.item import ItemKind, Look, OpenItem
from tools.core.outbox.message import Action, Button, Message, Text, bold, in_rows, join, lines
from tools.core.text.clean import clip, clip_start
from tools.core.text.i18n import all_of, deferred, ntr, tr, tr_day
from tools.core.time.times import show_age, show_near, show_near_day
from tools.mail.api import buttons as mail_buttons
from tools.mail.api import correspondent_counts
from tools.mail.api import views as mail_views
from tools.people.contacts.contact import Contact, PhoneKind
from tools.people.contacts.source import Origin
from tools.people.contacts.views import shown

MOST_DETAILS = 5
MOST_ITEMS = 4

_PHONES = {
    PhoneKind.MOBILE: deferred("📞 {number} (mobile)"),
    PhoneKind.WORK: deferred("📞 {number} (work)"),
    PhoneKind.HOME: deferred("📞 {number} (home)"),
    PhoneKind.OTHER: deferred("📞 {number}"),
}


class ShowPerson(Action):
    """With no key it shows all who fit."""

    action = "person.show"
    typed: str
    key: str = ""


class ShowPersonsItem(Action):
    action = "person.item"
    id: str


def nobody(typed: str, gaps: Sequence[str]) -> Message:
    sentence = tr(
        "Nobody fits “{name}” among your contacts, those you have written to, and your meetings. Try a part of the"
        " name or an address, or send me their .vcf card.",
        name=clip(typed, 60),
    )
    return Message(lines(sentence, _warnings(gaps), between="\n\n"), private=True)


def choices(typed: str, matches: Sequence[Match], gaps: Sequence[str]) -> Message:
    named = matches[:MOST_BUTTONS]
    rows = [_choice(match) for match in named]
    if len(matches) > len(named):
        rows.append(tr("More people fit, so give more of the name."))
    buttons = [ShowPerson(typed=typed, key=match.key).button(_button_label(match, named)) for match in named]
    text = lines(lines(bold(tr("Who do you mean?")), *rows), _warnings(gaps), between="\n\n")
    return Message(text, in_rows(buttons, 1 if any(len(each.label) > 20 for each in buttons) else 2), private=True)


def _choice(match: Match) -> str:
    contact = match.contact
    parts = [_name(contact), shown(contact.organization, 30), _first_way(contact)]
    if not match.is_known:
        parts.append(tr("⚠️ may be an imitation") if match.suspicion else tr("only a guest"))
    return " · ".join(dict.fromkeys(filter(None, parts)))


def _name(contact: Contact) -> str:
    if contact.label in contact.addresses:
        return contact.label
    return shown(contact.label)


def _first_way(contact: Contact) -> str:
    return next(iter([*contact.addresses, *(shown(phone.number) for phone in contact.phones)]), "")


def _button_label(match: Match, among: Sequence[Match]) -> str:
    """Namesakes, and guests, whose names anyone chose, go by how they are reached."""
    contact = match.contact
    is_unique = sum(each.is_known and each.contact.label == contact.label for each in among) == 1
    if match.is_known and is_unique:
        return clip(contact.label, 32)
    return clip_start(_first_way(contact) or contact.organization or contact.label, 40)


def person(profile: Profile, look: Look, gaps: Sequence[str], back: Button | None) -> Message:
    awaited = [item for item in profile.items if item.kind == ItemKind.AWAITED]
    owed = [item for item in profile.items if item.kind != ItemKind.AWAITED]
    text = lines(
        _who(profile.match, look.today),
        _meetings(profile, look),
        _open(tr("Waiting for you"), owed),
        _open(tr("You are waiting for"), awaited),
        _mail(profile, look, is_settled=not (profile.items or gaps)),
        _warnings(gaps),
        between="\n\n",
    )
    last = []
    if profile.newest:
        last.append(mail_buttons.ReadMail(id=profile.newest.id).button(tr("Newest mail")))
    if back:
        last.append(back)
    opened = [*owed[:MOST_ITEMS], *awaited[:MOST_ITEMS]][: MOST_BUTTONS - len(last)]
    buttons = [ShowPersonsItem(id=item.id).button(clip(item.topic or item.name, 20)) for item in opened]
    return Message(text, [*in_rows(buttons, 2), *in_rows(last, 2)], private=True)


def _who(match: Match, today: date) -> Text:
    contact = match.contact
    title = join(bold(_name(contact)))
    if nicknames := [each for each in contact.nicknames[:3] if each != contact.label]:
        title = join(title, f" ({shown(', '.join(nicknames))})")
    rows: list[str] = []
    if contact.organization not in ("", contact.label):
        rows.append(shown(contact.organization, 80))
    rows += [tr(_PHONES[phone.kind], number=shown(phone.number)) for phone in contact.phones[:MOST_DETAILS]]
    rows += [f"✉️ {address}" for address in contact.addresses[:MOST_DETAILS] if address != contact.label]
    if left_out := len(contact.phones[MOST_DETAILS:]) + len(contact.addresses[MOST_DETAILS:]):
        rows.append(tr("And {number} more.", number=left_out))
    if born := contact.birthday:
        # Any leap year has every birthday.
        day = tr_day("d MMM", date(2024, born.month, born.day))
        if age := born.age_in(born.next_from(today).year):
            day = tr("{day}, turns {age}", day=day, age=age)
        rows.append(f"🎂 {day}")
    if how := _how_known(match):
        rows.append(how)
    if match.suspicion:
        rows.append(f"⚠️ {match.suspicion.sentence(contact.addresses[0])}")
    return lines(title, *rows)


def _how_known(match: Match) -> str | None:
    if match.saved_in:
        places = dict.fromkeys(Origin.of(key).label for key in match.saved_in)
        return tr("Saved in: {places}", places=all_of(list(places)))
    if match.is_written_to:
        return tr("Not saved. You have written to them.")
    if match.is_guest and match.contact.name:
        return tr("Known only as a guest of your meetings. The name is not verified.")
    if match.is_guest:
        return tr("Known only as a guest of your meetings.")
    return None


def _meetings(profile: Profile, look: Look) -> Text | None:
    rows = []
    if coming := profile.meetings.next:
        rows.append(tr("📅 Next: {meeting}", meeting=_meeting(coming, look)))
    if last := profile.meetings.last:
        rows.append(tr("📅 Last: {meeting}", meeting=_meeting(last, look)))
    return lines(*rows) or None


def _meeting(occurrence: Occurrence, look: Look) -> str:
    start, _ = occurrence.span
    when = show_near(start, look.now, look.zone)
    if isinstance(occurrence.timing, AllDay):
        when = show_near_day(start.astimezone(look.zone).date(), look.today)
    return " · ".join(filter(None, [when, shown(occurrence.event.title, 50)]))


def _open(heading: str, items: Sequence[OpenItem]) -> Text | None:
    if not items:
        return None
    rows = [row_of([item]) for item in items[:MOST_ITEMS]]
    if len(items) > MOST_ITEMS:
        rows.append(tr("And {number} more: /open", number=len(items) - MOST_ITEMS))
    return lines(bold(heading), *rows)


def _mail(profile: Profile, look: Look, *, is_settled: bool) -> Text | None:
    if (counts := profile.counts) is None:
        return None
    rows = []
    if is_settled:
        rows.append(tr("Nothing is open between you."))
    if mail := profile.newest:
        when = show_near(mail.received_at, look.now, look.zone)
        subject = tr("🔒 sealed") if profile.newest_is_sealed else shown(mail_views.subject_of(mail, 70), 70)
        if mail.own:
            rows.append(tr("You wrote {when}: {subject}", when=when, subject=subject))
        else:
            rows.append(tr("They wrote {when}: {subject}", when=when, subject=subject))
    days = correspondent_counts.PERIOD.days
    if counts.received or counts.sent:
        sentence = ntr(
            "Mail in {n} day: {received} from them, {sent} from you.",
            "Mail in {n} days: {received} from them, {sent} from you.",
            days,
            received=counts.received,
            sent=counts.sent,
        )
        rows.append(sentence)
    else:
        rows.append(ntr("No mail in the last {n} day.", "No mail in the last {n} days.", days))
    if counts.usual_wait is not None:
        rows.append(tr("You usually answer in {time}.", time=show_age(counts.usual_wait)))
    return lines(*rows)


def _warnings(gaps: Sequence[str]) -> Text | None:
    return lines(*(f"⚠️ {gap}" for gap in gaps)) or None
