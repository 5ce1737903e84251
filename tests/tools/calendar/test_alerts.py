from datetime import timedelta

import pytest

from tests.fakes.google import moment
from tests.world import ics

NINE = ("2027-01-11T09:00", "2027-01-11T10:00")
STRANGER = {"organizer": {"email": "x@example.org"}}


def alerts(world):
    return [each.text for each in world.saying("🔔")]


async def test_alert_comes_once_with_place_and_the_links_host(linked):
    linked.google.add(
        "Board", *NINE, location="Room 2", description="https://evil.example/a https://eu.zoom.us/j/1?pwd=x."
    )
    await linked.jump(minutes=49, seconds=59)
    assert alerts(linked) == []
    await linked.jump(seconds=1)
    await linked.restart()
    await linked.live(minutes=12)
    assert alerts(linked) == ["🔔 Board\nIn 10 min: Monday 11 Jan 2027, 09:00–10:00\nRoom 2\nJoin: eu.zoom.us"]
    assert linked.last.entities[-1]["url"] == "https://eu.zoom.us/j/1?pwd=x" and linked.model.log == []


@pytest.mark.parametrize(
    ("fields", "count"),
    [
        (STRANGER | {"attendees": [{"self": True, "responseStatus": "accepted"}]}, 1),
        (STRANGER | {"attendees": [{"self": True, "responseStatus": "needsAction"}]}, 0),
        (STRANGER | {"attendees": [{"self": True, "responseStatus": "declined"}]}, 0),
        (STRANGER, 0),
        ({"calendar": "team"}, 0),
        ({"eventType": "workingLocation"}, 0),
        ({"eventType": "fromGmail", "location": "http://plain.example"}, 1),
    ],
)
async def test_only_what_the_owner_attends_alerts(linked, fields, count):
    linked.google.add_calendar("team", accessRole="writer")
    linked.google.add("Event", *NINE, **fields)
    await linked.jump(minutes=55)
    assert len(alerts(linked)) == count and not linked.saying("Join")


async def test_cancellation_since_the_last_sync_is_followed(linked):
    event = linked.google.add("Board", *NINE)
    await linked.jump(minutes=49)
    linked.google.put(event | {"status": "cancelled"})
    await linked.live(minutes=5)
    assert alerts(linked) == []


async def test_event_that_keeps_moving_alerts_twice_a_day(linked):
    event = linked.google.add("Board", *NINE)
    for hour in (9, 10, 11, 12):
        linked.google.put(
            event | {"start": moment(f"2027-01-11T{hour:02}:00"), "end": moment(f"2027-01-11T{hour:02}:30")}
        )
        await linked.jump(minutes=55)
        await linked.jump(minutes=5)
    assert [text[-11:] for text in alerts(linked)] == ["09:00–09:30", "10:00–10:30"]


async def test_lead_time_is_a_setting_and_a_start_that_was_missed_is_dropped(local):
    local.write_calendar("a.ics", ics("SUMMARY:Daily\nDTSTART:20270111T090000\nRRULE:FREQ=DAILY"))
    await local.send("/settings alert_lead 30")
    await local.live(minutes=30)
    assert len(alerts(local)) == 1
    await local.restart(down_for=timedelta(hours=24, minutes=31))
    await local.send("/settings alert_lead off")
    await local.jump(hours=23, minutes=55)
    assert len(alerts(local)) == 1


@pytest.mark.parametrize(
    ("answer", "address", "count"),
    [("NEEDS-ACTION", None, 0), ("ACCEPTED", None, 1), ("ACCEPTED", "me@example.com", 0)],
)
async def test_invitation_in_a_file_alerts_only_if_the_owner_may_have_accepted(local, answer, address, count):
    guests = f"ORGANIZER:mailto:x@example.org\nATTENDEE;PARTSTAT={answer}:mailto:y@example.org"
    local.write_calendar("a.ics", ics(f"DTSTART:20270111T090000\n{guests}"))
    await local.restart(down_for=timedelta(minutes=55), MAIL_ADDRESS=address)
    assert len(alerts(local)) == count
