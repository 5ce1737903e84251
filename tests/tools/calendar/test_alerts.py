import json
from datetime import timedelta

import pytest

from tests.fakes.anthropic import say
from tests.fakes.google import moment
from tests.letters import letter, own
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
    assert alerts(linked) == ["🔔 Board\nIn 10 min, 09:00–10:00\nRoom 2\nJoin: eu.zoom.us"]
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


async def test_series_is_muted_at_once_without_a_write_and_undo_brings_it_back(linked):
    accepted = STRANGER | {"attendees": [{"self": True, "responseStatus": "accepted"}]}
    linked.google.add("Lunch", *NINE, recurrence=["RRULE:FREQ=DAILY;COUNT=4"], **accepted)
    first, second, *_ = await linked.events()
    await linked.tool("calendar_update", id=first["id"], version="old", scope="all", alert_minutes=0)
    assert linked.last.text == "🧾 No alert for “Lunch”, every time"
    await linked.tool("calendar_update", id=second["id"], version="old", alert_minutes=30)
    await linked.jump(minutes=55)
    await linked.jump(hours=23, minutes=35)
    await linked.jump(hours=24, minutes=25)
    assert alerts(linked) == ["🔔 Lunch\nIn 30 min, 09:00–10:00"]
    await linked.tap(*linked.saying("No alert"), "Undo")
    assert len(alerts(linked)) == 2 and not linked.google.writes


async def test_lead_that_comes_with_a_write_waits_for_its_tap_and_outlasts_a_split(linked):
    await linked.send("/settings alert_lead off")
    times = {"start": NINE[0], "end": NINE[1], "rrule": "FREQ=DAILY;COUNT=3"}
    card = await linked.card("calendar_create", title="Gym", alert_minutes=45, **times)
    assert "Alert: 45 min before" in card.text
    await linked.tap(card, "Add")
    await linked.jump(minutes=15)
    second = (await linked.events())[1]
    change = {"id": second["id"], "version": second["version"]}
    await linked.approve("calendar_update", **change, scope="following", start="2027-01-12T11:00")
    await linked.jump(hours=26)
    assert alerts(linked) == ["🔔 Gym\nIn 45 min, 09:00–10:00", "🔔 Gym\nIn 45 min, 11:00–12:00"]
    refused = await linked.tool("calendar_create", title="Gym", alert_minutes=-5, **times)
    assert "0 to 10080" in refused["message"]


async def test_buttons_under_an_alert_mute_a_series_and_repeat_a_single_one(linked):
    linked.google.add("Daily", *NINE, recurrence=["RRULE:FREQ=DAILY"])
    linked.google.add("Once", *NINE)
    await linked.jump(minutes=50)
    await linked.tap(*linked.saying("🔔 Daily"), "🔕 Mute or change")
    await linked.tap(linked.last, "Mute")
    await linked.tap(*linked.saying("🔔 Once"), "Again 2 min before")
    await linked.jump(minutes=8)
    await linked.jump(hours=23, minutes=55)
    assert alerts(linked)[2:] == ["🔔 Once\nIn 2 min, 09:00–10:00"]


async def test_alert_names_what_is_open_with_its_guests_and_keeps_that_from_the_model(gmail):
    gmail.link_google()
    gmail.google.add("Budget", *NINE, attendees=[{"email": "ann@example.org", "displayName": "Ann Lee"}])
    gmail.model.judge = lambda text: {"kind": "needs_reply", "reason": "has an outside offer, must answer by Friday"}
    gmail.arrives(own("The forecast", "When can I have it?"), "sent", hours=30)
    gmail.arrives(letter("Can we talk?", files=[("offer.docx", "application/msword", b"x")]), minutes=20)
    gmail.arrives(letter("Accepted: Budget @ Mon"), minutes=10)
    gmail.arrives(letter("Not hers", sender="Ann Lee <joann@example.org>"), minutes=5)
    world = await gmail.start()
    await world.send("/remind 8:20 give Ann the keys")
    await world.jump(minutes=20)
    calls = len(world.model.log)
    await world.jump(minutes=30)
    [alert] = world.saying("🔔")
    _, _, wrote, *still_open = alert.text.splitlines()
    assert wrote == "✉️ Ann Lee wrote at 07:40: has an outside offer, must answer by Friday"
    assert len(still_open) == 2 and "the keys" in still_open[0] and "The forecast" in still_open[1]
    assert list(alert.buttons) == ["✉️ Ann Lee · Can we talk?", "📎 offer.docx", "Again 2 min before"]
    assert len(world.model.log) == calls
    world.model.will(say("Yes."))
    await world.send("is that today?", reply_to=alert)
    assert "outside offer" not in json.dumps(world.model.requests)


async def test_only_an_alert_for_which_someone_waits_makes_a_sound_and_two_at_once_make_one(unstarted):
    unstarted.link_google()
    daily = {"recurrence": ["RRULE:FREQ=DAILY"]}
    events = [
        ("Lunch", 9, daily),
        ("Lunch", 10, {}),
        ("School run", 11, daily),
        ("Review", 12, {"attendees": [{"email": "ann@example.org", "responseStatus": "declined"}]}),
        ("Staff", 13, {}),
        ("Call", 13, {}),
    ]
    for title, hour, fields in events:
        unstarted.google.add(title, f"2027-01-11T{hour:02}:05", f"2027-01-11T{hour:02}:30", **fields)
    world = await unstarted.start()
    await world.stride(hours=5)
    assert [alert.silent for alert in world.saying("🔔")] == [True, False, False, True, False, True]


async def test_persons_list_is_under_their_meeting_and_not_under_the_teams_stand_up(unstarted):
    unstarted.link_google()
    team = [{"email": f"{name.lower()}@example.org", "displayName": name} for name in ("Ann", "Bob", "Cem")]
    unstarted.google.add("Stand-up", *NINE, attendees=team, recurrence=["RRULE:FREQ=DAILY"])
    unstarted.google.add("1:1", "2027-01-11T09:05", "2027-01-11T09:30", attendees=team[:1])
    world = await unstarted.start()
    await world.send("/list Ann: holiday cover, budget")
    await world.jump(minutes=56)
    stand_up, one_to_one = world.saying("🔔")
    assert "holiday" not in stand_up.text and "On the list Ann: holiday cover; budget" in one_to_one.text
    await world.tap(one_to_one, "📋 Ann")
    assert "• budget" in world.last.text
