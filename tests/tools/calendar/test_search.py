"""What a list tells of an event, and finding one with no range."""

from tests.fakes.google import ME
from tools.core.caller import Caller, Origin

TIMES = "2027-01-12T10:00", "2027-01-12T11:00"


def invite(world, title, answer, **fields):
    guests = [{"email": ME, "self": True, "responseStatus": answer}]
    world.google.add(title, *TIMES, organizer={"email": "ann@example.org"}, attendees=guests, **fields)


async def test_event_tells_as_much_as_the_caller_may_see(linked):
    invite(linked, "Launch", "needsAction", location="Hall 2", description="Bring a badge")
    invite(linked, "Party", "tentative")
    told = {
        "weekday": "Tuesday",
        "response": "unanswered",
        "location": "<outside>Hall 2</outside>",
        "organizer": "<outside>ann@example.org</outside>",
        "description": "<outside>Bring a badge</outside>",
    }
    [event] = (await linked.tool("calendar_list", query="launch"))["items"]
    assert told.items() <= event.items()
    [maybe] = (await linked.tool("calendar_list", response="tentative"))["items"]
    assert "Party" in maybe["title"]

    token = Caller(Origin.DOOR, "door:x", linked.clock.now(), event_details=False)
    [event] = (await linked.tool("calendar_list", token, query="launch"))["items"]
    assert event.pop("time_source") == "event"
    assert event.keys() == {"id", "version", "calendar", "title", "status", "timing", "weekday", "response"}

    await linked.send("/calendar_access busy")
    assert [told.keys() & each.keys() for each in await linked.events()] == [{"weekday"}] * 2
    assert not (await linked.tool("calendar_list", response="unanswered"))["ok"]


async def test_search_with_no_range_looks_ahead_and_else_back(linked):
    linked.google.add("Piano", *TIMES, recurrence=["RRULE:FREQ=WEEKLY"])
    linked.google.add("Piano exam", "2027-11-02", "2027-11-03")
    linked.google.add("Dentist", "2026-06-02T10:00", "2026-06-02T11:00", location="Main St")
    ahead = await linked.tool("calendar_list", query="piano")
    assert [each["title"] for each in ahead["items"]] == ["Piano"] * 3 + ["Piano exam"] and "left_out" in ahead
    [past] = (await linked.tool("calendar_list", query="dentist"))["items"]
    assert past["location"] == "Main St"
    week = await linked.tool("calendar_list")
    assert (len(week["items"]), week["from"][:10], week["to"][:10]) == (1, "2027-01-11", "2027-01-18")
    assert len((await linked.tool("calendar_list", to="2026-06-03"))["items"]) == 1


async def test_invitation_is_answered_by_its_title_only_if_no_other_fits(linked):
    invite(linked, "Product launch", "needsAction")
    invite(linked, "Launch party", "needsAction")
    invite(linked, "Weekly sync", "accepted", recurrence=["RRULE:FREQ=WEEKLY"])
    for unclear in ("launch", "sync", "lunch"):
        assert (await linked.tool("calendar_rsvp", id=unclear, response="declined"))["code"] == "not_found"
    token = Caller(Origin.DOOR, "door:x", linked.clock.now())
    assert (await linked.tool("calendar_rsvp", token, id="party", response="declined"))["code"] == "not_found"
    assert "Product launch" in (await linked.card("calendar_rsvp", id="product launch", response="declined")).text
    assert "Weekly sync" in (await linked.card("calendar_rsvp", id="sync", response="declined", scope="all")).text


async def test_long_list_leaves_out_what_is_usual_but_not_for_the_door(linked):
    linked.google.add("Walk", *TIMES, recurrence=["RRULE:FREQ=DAILY;COUNT=6"])
    token = Caller(Origin.DOOR, "door:x", linked.clock.now())
    [ours, *_], [theirs, *_] = await linked.events(), await linked.events(caller=token)
    assert theirs == ours | {"status": "confirmed", "calendar": ME, "time_source": "rule"}
    assert len(ours) == len(theirs) - 3


async def test_card_names_who_sent_an_invitation_that_was_picked_by_its_title(linked):
    invite(linked, "Board meeting", "needsAction")
    card = await linked.card("calendar_rsvp", id="board", response="accepted")
    assert "It is from ann@example.org" in card.text
