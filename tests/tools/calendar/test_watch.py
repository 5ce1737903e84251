"""What other people change in the calendar. The clock starts on Monday 11 January at 08:00."""

import random
from datetime import timedelta

import pytest

from tests.fakes.google import ME, moment
from tests.world import BERLIN, START, ics
from tools.calendar.watch.change import way_out

DANA = {"email": "dana@example.org", "displayName": "Dana", "responseStatus": "accepted"}
SAM = {"email": "sam@example.org", "displayName": "Sam"}


def by_dana(answer="accepted"):
    return {
        "organizer": {"email": DANA["email"]},
        "attendees": [DANA, {"email": ME, "self": True, "responseStatus": answer}],
    }


def hour(day, at):
    return f"2027-01-{day}T{at:02}:00", f"2027-01-{day}T{at + 1:02}:00"


def move(world, event, day, at, **fields):
    start, end = hour(day, at)
    return world.google.put(event | {"start": moment(start), "end": moment(end)} | fields)


async def heard(world, minutes=5):
    before = {each.id for each in world.chat}
    await world.jump(minutes=minutes)
    return [each for each in world.chat if each.id not in before and not each.text.startswith("🔔")]


@pytest.fixture
async def staff(unstarted):
    """Dana's meeting, today at 14:00."""
    unstarted.link_google()
    event = unstarted.google.add("Staff", *hour(11, 14), **by_dana())
    await unstarted.start()
    return event


@pytest.fixture
def world(unstarted, staff):
    return unstarted


async def test_move_into_a_clash_is_said_once_and_its_fix_is_a_card(world, staff):
    world.google.add("Sam", "2027-01-11T16:00", "2027-01-11T16:30", attendees=[SAM])
    assert await heard(world) == []
    move(world, staff, 11, 16)
    [said] = await heard(world)
    assert said.text == "📅 Dana moved Staff from today 14:00 to 16:00. It now clashes with Sam." and not said.silent
    assert list(said.buttons) == ["Move Sam to 15:30", "Decline Staff", "Leave"]
    await world.restart()
    assert await heard(world, 5 * 60) == [] and world.model.log == []
    await world.tap(said, "Move Sam to 15:30")
    assert not world.google.writes
    await world.tap(world.last, "Save and notify 1")
    assert (await world.starts())[0] == "01-11T15:30 Sam" and await heard(world) == []


async def test_leave_accepts_the_clash_that_a_longer_meeting_makes(world, staff):
    world.google.add("Sam", *hour(11, 16))
    world.google.put(staff | {"end": moment("2027-01-11T15:30")})
    assert await heard(world) == []
    world.google.put(staff | {"end": moment("2027-01-11T16:30")})
    [said] = await heard(world)
    assert "Dana extended Staff, today 14:00, until 16:30" in said.text and "Clash" in (await world.send("/open")).text
    await world.tap(said, "Leave")
    assert "extended" in said.text and not said.buttons and "Clash" not in (await world.send("/open")).text


async def test_owners_edits_strangers_and_a_resync_are_no_news(world, staff):
    mine = world.google.add("Mine", *hour(11, 10), attendees=[SAM], creator={"email": ME})
    declined = world.google.add("Declined", *hour(12, 10), **by_dana("declined"))
    spam = world.google.add("Prize", *hour(11, 14), organizer={"email": "x@spam.example"})
    assert await heard(world) == []
    move(world, mine, 11, 14)
    move(world, declined, 12, 11)
    move(world, spam, 11, 15)
    world.google.put(staff | {"summary": "Staff meeting"} | by_dana("tentative"))
    assert await heard(world) == []
    world.google.put(mine | {"status": "cancelled"})
    assert await heard(world) == []
    move(world, staff, 11, 17)
    world.google.oldest_sync_token = 10**6
    world.google.page_size = 1
    assert await heard(world) == [] and "01-11T17:00 <outside>Staff</outside>" in await world.starts()


async def test_burst_is_one_message_with_one_sound(world, staff):
    other = world.google.add("Review", *hour(12, 9), **by_dana())
    await heard(world)
    world.google.put(other | {"status": "cancelled"})
    world.google.add("Launch", *hour(12, 11), **by_dana("needsAction"))
    [first] = await heard(world)
    world.google.add("Supplier", *hour(12, 15), creator={"email": "office@example.com"})
    [second] = await heard(world)
    assert not first.silent and first.deleted and second.silent
    assert second.text.splitlines() == [
        "📅 Dana cancelled Review, tomorrow 09:00.",
        "📅 Dana invited you to Launch, tomorrow 11:00.",
        "📅 office@example.com put Supplier into your calendar, tomorrow 15:00.",
    ]
    assert list(second.buttons) == ["Accept Launch", "Decline Launch", "Leave"]
    assert await heard(world, 5 * 60) == []


async def test_later_meetings_and_second_changes_wait_for_the_digest(world, staff):
    far, back = (world.google.add(name, *hour(20, at), **by_dana()) for name, at in (("Far", 9), ("Back", 15)))
    move(world, staff, 12, 14)
    assert len(await heard(world)) == 1
    move(world, far, 20, 10)
    move(world, back, 21, 15)
    assert await heard(world, 30) == []
    move(world, far, 20, 11)
    move(world, back, 20, 15)
    move(world, staff, 12, 15)
    assert await heard(world) == []
    [digest] = await heard(world, 4 * 60)
    assert digest.silent and "Back" not in digest.text
    assert "Staff from tomorrow 14:00 to 15:00" in digest.text and "Far from Wed 20 Jan 09:00 to 11:00" in digest.text
    move(world, staff, 11, 15)
    [imminent] = await heard(world)
    assert "to today 15:00" in imminent.text and not imminent.silent


async def test_night_brings_one_message_that_is_true_in_the_morning(world):
    early = world.google.add("Early", *hour(12, 9), **by_dana())
    await heard(world, 15 * 60)
    move(world, early, 12, 10)
    assert await heard(world, 30) == []
    move(world, early, 12, 11)
    assert await heard(world, 30) == []
    [said] = await heard(world, 7 * 60)
    assert said.text == "📅 Dana moved Early from today 09:00 to 11:00." and not said.silent


async def test_only_guest_declining_offers_the_deletion(world):
    alone = world.google.add("1:1", *hour(12, 9), attendees=[SAM, {"email": "r@resource.calendar.google.com"}])
    group = world.google.add("Group", *hour(12, 11), attendees=[SAM, DANA])
    await heard(world)
    for event in (alone, group):
        world.google.put(event | {"attendees": [SAM | {"responseStatus": "declined"}, event["attendees"][1]]})
    [said] = await heard(world)
    assert said.text == "📅 Sam declined 1:1, tomorrow 09:00. Nobody else is coming."
    await world.tap(said, "Delete 1:1")
    assert "Delete event" in world.last.text and not world.google.writes


async def test_series_that_is_split_is_one_move_and_one_date_of_it_can_be_cancelled(world):
    daily = world.google.add("Daily", *hour(10, 10), recurrence=["RRULE:FREQ=DAILY"], **by_dana())
    await heard(world)
    gone = {"id": "gone", "status": "cancelled", "recurringEventId": daily["id"]}
    world.google.put(gone | {"originalStartTime": moment("2027-01-11T10:00")})
    assert [each.text for each in await heard(world)] == ["📅 Dana cancelled Daily, today 10:00."]
    world.google.put(daily | {"recurrence": ["RRULE:FREQ=DAILY;UNTIL=20270111T225959Z"]})
    world.google.add("Daily", *hour(12, 11), recurrence=["RRULE:FREQ=DAILY"], **by_dana("needsAction"))
    [said] = await heard(world, 20)
    assert said.text == "📅 Dana moved Daily from tomorrow 10:00 to 11:00. That goes for later dates too."


async def test_watch_can_be_switched_off_and_keeps_nothing_for_later(world, staff):
    await world.send("/settings calendar_watch off")
    move(world, staff, 11, 16)
    assert await heard(world) == []
    await world.send("/settings calendar_watch on")
    world.google.add("Mine", *hour(12, 9))
    assert await heard(world, 5 * 60) == []


async def test_in_a_file_a_cancellation_is_news_and_a_removal_is_the_owners(local):
    def meeting(name, more=""):
        return f"UID:{name}\nSUMMARY:{name}\nDTSTART:20270112T090000\nORGANIZER:mailto:dana@example.org\n{more}"

    local.write_calendar("a.ics", ics(meeting("One"), meeting("Two")))
    assert await heard(local) == []
    local.write_calendar("a.ics", ics(meeting("One", "STATUS:CANCELLED")))
    assert [each.text for each in await heard(local)] == ["📅 dana@example.org cancelled One, tomorrow 09:00."]


def test_way_out_is_the_nearest_free_quarter_of_the_day():
    chance = random.Random(17)

    def span(minute, length):
        return START + timedelta(minutes=minute), START + timedelta(minutes=minute + length)

    for _ in range(200):
        length = chance.choice([20, 30, 90])
        moved = span(chance.randrange(0, 480, 5), length)
        busy = [span(chance.randrange(0, 480, 5), chance.randrange(10, 120)) for _ in range(6)]
        quarters = [span(minute, length) for minute in range(0, 481 - length, 15)]
        free = [start for start, end in quarters if all(end <= one or start >= other for one, other in busy)]
        nearest = min(free, key=lambda each: abs(each - moved[0]), default=None)
        assert way_out(moved, [span(0, 480)], busy, timedelta(), BERLIN) == nearest
