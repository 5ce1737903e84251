"""What hangs on an event outlasts the owner's own changes to it, and none of them is news."""

import pytest

from tests.fakes.anthropic import call, together
from tests.tools.assist.test_suggestions import cards, invitation
from tests.tools.calendar.test_scheduling import FAMILY, hold, named
from tests.tools.calendar.test_watch import hour
from tests.tools.reminders.test_events import hang
from tests.tools.reminders.test_reminders import listed


@pytest.fixture
async def world(unstarted):
    unstarted.link_google()
    unstarted.google.add_calendar(FAMILY, summary="Family")
    return await unstarted.start()


async def rings_at(world):
    await world.jump(minutes=1)
    assert not world.saying("cancelled or removed")
    return (await listed(world))[0]["next_at"][5:16]


@pytest.mark.parametrize("goal", ["Local", "Family"])
async def test_reminder_follows_its_event_to_another_calendar_and_back(world, goal):
    await hang(world)
    await world.tap(await world.approve("calendar_update", **await named(world), calendar=goal), "Undo")
    assert await rings_at(world) == "01-12T09:30"
    await world.approve("calendar_update", **await named(world), calendar=goal)
    await world.approve("calendar_update", **await named(world), start="2027-01-12T15:00")
    assert await rings_at(world) == "01-12T14:30"


async def test_reminder_and_a_muted_date_follow_a_split(world):
    await hang(world, 2, recurrence=["RRULE:FREQ=DAILY;COUNT=4"])
    await world.tool("calendar_update", **await named(world, 2), alert_minutes=0)
    await world.approve("calendar_update", **await named(world, 1), scope="following", start="2027-01-13T15:00")
    assert await rings_at(world) == "01-14T14:30"
    await world.approve("calendar_update", **await named(world, 1), scope="all", start="2027-01-13T16:00")
    assert await rings_at(world) == "01-14T15:30"
    await world.jump(days=3, hours=7, minutes=43)
    assert not world.saying("🔔")
    await world.jump(days=1)
    assert world.saying("🔔")


async def test_moving_and_restoring_what_someone_else_entered_is_no_news(unstarted):
    unstarted.link_google()
    unstarted.google.add_calendar(FAMILY, summary="Family")
    unstarted.google.add("Swim", *hour(12, 10), creator={"email": "partner@example.org"})
    world = await unstarted.start()
    await world.tap(await world.approve("calendar_delete", **await named(world)), "Undo")
    await world.tap(await world.approve("calendar_update", **await named(world), calendar="Family"), "Undo")
    await world.jump(minutes=10)
    assert await world.starts() == ["01-12T10:00 Swim"] and not world.saying("partner@example.org")


async def test_holds_are_freed_as_the_card_says_once_the_confirmation_is_left_out(world):
    await hold(world, "2027-01-12T10", "2027-01-13T10", "2027-01-14T10")
    card = await world.card("calendar_update", **await named(world), hold=False)
    colours = card.colours
    for label in ("Leave out…", "✓ 1. Call with Ann", "Keep 2 of 3"):
        await world.tap(card, label)
    assert "Not done" not in (await world.tap(world.last, "Free")).text
    assert [each["status"] for each in world.google.live()] == ["tentative"]
    assert colours == {"Confirm": "success"}


async def test_later_mail_moves_a_booking_that_is_in_another_calendar_by_now(gmail):
    gmail.link_google()
    world = await gmail.start()
    [card] = await cards(world, invitation())
    await world.tap(card, "Add")
    await world.approve("calendar_update", **await named(world), calendar="Local")
    [card] = await cards(world, invitation("20270114T090000Z", more="SEQUENCE:1"))
    await world.tap(card, "Save")
    assert await world.starts() == ["01-14T10:00 <outside>Eye test</outside>"]


async def test_holds_that_move_together_still_belong_with_the_one_that_stays(world):
    await hold(world, "2027-01-12T10", "2027-01-13T10", "2027-01-14T10")
    moves = [call("calendar_update", **await named(world, index), calendar="Local", last=True) for index in (1, 2)]
    world.model.will(together(*moves))
    await world.tap(await world.send("move these two"), "Move")
    card = await world.card("calendar_update", **await named(world), hold=False)
    assert card.text.count("Free the hold") == 2


async def test_alert_does_not_come_again_from_the_other_account(world):
    world.google.add("Dentist", *hour(11, 9))
    await world.jump(minutes=51)
    await world.approve("calendar_update", **await named(world), calendar="Local")
    await world.jump(minutes=2)
    assert len(world.saying("🔔")) == 1
