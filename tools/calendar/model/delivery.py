"""What became of the messages to an event's guests or organizer, where the server sends them by itself."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Protocol, runtime_checkable

from tools.calendar.model.events import CalendarInfo, Event


class Delivery(Enum):
    SENT = auto()
    FAILED = auto()
    # The event tells the server to leave it to a calendar app.
    NOT_TRIED = auto()
    UNCONFIRMED = auto()


@dataclass(frozen=True)
class Deliveries:
    # By address.
    guests: Mapping[str, Delivery] = field(default_factory=dict)
    organizer: Delivery = Delivery.UNCONFIRMED

    def not_tried(self) -> "Deliveries":
        """All that an event's notes from before its deletion say about the news of that deletion."""
        return Deliveries({guest: how for guest, how in self.guests.items() if how is Delivery.NOT_TRIED})


@runtime_checkable
class ReportsDelivery(Protocol):
    """A provider whose accepting a write does not mean that anyone was told of it."""

    async def deliveries(self, calendar: CalendarInfo, event: Event, slot: str) -> Deliveries: ...
