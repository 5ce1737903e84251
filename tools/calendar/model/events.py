"""Calendars and events in our own terms, the same for every provider."""

from collections.abc import Iterable
from enum import StrEnum

from pydantic import BaseModel

from tools.calendar.model.timing import Timing
from tools.core.ids import fingerprint
from tools.core.text.i18n import deferred, tr
from tools.core.tool import Json

# Text from a provider is cut to these lengths in the local copy.
LONGEST_TITLE = 300
LONGEST_DESCRIPTION = 8000
LONGEST_COMMENT = 1000
# The copy holds these in place of a login code. A model reads them too, so they are translated only when shown.
HIDDEN_TITLE = deferred("(title hidden)")
HIDDEN_DESCRIPTION = deferred("(Hidden, since it holds a login code or link. See your calendar app.)")


def shown_title(title: str) -> str:
    if title == HIDDEN_TITLE:
        return tr(HIDDEN_TITLE)
    return title or tr("(no title)")


class Role(StrEnum):
    MINE = "mine"
    # Someone else's, and yet its events take the owner's time. Its invitations and alerts are not theirs.
    BLOCKS = "blocks"
    SHOW = "show"
    HIDDEN = "hidden"

    @property
    def blocks_time(self) -> bool:
        return self in (Role.MINE, Role.BLOCKS)


class GuestMail(StrEnum):
    """Whether a write makes the provider mail the event's guests."""

    ON_REQUEST = "on request"
    ALWAYS = "always"
    NEVER = "never"


class CalendarInfo(BaseModel, frozen=True):
    # The provider's own name for it.
    remote: str
    name: str
    # Its role until the owner gives it one.
    role: Role
    writable: bool
    # The owner's own, as against one that is shared with them.
    own: bool
    primary: bool = False
    guest_mail: GuestMail = GuestMail.NEVER
    zone: str | None = None


class Calendar(BaseModel, frozen=True):
    id: str
    provider: str
    account: str
    role: Role
    info: CalendarInfo


class Response(StrEnum):
    ACCEPTED = "accepted"
    TENTATIVE = "tentative"
    DECLINED = "declined"
    UNANSWERED = "unanswered"


class Guest(BaseModel, frozen=True):
    address: str
    response: Response = Response.UNANSWERED
    is_owner: bool = False
    # The guest or the organizer chose it, so it proves nothing.
    name: str = ""


class Lock(StrEnum):
    """Why an event is not ours to edit."""

    ORGANIZER = "organizer"
    FROM_MAIL = "from mail"
    SPECIAL = "special"

    @property
    def reason(self) -> str:
        return {
            Lock.ORGANIZER: tr("Someone else organizes this event, so it cannot be edited or deleted from here."),
            Lock.FROM_MAIL: tr("Google made this event from a mail, so it cannot be edited or deleted from here."),
            Lock.SPECIAL: tr("This kind of event can only be edited in your calendar app."),
        }[self]


class Repeat(BaseModel, frozen=True):
    rules: tuple[str, ...] = ()
    # Slots beside the rules', each with its own length in seconds if it has one.
    extra: tuple[tuple[str, float | None], ...] = ()
    excluded: tuple[str, ...] = ()


class Onward(BaseModel, frozen=True):
    """A changed occurrence that also changes all later ones (RANGE=THISANDFUTURE), and the series that it is in."""

    series: Timing
    repeat: Repeat


class Event(BaseModel, frozen=True):
    """A single event, a series (with `repeat`), or one changed occurrence of a series (with `slot`)."""

    # The provider's name for the event, which a series shares with its changed occurrences.
    key: str = ""
    slot: str = ""
    resource: str = ""
    version: str = ""
    # Decides between two copies of one event.
    sequence: int = 0
    title: str = ""
    timing: Timing
    repeat: Repeat | None = None
    onward: Onward | None = None
    # The slot from which an `onward` change takes over.
    yields_at: str | None = None
    location: str = ""
    description: str = ""
    # Cleaning or cutting changed its text, so writing our copy back would lose something.
    tidied: bool = False
    join_link: str = ""
    has_meet: bool = False
    # Minutes before the start at which the provider's own apps remind.
    reminders: tuple[int, ...] = ()
    guests: tuple[Guest, ...] = ()
    # The provider gave only part of the guest list.
    guests_cut: bool = False
    # The address of whoever invited the owner.
    organizer: str = ""
    # The address of whoever made it, where the provider says so and that is not the calendar itself.
    creator: str = ""
    response: Response | None = None
    cancelled: bool = False
    tentative: bool = False
    free: bool = False
    # Nothing to attend, such as focus time.
    quiet: bool = False
    lock: Lock | None = None
    # Other people may have written its text.
    outside: bool = False
    # For a birthday at Google, its contact, like people/c123.
    birthday_of: str = ""
    # For a hold, the name that it shares with those that were offered with it.
    hold: str = ""
    # What the owner wrote with their answer.
    comment: str = ""

    @property
    def answer(self) -> Response | None:
        """An organizer attends unless they have said otherwise."""
        if self.response is None and self.lock is None:
            return Response.ACCEPTED
        return self.response

    @property
    def others(self) -> list[str]:
        return [guest.address for guest in self.guests if not guest.is_owner]

    def held_as(self, mark: str) -> "Event":
        """Only the owner's own event is a hold, and it is a meeting once it gets guests or repeats, in any app."""
        if not mark or self.lock or self.others or self.repeat or self.slot:
            return self
        return self.model_copy(update={"hold": mark, "quiet": True})

    def with_content_version(self) -> "Event":
        """For a provider with no version per event. Deleting one occurrence must not outdate the others."""
        left_out: Json = {"repeat": {"excluded"}, "resource": True, "sequence": True, "organizer": True}
        left_out |= {"guests": {"__all__": {"name"}}, "birthday_of": True, "comment": True, "creator": True}
        # Versions are stored, so these count only where they say something that the other fields do not.
        if not self.hold:
            left_out["hold"] = True
        content = self.model_dump(mode="json", exclude=left_out)
        if self.lock is None:
            content["response"] = None
        return self.model_copy(update={"version": fingerprint(content)[:12]})


class Patch(BaseModel, frozen=True):
    """What a write changes. None leaves a field as it is, and all that we do not model is left too."""

    title: str | None = None
    timing: Timing | None = None
    repeat: Repeat | None = None
    location: str | None = None
    description: str | None = None
    add_guests: tuple[str, ...] = ()
    remove_guests: tuple[str, ...] = ()
    meet: bool = False
    # Only ever makes an event free: stored cards hold False for "as it is".
    free: bool = False
    busy: bool | None = None
    response: Response | None = None
    comment: str | None = None
    # The empty name confirms a hold.
    hold: str | None = None
    # Marks the event as holding other people's text.
    outside: bool = False

    @property
    def busy_after(self) -> bool | None:
        """Whether the event will block time, by `busy` or else by `free`. None leaves it as it is."""
        if self.busy is None and self.free:
            return False
        return self.busy

    def guests_after(self, guests: Iterable[Guest]) -> tuple[Guest, ...]:
        kept = [guest for guest in guests if guest.address not in self.remove_guests]
        return (*kept, *(Guest(address=new) for new in self.add_guests if all(new != g.address for g in kept)))
