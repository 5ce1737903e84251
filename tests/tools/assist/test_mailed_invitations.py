"""Later mail about an invitation: single occurrences, other senders, and versions out of order."""

from dataclasses import replace

import pytest

from tests.letters import letter
from tests.tools.assist.test_suggestions import cards
from tests.world import BERLIN, START, ics, unfenced
from tools.assist.suggestions.matching import Matcher, family_of
from tools.assist.suggestions.store import Suggestion
from tools.calendar.api import in_file
from tools.core.actions.proposals import State

ANN = "ann@example.org"
WEEKLY = "RRULE:FREQ=WEEKLY;COUNT=4"


def event(start="0113T100000", sequence=0, more="", *, instead_of=None, organizer=ANN):
    lines = ["UID:choir", "SUMMARY:Choir", f"SEQUENCE:{sequence}", f"ORGANIZER:mailto:{organizer}", more]
    if start:
        lines += [f"DTSTART;TZID=Europe/Berlin:2027{start}", "DURATION:PT1H"]
    if instead_of:
        lines.append(f"RECURRENCE-ID;TZID=Europe/Berlin:2027{instead_of}")
    return "\n".join(lines)


def file(*events, method="REQUEST"):
    return ics(*events, header=f"METHOD:{method}").encode()


def mailed(*events, method="REQUEST", sender=ANN):
    return letter("Choir", files=[("invite.ics", "text/calendar", file(*events, method=method))], sender=sender)


SERIES = event(more=WEEKLY)
SECOND_OFF = event(None, 1, instead_of="0120T100000")
THIRD_MOVED = event("0128T150000", 2, instead_of="0127T100000")


@pytest.fixture(params=["google", "local"])
async def desk(gmail, request):
    if request.param == "google":
        gmail.link_google()
    world = await gmail.start()
    if request.param == "local":
        await world.tap(await world.tap(await world.send("/calendars"), "Local"), "New events go here")
    return world


google_only = pytest.mark.parametrize("desk", ["google"], indirect=True)


async def take(world, *letters):
    [card] = [each for each in await cards(world, *letters) if "Cancel" in each.buttons]
    text = card.text
    await world.tap(card, next(iter(card.buttons)))
    assert "Not done" not in card.text
    return text


async def times(world):
    return [each[:11] for each in await world.starts()]


async def test_one_occurrence_is_cancelled_moved_and_brought_back(desk):
    await take(desk, mailed(SERIES))
    assert "Only this occurrence" in await take(desk, mailed(SECOND_OFF, method="CANCEL"))
    assert "Was: Wednesday 27 Jan" in await take(desk, mailed(THIRD_MOVED))
    assert await times(desk) == ["01-13T10:00", "01-28T15:00", "02-03T10:00"]
    await take(desk, mailed(event("0129T090000", 3, instead_of="0127T100000")))
    await take(desk, mailed(event("0120T110000", 4, instead_of="0120T100000")))
    assert await cards(desk, mailed(THIRD_MOVED), mailed(SECOND_OFF, method="CANCEL"), mailed(SERIES)) == []
    assert await times(desk) == ["01-13T10:00", "01-20T11:00", "01-29T09:00", "02-03T10:00"]
    assert (await take(desk, mailed(event(None, 5), method="CANCEL"))).count("Delete event") == 2
    assert await times(desk) == []


@google_only
@pytest.mark.parametrize(
    "files",
    [
        [("REQUEST", SERIES), ("CANCEL", SECOND_OFF), ("REQUEST", THIRD_MOVED)],
        [("CANCEL", SECOND_OFF), ("REQUEST", THIRD_MOVED, SERIES)],
    ],
    ids=["while its card is open", "before it and with it"],
)
async def test_series_that_is_not_added_yet_comes_with_its_changes(desk, files):
    await take(desk, *(mailed(*events, method=method) for method, *events in files))
    assert await times(desk) == ["01-13T10:00", "01-28T15:00", "02-03T10:00"]


@google_only
async def test_date_that_a_series_now_leaves_out_and_all_from_one_on_are_deleted(desk):
    await take(desk, mailed(SERIES))
    await take(desk, mailed(event(sequence=1, more=f"{WEEKLY}\nEXDATE;TZID=Europe/Berlin:20270120T100000")))
    assert await times(desk) == ["01-13T10:00", "01-27T10:00", "02-03T10:00"]
    onward = event(None, 2, "RECURRENCE-ID;RANGE=THISANDFUTURE:20270127T090000Z")
    assert "This and all following" in await take(desk, mailed(onward, method="CANCEL"))
    assert await times(desk) == ["01-13T10:00"]


@google_only
async def test_match_with_the_owners_own_series_gives_no_say_over_an_occurrence(desk):
    desk.google.add("Choir", "2027-01-13T10:00", "2027-01-13T11:00", recurrence=[WEEKLY])
    off = event("0120T100000", 1, instead_of="0120T100000")
    assert await cards(desk, mailed(SERIES), mailed(off, method="CANCEL")) == []
    [card] = await cards(desk, mailed(THIRD_MOVED))
    assert "New event" in card.text and "Change event" not in card.text


@google_only
async def test_organizers_colleague_moves_the_event_and_is_named(desk):
    await take(desk, mailed(event()))
    text = await take(desk, mailed(event("0114T160000", 1), sender="Pat <pat@example.org>"))
    assert "Change event" in text and "Sent by pat@example.org" in text
    assert "Sent by" not in await take(desk, mailed(event("0114T170000", 2)))
    assert await cards(desk, mailed(event("0114T170000", 4)), mailed(event("0115T080000", 3))) == []
    assert [unfenced(each["title"]) for each in await desk.events()] == ["Choir"]
    assert await times(desk) == ["01-14T17:00"]


def known(sender, *events, method="REQUEST", **fields):
    [booking] = in_file(file(*events, method=method), BERLIN)
    return Suggestion(sender, "m_1", booking, **{"id": 1, "event": "e_1"} | fields)


def changes(earlier, sender, *events, method="REQUEST"):
    return Matcher(sender, "m_2", earlier, START, BERLIN).match(in_file(file(*events, method=method), BERLIN)).changed


@pytest.mark.parametrize(
    ("first", "organizer", "sender", "named", "may"),
    [
        (ANN, ANN, "pat@example.org", ANN, True),
        ("invites@service.example", ANN, "pat@example.org", ANN, True),
        ("bob@example.net", "ann@gmail.com", "ann@gmail.com", "ann@gmail.com", True),
        ("ann@gmail.com", "ann@gmail.com", "eve@gmail.com", "ann@gmail.com", False),
        (ANN, ANN, "eve@example.net", ANN, False),
        (ANN, ANN, "eve@example.org.example.net", ANN, False),
        (ANN, ANN, "pat@example.org", "pat@example.org", False),
        (ANN, ANN, "eve@example.net", "eve@example.net", False),
    ],
)
def test_who_may_change_an_invitation(first, organizer, sender, named, may):
    earlier = [known(first, event(organizer=organizer))]
    [moved] = changes(earlier, sender, event("0114T160000", 1, organizer=named))
    [cancelled] = changes(earlier, sender, event(sequence=1, organizer=named), method="CANCEL")
    assert (moved.event == "e_1") == (cancelled.event == "e_1") == may


@pytest.mark.parametrize("method", ["REQUEST", "CANCEL"])
def test_older_sequence_changes_nothing(method):
    earlier = [known(ANN, event(sequence=2))]
    unnumbered = event("0114T160000").replace("SEQUENCE:0", "")
    assert changes(earlier, ANN, event("0114T160000", 1), method=method) == []
    assert changes(earlier, ANN, unnumbered, method=method) == []
    assert len(changes(earlier, ANN, event("0114T160000", 2), method=method)) == 1


def test_cancellation_that_overtook_its_invitation_holds_unless_someone_else_sent_it():
    [kept] = changes([], ANN, event(sequence=1), method="CANCEL")
    kept = replace(kept, id=1)
    assert changes([kept], ANN, event()) == []
    [new] = changes([replace(kept, sender="eve@example.net")], ANN, event())
    assert new.id is None


def test_another_guest_cannot_silence_the_organizer_or_thin_out_a_series():
    forged = known("eve@example.net", event("0115T080000", 99), id=2, event=None, state=State.PENDING)
    assert [each.id for each in changes([forged, known(ANN, event())], ANN, event("0115T080000", 1))] == [1]
    assert [each.id for each in changes([forged], ANN, event())] == [2]
    series = known(ANN, SERIES, event=None, state=State.PENDING)
    gap = known("eve@example.net", SECOND_OFF, method="CANCEL", id=2, event=None)
    assert family_of(series, [series, gap]) == [series]


def test_dismissed_series_takes_its_occurrences_with_it():
    assert changes([known(ANN, SERIES, event=None, state=State.CANCELLED)], ANN, THIRD_MOVED) == []


@pytest.mark.parametrize(
    ("start", "original", "slot"),
    [
        ("DTSTART;VALUE=DATE:20270113", ";TZID=Pacific/Auckland:20270120T000000", "20270120"),
        ("DTSTART;VALUE=DATE:20270113", ";TZID=Pacific Standard Time:20270120T000000", "20270120"),
        ("DTSTART:20270113T090000Z", ";VALUE=DATE:20270120", "20270120T090000Z"),
    ],
)
def test_occurrence_is_found_however_its_sender_names_it(start, original, slot):
    series = known(ANN, event(None, 0, f"{start}\n{WEEKLY}"))
    [off] = changes([series], ANN, event(None, 1, f"RECURRENCE-ID{original}"), method="CANCEL")
    assert off.booking.slot == slot


@pytest.mark.parametrize(
    ("second", "sender", "still_open"),
    [(0, ANN, [1]), (2, "pat@example.org", [2]), (2, "eve@elsewhere.example", [1, 2])],
)
async def test_only_the_newest_version_from_someone_with_a_say_waits_for_an_answer(gmail, second, sender, still_open):
    world = await gmail.start(MAIL_TRIAGE="rules")
    for raw in (mailed(event(sequence=1)), mailed(event("0112T100000", second), sender=sender)):
        world.arrives(raw)
        await world.jump(minutes=1)
    sequence = "json_extract(head, '$.invitation.sequence')"
    rows = world.sql(f"SELECT {sequence} FROM mail JOIN mail_texts USING (key) WHERE invitation = 'open' ORDER BY key")
    assert [each for (each,) in rows] == still_open
