"""What Google's records mean where that is not what they seem to say."""

import pytest

from tests.fakes.google import ME
from tools.calendar.adapters import google_json
from tools.calendar.model.events import Patch, Role

BOSS = "boss@example.org"
TIMES = ("2027-01-12T10:00", "2027-01-12T11:00")
PRIMARY = {"id": ME, "primary": True, "accessRole": "owner"}


@pytest.mark.parametrize(
    ("entry", "own", "writable"),
    [
        ({"id": "a@group.calendar.google.com", "dataOwner": ME.upper()}, True, True),
        ({"id": "a@group.calendar.google.com", "dataOwner": BOSS}, False, True),
        ({"id": BOSS}, False, True),
        ({"id": BOSS, "accessRole": "writerWithoutPrivateAccess"}, False, True),
        ({"id": BOSS, "accessRole": "reader"}, False, False),
    ],
)
def test_whose_calendar(entry, own, writable):
    info, _ = google_json.calendar_infos([{"accessRole": "owner", "selected": True} | entry, PRIMARY])
    assert (info.own, info.writable, info.role) == (own, writable, Role.MINE if own else Role.SHOW)


@pytest.mark.parametrize(("zone", "written"), [("GMT+10:00", "Etc/GMT-10"), ("GMT-03:30", "GMT-03:30")])
def test_zone_named_by_its_offset_is_written_back_as_that_offset(zone, written):
    moment = {"dateTime": f"2027-01-12T08:00:00{zone[3:]}", "timeZone": zone}
    raw = {"id": "a", "start": moment, "end": moment, "recurrence": ["RRULE:FREQ=DAILY"]}
    timing = google_json.event(raw, *google_json.calendar_infos([PRIMARY])).timing
    assert google_json.changed_fields(Patch(timing=timing), raw, timing, "")["start"] == moment | {"timeZone": written}


async def test_odd_rules_zones_and_kinds_are_listed_as_google_shows_them(linked):
    add = linked.google.add
    add("Birthday", "1990-05-14", "1990-05-15", recurrence=["RRULE:FREQ=YEARLY;BYMONTHDAY=14"])
    tuesdays = ["RRULE:FREQ=WEEKLY;BYDAY=TU;COUNT=2"]
    add("Call", "2027-01-12T08:00", "2027-01-12T09:00", zone="GMT+10:00", recurrence=tuesdays)
    add("Home", "2027-01-04", "2027-01-05", eventType="workingLocation", recurrence=["RRULE:FREQ=DAILY"])
    add("Unreadable", "2014-01-12T08:00", "2014-01-12T09:00", recurrence=["RRULE:FREQ=SECONDLY;UNTIL=20140201"])
    assert await linked.starts() == ["01-11T23:00 Call", "01-18T23:00 Call", "05-14 Birthday"]


async def test_managed_calendar_blocks_no_time_and_its_invitations_are_not_the_owners(linked):
    linked.google.add_calendar(BOSS)
    guests = [{"email": BOSS, "self": True, "responseStatus": "needsAction"}, {"email": ME}]
    linked.google.add("Board", *TIMES, calendar=BOSS, organizer={"email": "ann@example.org"}, attendees=guests)
    [event] = await linked.events()
    refused = await linked.tool("calendar_rsvp", id=event["id"], response="accepted")
    assert "would go out as theirs" in refused["message"] and linked.google.writes == []
    free = await linked.tool("calendar_free_slots", from_="2027-01-12", to="2027-01-13", minutes=8 * 60)
    assert len(free["items"]) == 1


async def test_answer_is_not_sent_once_the_calendar_turns_out_to_be_anothers(linked):
    linked.google.add_calendar("club", dataOwner=ME)
    guests = [{"email": "club", "self": True}]
    linked.google.add("Match", *TIMES, calendar="club", organizer={"email": "ann@example.org"}, attendees=guests)
    [event] = await linked.events()
    card = await linked.card("calendar_rsvp", id=event["id"], response="accepted")
    linked.google.calendars["club"]["dataOwner"] = BOSS
    await linked.tap(card, next(iter(card.buttons)))
    assert linked.saying("would go out as theirs") and linked.google.writes == []


@pytest.mark.parametrize("marking", [{"eventLabelId": "label-1"}, {"colorId": "5"}])
async def test_both_halves_of_a_split_series_keep_attachments_and_label_or_colour(linked, marking):
    kept = {"attachments": [{"fileUrl": "https://files.example/agenda", "title": "Agenda"}], **marking}
    linked.google.add("Weekly", *TIMES, recurrence=["RRULE:FREQ=WEEKLY;COUNT=3"], **kept)
    second = (await linked.events())[1]
    await linked.approve("calendar_update", id=second["id"], version=second["version"], scope="following", title="New")
    assert [{name: half.get(name) for name in kept} for half in linked.google.live()] == [kept, kept]
