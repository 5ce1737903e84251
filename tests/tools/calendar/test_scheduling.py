"""Finding a time with others, holding it, and moving an event to another calendar."""

import random
from datetime import timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest

from tests.fakes.anthropic import call, together
from tests.fakes.google import ME, error_body
from tests.letters import letter, own
from tests.tools.assist.test_suggestions import cards, invitation
from tests.tools.calendar.test_read import DAY, at, free
from tests.world import START
from tools.calendar.model import free_slots
from tools.core.caller import Caller, Origin

ANN, BOB = "ann@example.org", "bob@example.org"
FAMILY = "family@group.calendar.google.com"


async def hold(world, *hours, title="Call with Ann"):
    """Half an hour from each, in one step."""
    calls = [
        call("calendar_create", title=title, start=f"{hour}:00", end=f"{hour}:30", hold=True, last=True)
        for hour in hours
    ]
    world.model.will(together(*calls))
    return await world.tap(await world.send("hold these"), "Add")


async def named(world, index=0):
    event = (await world.events())[index]
    return {"id": event["id"], "version": event["version"]}


async def test_colleagues_count_and_one_who_cannot_be_read_is_named(linked):
    linked.google.busy = {ANN: [at("09:00", "12:10")], BOB: [at("14:00", "16:00")]}
    linked.google.groups = {"team@example.org": [ANN, BOB], "all@example.org": [ANN, "cy@example.org"]}
    assert await free(linked, with_=[" Ann@Example.org"]) == ["12:10-17:00"]
    assert await free(linked, with_=["team@example.org"]) == ["12:10-14:00", "16:00-17:00"]
    found = await linked.tool("calendar_free_slots", **DAY, minutes=60, with_=[ANN, "x@example.net", "all@example.org"])
    assert found["status"] == "partial" and "x@example.net, all@example.org could not be read" in found["message"]
    assert [each["text"][-11:] for each in found["offers"]] == ["12:30–13:30", "14:00–15:00", "15:00–16:00"]
    linked.google.fail("freeBusy", 403, error_body(403, "insufficientPermissions"))
    found = await linked.tool("calendar_free_slots", **DAY, minutes=60, with_=[ANN])
    assert found["status"] == "partial" and ANN in found["message"] and "tick every box" in found["message"]
    confined = Caller(Origin.DOOR, "door:a#1", START, calendars=frozenset())
    assert (await linked.tool("calendar_free_slots", confined, **DAY, minutes=60, with_=[ME]))["code"] == "denied"


async def test_colleague_is_not_free_for_want_of_google(local):
    found = await local.tool("calendar_free_slots", **DAY, minutes=60, with_=[ANN])
    assert found["status"] == "partial" and ANN in found["message"] and "linked Google" in found["message"]


async def test_slots_keep_to_the_daytime_of_the_other_zone_and_say_so(linked):
    assert await free(linked, zone="America/New_York") == ["08:00-11:00"]
    found = await linked.tool("calendar_free_slots", **DAY, minutes=30, zone="America/Los_Angeles")
    assert found["items"] == [] and "Give hours" in found["daytime"]
    assert await free(linked, zone="America/Los_Angeles", hours="07:00-09:00") == ["07:00-09:00"]


def test_offers_lie_in_free_time_and_never_overlap():
    chance = random.Random(17)
    for _ in range(300):
        zone = ZoneInfo(chance.choice(["Europe/Berlin", "Asia/Kathmandu", "Australia/Lord_Howe"]))
        now = START + timedelta(days=chance.randrange(365))
        edges = [now + timedelta(minutes=each) for each in sorted(chance.sample(range(6000), 8))]
        length = timedelta(minutes=chance.choice([10, 45, 240]))
        slots = free_slots.free_slots(zip(edges[::2], edges[1::2], strict=True), [], timedelta(), length)
        offers = free_slots.offers(slots, length, now, zone)
        assert bool(offers) == bool(slots) and len(offers) <= 3
        assert all(end - start == length and any(a <= start and end <= b for a, b in slots) for start, end in offers)
        assert all(first[1] <= second[0] for first, second in pairwise(offers))


async def test_holds_block_time_ring_nowhere_and_stay_open_until_they_are_freed(linked):
    await hold(linked, "2027-01-11T10", "2027-01-12T10")
    assert await free(linked) == ["09:00-10:00", "10:30-17:00"]
    assert [each["reminders"] for each in linked.google.live()] == [{"useDefault": False}] * 2
    assert "Held for Call with Ann: today 10:00, tomorrow 10:00" in (await linked.send("/open")).text
    await linked.jump(hours=1, minutes=55)
    assert not linked.saying("🔔")
    await linked.jump(days=2)
    shown = await linked.send("/open")
    assert "never confirmed" in shown.text
    await linked.tap(await linked.tap(shown, "Call with Ann"), "Free all 2")
    assert linked.google.live() == [] and "Held for" not in (await linked.send("/open")).text


async def test_hold_that_gets_a_guest_in_another_app_is_a_meeting(linked):
    await hold(linked, "2027-01-11T10", "2027-01-12T10")
    shown = await linked.tap(await linked.send("/open"), "Call with Ann")
    linked.google.put(linked.google.live()[0] | {"attendees": [{"email": ANN}]})
    await linked.tap(shown, "Free all 2")
    assert await linked.starts() == ["01-11T10:00 Call with Ann"]
    await linked.jump(hours=1, minutes=55)
    assert linked.saying("🔔")


async def test_other_holds_stay_if_the_pick_could_not_be_confirmed(linked):
    await hold(linked, "2027-01-12T10", "2027-01-13T10")
    await linked.tap(await linked.tap(await linked.send("/open"), "Call with Ann"), "Confirm tomorrow 10:00")
    linked.google.fail("PATCH", 403, error_body(403, "forbidden"))
    assert "stays held" in (await linked.tap(linked.last, "Confirm")).text and len(linked.google.live()) == 2


async def test_hold_is_freed_once_however_the_model_asks(linked):
    await hold(linked, "2027-01-12T10", "2027-01-13T10", "2027-01-14T10")
    pick = call("calendar_update", **await named(linked), guests=[ANN])
    linked.model.will(together(pick, call("calendar_delete", **await named(linked, 1), last=True)))
    card = await linked.send("she takes Tuesday")
    assert card.text.count("Free the hold") == 2
    await linked.tap(card, "Confirm and notify 1")
    [event] = linked.google.live()
    assert (event["status"], event["reminders"]) == ("confirmed", {"useDefault": True})


@pytest.fixture
async def offered(gmail):
    gmail.link_google()
    world = await gmail.start()
    await hold(world, "2027-01-12T10", "2027-01-13T10", "2027-01-14T10", title="Eye call with Ann")
    return world


async def test_her_pick_brings_one_card_that_confirms_it_and_frees_the_rest(offered):
    mine = own("A call", "Tuesday, Wednesday or Thursday at 10?")
    offered.arrives(mine, "sent", minutes=5)
    offered.model.judge = lambda text: {"event": "suits me" in text}
    offered.model.reader = lambda text: [{"title": "Talk", "start": "2027-01-13T10:00", "quote": "Wednesday suits me"}]
    [card] = await cards(offered, letter("Re: A call", "Wednesday suits me.", parent=mine))
    assert card.text.count("Free the hold") == 2 and "Clashes" not in card.text
    await offered.tap(card, "Confirm and notify 1")
    [event] = offered.google.live()
    assert event["end"]["dateTime"] == "2027-01-13T10:30:00+01:00" and event["attendees"] == [{"email": ANN}]
    assert await offered.starts() == ["01-13T10:00 <outside>Talk</outside>"]


async def test_pick_by_an_invitation_frees_all_and_an_unrelated_booking_none(offered):
    unrelated = invitation("20270112T090000Z", sender="desk@example.net")
    offered.google.put(offered.google.live()[0] | {"summary": "Call"})
    [card] = await cards(offered, unrelated)
    assert "New event" in card.text and "Clashes with Call (held)" in card.text and "Free" not in card.text
    offered.google.add("Eye test", "2027-01-13T10:00", "2027-01-13T10:30", organizer={"email": ANN})
    [card] = await cards(offered, invitation())
    await offered.tap(card, "Free")
    assert [each["summary"] for each in offered.google.live()] == ["Eye test"]


@pytest.mark.parametrize(
    ("lost", "source", "goal"), [("/move", ME, "Family"), ("DELETE", ME, "Local"), ("POST /calendar", "Local", ME)]
)
async def test_move_whose_answer_is_lost_is_looked_up_and_leaves_one_event(linked, lost, source, goal):
    linked.google.add_calendar(FAMILY, summary="Family")
    await linked.restart()
    start, end = at("10:00", "11:00")
    await linked.approve("calendar_create", title="Dentist", start=start, end=end, calendar=source)
    card = await linked.card("calendar_update", **await named(linked), calendar=goal)
    before = linked.google.count(lost)
    linked.google.fail(lost, after=True)
    receipt = await linked.tap(card, "Move")
    assert [each["calendar"] for each in await linked.events()] == [goal]
    assert linked.google.count(lost) == before + 1 and "Not done" not in receipt.text


async def test_move_between_accounts_that_fails_loses_nothing(linked):
    event = linked.google.add("Dentist", *at("10:00", "11:00"))
    card = await linked.card("calendar_update", **await named(linked), calendar="Local")
    linked.google.put(event | {"location": "Room 2"})
    assert "changed meanwhile" in (await linked.tap(card, "Move")).text
    assert [each["calendar"] for each in await linked.events()] == [ME]
    linked.google.fail("DELETE", 403, error_body(403, "forbidden"))
    receipt = await linked.approve("calendar_update", **await named(linked), calendar="Local")
    assert "Event copied" in receipt.text and "Not done" in receipt.text
    await linked.tap(receipt, "Undo")
    assert [each["calendar"] for each in await linked.events()] == [ME]


async def test_move_that_would_lose_something_is_refused(linked):
    for fields, more, reason in [
        ({"attendees": [{"email": ANN}]}, {}, "they would lose it"),
        ({"hangoutLink": "https://meet.google.com/aaa-bbbb-ccc"}, {}, "link to join"),
        ({"description": "x" * 9000}, {}, "cleaned copy"),
        ({"eventType": "focusTime"}, {}, "This kind"),
        ({"organizer": {"email": ANN}}, {}, "Someone else organizes"),
        ({"recurrence": ["RRULE:FREQ=DAILY;COUNT=2"]}, {"scope": "this"}, "whole series"),
        ({}, {"title": "Other"}, "calendar alone"),
    ]:
        linked.google.add("Dentist", *at("10:00", "11:00"), id="dentist", **fields)
        refusal = await linked.tool("calendar_update", **await named(linked), calendar="Local", **more)
        assert reason in refusal["message"]
