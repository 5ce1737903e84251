"""The picture that comes with /week: busy and free time, with nobody's words in it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from enum import Enum
from functools import partial
from io import BytesIO
from math import ceil, floor
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from tools.calendar import preferences
from tools.calendar.mirror.agenda import Agenda, View
from tools.calendar.model import attendance
from tools.calendar.model.events import Response
from tools.calendar.model.free_slots import Span, free_slots, open_hours
from tools.calendar.read.picture import fonts
from tools.calendar.read.trips import Stay
from tools.core.errors import Failure
from tools.core.outbox.message import File, Message
from tools.core.reader.safe_reader import SafeReader
from tools.core.storage.db import Database
from tools.core.storage.preferences import switch
from tools.core.text.i18n import deferred, english, ptr, tr, tr_day
from tools.core.time.times import DAY, midnight, place

if TYPE_CHECKING:
    from PIL.ImageFont import FreeTypeFont

WEEK_PICTURE = switch("week_picture", deferred("Picture with /week"))

_HOUR = timedelta(hours=1)
_SHORTEST_FREE = timedelta(minutes=15)
# The hours that are always drawn.
_DAYTIME = 8, 18

# In pixels.
_WIDTH = 1080
_HEIGHT = 1080
_LEFT = 72
_COLUMN = 142
_TOP = 130
_BOTTOM = 930
_THINNEST = 8

_INK = "#1c2430"
_FAINT = "#667080"
_BLANK = "#f4f5f7"
_RULE = "#c9ced6"


class Shade(Enum):
    """Each is its colour. A later one is drawn over an earlier one."""

    FREE = "#bfe8c5"
    UNKNOWN = "#a9afb9"
    MAYBE = "#92b4ea"
    BUSY = "#27509b"
    CLASH = "#e8590c"

    @property
    def colour(self) -> str:
        return self.value

    @property
    def label(self) -> str:
        return {
            Shade.FREE: ptr("time in the week's picture", "Free"),
            Shade.UNKNOWN: ptr("time in the week's picture", "Not known"),
            Shade.MAYBE: ptr("time in the week's picture", "Maybe"),
            Shade.BUSY: ptr("time in the week's picture", "Busy"),
            Shade.CLASH: ptr("time in the week's picture", "Clash"),
        }[self]


@dataclass(frozen=True)
class Column:
    day: date
    zone: ZoneInfo
    # From and to, in hours on that day's clock.
    blocks: dict[Shade, list[tuple[float, float]]]
    footer: str

    @property
    def heading(self) -> str:
        # Translators: above a column of the week's picture, in CLDR's notation: the short weekday and the day.
        return tr_day("EEE d", self.day)


async def message(
    db: Database, agenda: Agenda, reader: SafeReader, view: View, stays: Sequence[Stay], first: date
) -> Message:
    columns = []
    for day in (first + offset * DAY for offset in range(7)):
        columns.append(await _column(db, agenda, view, day, _zone_on(day, stays)))
    try:
        # In the reader's process, which ends when idle and takes the picture library's memory with it.
        png, lacks_font = await reader.read(partial(_draw, columns), repr(columns).encode())
    except Failure:
        return Message(tr("⚠️ I could not draw the week."), silent=True)
    caption = ""
    if lacks_font:
        caption = tr("The picture is in English, since I found no font for your language. Try installing DejaVu Sans.")
    return Message(caption, file=File(f"week-{first}.png", "image/png", png), picture=True, silent=True)


def _zone_on(day: date, stays: Sequence[Stay]) -> ZoneInfo:
    """The clock that the owner is on at that day's noon."""
    return next(stay.zone for stay in stays if midnight(day, stay.zone) + DAY / 2 < stay.end)


async def _column(db: Database, agenda: Agenda, view: View, day: date, zone: ZoneInfo) -> Column:
    start = midnight(day, zone)
    end = midnight(day + DAY, zone)
    found, gaps = await agenda.between([each for each in view.calendars if each.role.blocks_time], start, end, zone)
    spans: dict[Shade, list[Span]] = {shade: [] for shade in Shade}
    for each in found:
        if each.busy:
            is_unsure = each.event.response in (Response.TENTATIVE, Response.UNANSWERED)
            spans[Shade.MAYBE if is_unsure else Shade.BUSY].append(each.span)
    for earlier, later in attendance.clashes(found):
        spans[Shade.CLASH].append((later.span[0], min(earlier.span[1], later.span[1])))

    footer = ""
    if view.gaps or gaps:
        spans[Shade.UNKNOWN].append((start, end))
        footer = "?"
    else:
        hours = await preferences.WORKING_HOURS.get(db.read)
        days = await preferences.WORKING_DAYS.get(db.read)
        if windows := list(open_hours(max(start, db.clock.now()), end, hours, days, zone)):
            taken = spans[Shade.BUSY] + spans[Shade.MAYBE]
            spans[Shade.FREE] = free_slots(windows, taken, await preferences.BUFFER.get(db.read), _SHORTEST_FREE)
            free = sum((until - since) / _HOUR for since, until in spans[Shade.FREE])
            # Translators: the free hours of a day, under a narrow column. Keep it very short.
            footer = tr("{hours:g} h free", hours=floor(free * 2) / 2)
            if 0 < free < 0.5:
                footer = tr("{minutes} min", minutes=round(free * 60))

    def on_clock(moment: datetime) -> float:
        local = min(max(moment, start), end).astimezone(zone).replace(tzinfo=None)
        return (local - datetime.combine(day, time())) / _HOUR

    blocks = {shade: [(on_clock(since), on_clock(until)) for since, until in spans[shade]] for shade in Shade}
    return Column(day, zone, blocks, footer)


def _hours_shown(columns: Sequence[Column]) -> tuple[int, int]:
    """Enough for some of each block to show. One that runs through midnight does not bring in the whole night."""
    first, last = _DAYTIME
    for column in columns:
        for since, until in (block for blocks in column.blocks.values() for block in blocks):
            edges = [edge for edge in (since, until) if 0 < edge < 24]
            for edge in edges:
                first = min(first, floor(edge))
                last = max(last, ceil(edge))
            if edges:
                first = min(first, ceil(until) - 1)
                last = max(last, floor(since) + 1)
    return first, last


class _Canvas:
    def __init__(self, first: int, last: int, font: "FreeTypeFont | None") -> None:
        """Without a font it writes English, for which the picture library has its own."""
        from PIL import Image, ImageDraw

        self.image = Image.new("RGB", (_WIDTH, _HEIGHT), "white")
        self._pen = ImageDraw.Draw(self.image)
        self._font = font or fonts.built_in()
        self._is_english = font is None
        self._first = first
        self._last = last

    def _y(self, hour: float) -> float:
        share = (hour - self._first) / (self._last - self._first)
        return _TOP + min(max(share, 0), 1) * (_BOTTOM - _TOP)

    def _write(
        self,
        x: float,
        y: float,
        text: str,
        size: int,
        colour: str = _INK,
        anchor: str = "mm",
        room: float = _COLUMN - 10,
    ) -> None:
        """Smaller than `size` if it would be wider than `room`."""
        if self._is_english:
            text = english(text)
        font = self._font.font_variant(size=size)
        width = font.getlength(text)
        if width > room:
            font = font.font_variant(size=size * room / width)
        self._pen.text((x, y), text, colour, font, anchor)

    def hours(self) -> None:
        for hour in range(self._first, self._last + 1):
            self._write(_LEFT / 2, self._y(hour), f"{hour:02}", 28, _FAINT)

    def column(self, position: int, column: Column, *, names_zone: bool) -> None:
        left = _LEFT + position * _COLUMN
        right = left + _COLUMN - 10
        middle = (left + right) / 2
        self._write(middle, 62, column.heading, 34)
        if names_zone:
            self._write(middle, 102, place(column.zone)[:12], 22, _FAINT)
        self._write(middle, _BOTTOM + 36, column.footer, 26)
        self._pen.rectangle((left, _TOP, right, _BOTTOM), _BLANK)
        for shade, blocks in column.blocks.items():
            for since, until in blocks:
                self._block(left, right, self._y(since), self._y(until), shade)
            if shade == Shade.FREE:
                for y in map(self._y, range(self._first, self._last + 1)):
                    self._pen.line((left, y, right, y), _RULE)

    def _block(self, left: float, right: float, top: float, bottom: float, shade: Shade) -> None:
        if shade == Shade.UNKNOWN:
            for y in range(int(top), int(bottom) - 12, 14):
                self._pen.line((left, y + 12, right, y), shade.colour, 3)
        else:
            self._pen.rectangle((left, top, right, max(bottom, top + _THINNEST)), shade.colour, "white")

    def legend(self, shades: Sequence[Shade]) -> None:
        y = _HEIGHT - 48
        width = (_WIDTH - _LEFT) / max(len(shades), 4)
        for position, shade in enumerate(shades):
            left = _LEFT + position * width
            self._block(left, left + 40, y - 20, y + 22, shade)
            self._write(left + 52, y, shade.label, 30, anchor="lm", room=width - 60)


def _draw(columns: Sequence[Column]) -> tuple[bytes, bool]:
    """The PNG, and whether it is in English for lack of a font."""
    shades = [shade for shade in Shade if any(column.blocks[shade] for column in columns)]
    words = [shade.label for shade in shades] + [column.heading + column.footer for column in columns]
    travels = len({column.zone.key for column in columns}) > 1
    if travels:
        words += [place(column.zone) for column in columns]
    font = fonts.for_text("".join(words))
    canvas = _Canvas(*_hours_shown(columns), font)
    canvas.hours()
    for position, column in enumerate(columns):
        canvas.column(position, column, names_zone=travels)
    canvas.legend(shades)
    png = BytesIO()
    canvas.image.save(png, "PNG")
    return png.getvalue(), font is None
