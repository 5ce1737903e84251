import asyncio

import pytest

from tests.fakes.anthropic import call, together
from tests.fakes.google import ME, error_body
from tests.world import ics

TIMES = ("2027-01-12T10:00", "2027-01-12T11:00")
LUNCH = {"title": "Lunch", "start": TIMES[0], "end": TIMES[1]}
ANN = {"email": "Ann@example.org", "responseStatus": "accepted", "comment": "Gladly"}
WEEKLY = {"recurrence": ["RRULE:FREQ=WEEKLY;BYDAY=TU;COUNT=3"]}


async def named(world, index=0):
    event = (await world.events())[index]
    return {"id": event["id"], "version": event["version"]}


async def test_series_is_sent_with_its_rule_its_zone_and_our_own_id(linked):
    await linked.approve("calendar_create", **LUNCH, rrule="FREQ=WEEKLY;BYDAY=TU,TH")
    [(_, query, body)] = linked.google.writes
    assert body["recurrence"] == ["RRULE:FREQ=WEEKLY;BYDAY=TU,TH"] and query["sendUpdates"] == "none"
    assert body["start"]["timeZone"] == body["end"]["timeZone"] == "Europe/Berlin"
    assert [(body["id"],)] == linked.sql("SELECT key FROM steps")


@pytest.mark.parametrize(
    ("wrong", "said"),
    [
        ({"end": "2027-01-12T09:00"}, "before start"),
        ({"end": None}, "both start and end"),
        ({"start_date": "2027-01-12"}, "not both"),
        ({"rrule": "FREQ=WEEKLY;BYDAY=FR"}, "Tuesday 12 Jan 2027, does not fit"),
        ({"rrule": "FREQ=DAILY\nATTENDEE:x"}, "not supported"),
        ({"guests": ["Ann <a@example.org>"]}, "bare mail address"),
        ({"guests": [f"g{n}@example.org" for n in range(51)]}, "at most 50"),
        ({"guests": ["a@example.org"], "calendar": "team"}, "own calendars"),
        ({"guests": ["a@example.org"], "calendar": "local"}, "cannot invite"),
        ({"calendar": "holidays"}, "read-only"),
        ({"calendar": "nowhere"}, "no such calendar"),
        ({"notify": True}, "notify: Extra"),
    ],
)
async def test_what_cannot_work_is_refused_with_no_card(linked, wrong, said):
    linked.google.add_calendar("team", accessRole="writer")
    linked.google.add_calendar("holidays", accessRole="reader")
    assert said in (await linked.tool("calendar_create", **LUNCH | wrong))["message"] and linked.chat == []


@pytest.mark.parametrize(("label", "updates"), [("Add and notify 2", "all"), ("Add, tell nobody", "none")])
async def test_guests_are_mailed_only_by_the_button_that_counts_them(linked, label, updates):
    card = await linked.card(
        "calendar_create", **LUNCH, guests=["a@example.org", "b@example.org", "A@example.org "], meet=True
    )
    assert "Guests: a@example.org, b@example.org\n" in card.text
    await linked.tap(card, label)
    assert [query["sendUpdates"] for _, query, _ in linked.google.writes] == [updates]
    assert ("Undo" in card.buttons) == (updates == "none") and card.styled("text_link") == ["meet.google.com"]


async def test_adding_a_guest_keeps_the_others_answers_and_the_colour(linked):
    linked.google.add("Lunch", *TIMES, attendees=[ANN], colorId="5")
    await linked.approve("calendar_update", **await named(linked), add_guests=["bob@example.org"])
    [event] = linked.google.live()
    assert event["attendees"] == [ANN, {"email": "bob@example.org"}] and event["colorId"] == "5"
    await linked.approve("calendar_update", **await named(linked), remove_guests=["ann@example.org"])
    assert linked.google.live()[0]["attendees"] == [{"email": "bob@example.org"}]


async def test_shortened_guest_list_is_never_written_back(linked):
    linked.google.add("Lunch", *TIMES, attendees=[ANN], attendeesOmitted=True)
    assert (await linked.tool("calendar_update", **await named(linked), add_guests=["b@example.org"]))[
        "code"
    ] == "denied"


async def test_declining_changes_only_the_owners_answer(linked):
    own = {"email": ME, "self": True, "responseStatus": "needsAction"}
    linked.google.add("Party", *TIMES, organizer={"email": ANN["email"]}, attendees=[ANN, own])
    await linked.approve("calendar_rsvp", id=(await named(linked))["id"], response="declined")
    assert linked.google.writes[0][2] == {"attendees": [own | {"responseStatus": "declined"}], "attendeesOmitted": True}
    assert "organizer was notified" in linked.last.text


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"eventType": "fromGmail"}, "from a mail"),
        ({"organizer": "?"}, "Someone else"),
        ({"eventType": "birthday"}, "kind"),
    ],
)
async def test_events_that_are_not_ours_are_not_edited(linked, fields, said):
    linked.google.add("Flight", *TIMES, **fields)
    assert said in (await linked.tool("calendar_update", **await named(linked), title="x"))["message"]


async def test_card_shows_scope_before_and_after_guests_description_and_clashes(linked):
    linked.google.add("Lunch", *TIMES, **WEEKLY, attendees=[ANN], description="Agenda:\nsoup", location="Canteen")
    linked.google.add("Dentist", "2027-01-26T12:30", "2027-01-26T13:30")
    card = await linked.card(
        "calendar_update", **await named(linked, 1), scope="following", start="2027-01-19T12:00", location="Roof"
    )
    assert card.text.split("\n\n")[0].splitlines() == [
        "📅 Change event",
        "Lunch",
        "Was: Tuesday 19 Jan 2027, 10:00–11:00",
        "Now: Tuesday 19 Jan 2027, 12:00–13:00",
        "Repeats every week on Tuesday, 2 times",
        "This and all following occurrences; earlier ones stay",
        "Place: Canteen → Roof",
        f"Calendar: {ME}",
        "Guests: ann@example.org",
        "Description:",
        "Agenda:",
        "soup",
        "⚠️ Clashes with Dentist, Tuesday 26 Jan 2027, 12:30–13:30",
    ]
    await linked.tap(card, "Save and notify 1")
    assert [method for method, _, _ in linked.google.writes] == ["POST", "PATCH"]


async def test_old_series_is_not_cut_unless_the_new_one_is_there(linked):
    linked.google.add("Lunch", *TIMES, **WEEKLY)
    linked.google.fail("POST /calendar", 403, error_body(403, "quotaExceeded"))
    receipt = await linked.approve("calendar_update", **await named(linked, 1), scope="following", title="Brunch")
    assert receipt.text.count("Not done") == 2 and linked.google.writes == []


@pytest.mark.parametrize(
    ("rule", "scope", "words", "days"),
    [
        ("WEEKLY;BYDAY=TU;COUNT=3", "all", "on Wednesday", ["01-13", "01-20", "01-27"]),
        ("WEEKLY;INTERVAL=2;BYDAY=TU;UNTIL=20270209", "following", "on Wednesday", ["01-12", "01-27", "02-10"]),
        ("MONTHLY;BYDAY=2TU;COUNT=3", "following", "Wednesday", ["01-12", "02-10", "03-10"]),
    ],
)
async def test_series_that_moves_to_another_weekday_gets_its_new_rule(linked, rule, scope, words, days):
    linked.google.add("Lunch", *TIMES, recurrence=[f"RRULE:FREQ={rule}"])
    card = await linked.card("calendar_update", **await named(linked, 1), scope=scope, start=f"2027-{days[1]}T10:00")
    assert words in card.text
    await linked.tap(card, next(iter(card.buttons)))
    assert await linked.starts() == [f"{day}T10:00 Lunch" for day in days]


async def test_rule_that_is_given_with_a_move_stands(linked):
    linked.google.add("Lunch", *TIMES, **WEEKLY)
    move = await named(linked, 1) | {"scope": "all", "start": "2027-01-20T10:00"}
    await linked.approve("calendar_update", **move, rrule="FREQ=WEEKLY;BYDAY=WE;COUNT=2")
    assert await linked.starts() == ["01-13T10:00 Lunch", "01-20T10:00 Lunch"]


async def test_each_item_of_a_card_has_its_own_outcome(linked):
    for title in "AB":
        linked.google.add(title, *TIMES)
    linked.model.will(
        together(
            *[call("calendar_update", **await named(linked, n), start="2027-01-13T10:00", last=True) for n in (0, 1)]
        )
    )
    card = await linked.send("move them")
    linked.google.fail("PATCH", 403, error_body(403, "forbidden"))
    await linked.tap(card, "Save")
    assert card.text.count("Not done") == card.text.count("Event changed") == 1
    assert linked.sql("SELECT state FROM proposals") == [("partial",)] and (await linked.starts())[0].startswith(
        "01-12"
    )


async def test_change_that_slips_in_before_the_write_is_not_overwritten(linked):
    event = linked.google.add("Lunch", *TIMES)
    card = await linked.card("calendar_update", **await named(linked), title="Brunch")
    held = linked.google.fail("PATCH", hold=asyncio.Event())
    linked.telegram.tap(card, card.buttons["Save"])
    await held.reached.wait()
    linked.google.put(event | {"summary": "Dinner"})
    held.hold.set()
    await linked.settle()
    assert linked.google.writes == [] and "Dinner → Brunch" in linked.last.text


@pytest.mark.parametrize(("tool", "method"), [("calendar_update", "PATCH"), ("calendar_delete", "DELETE")])
async def test_lost_answer_to_a_change_is_looked_up(linked, tool, method):
    linked.google.add("Lunch", *TIMES, attendees=[ANN])
    linked.google.fail(method, after=True)
    receipt = await linked.approve(tool, **await named(linked), **{"title": "Brunch"} if method == "PATCH" else {})
    assert "1 guest notified" in receipt.text and linked.google.count(method) == 1


async def test_404_on_delete_is_not_taken_for_a_deleted_event(linked):
    linked.google.add("Lunch", *TIMES)
    card = await linked.card("calendar_delete", **await named(linked))
    linked.google.fail("DELETE", 404, error_body(404, "notFound"))
    assert "Not done" in (await linked.tap(card, "Delete")).text and len(await linked.events()) == 1


async def test_access_is_checked_again_at_the_tap(linked):
    card = await linked.card("calendar_create", **LUNCH)
    await linked.send("/calendar_access read")
    assert "Not done" in (await linked.tap(card, "Add")).text and linked.google.writes == []
    assert (await linked.tool("calendar_create", **LUNCH))["code"] == "denied" and await linked.events() == []
    assert "You · Calendar access" in (await linked.send("/audit")).text


async def test_editing_one_event_of_a_file_leaves_the_others_as_they_were(local):
    others = 'UID:b\nSUMMARY:Broken\nDTSTART:never\nX-KEPT;X="a:b":1\\,2'
    local.write_calendar("all.ICS", ics("SUMMARY:No id\nDTSTART:20270112T100000", others, header="X-WR-CALNAME:Mine"))
    [event] = (await local.tool("calendar_list", from_="2027-01-12", to="2027-01-13"))["items"]
    await local.approve("calendar_update", id=event["id"], version=event["version"], title="Renamed")
    text = (local.workspace / "calendar" / "all.ICS").read_text()
    assert others in text and "X-WR-CALNAME:Mine" in text and "SUMMARY:Renamed" in text and "Undo" in local.last.buttons


async def test_ics_file_becomes_one_card_that_invites_nobody(linked):
    series = "UID:a\nSUMMARY:Class\nDTSTART:20270112T100000\nDURATION:PT1H\nRRULE:FREQ=DAILY;COUNT=3"
    series += "\nATTENDEE:mailto:x@example.org"
    moved = "UID:a\nSUMMARY:Class\nRECURRENCE-ID:20270113T100000\nDTSTART:20270113T150000\nDURATION:PT1H"
    content = ics(series, moved, "SUMMARY:Broken\nDTSTART:never").encode()
    linked.telegram.document("Term.ICS", content)
    await linked.settle()
    assert "Skipped: The file: “Broken”" in linked.last.text and linked.google.writes == []
    await linked.tap(linked.last, "Add")
    assert await linked.starts() == [
        f"01-{time} <outside>Class</outside>" for time in ("12T10:00", "13T15:00", "14T10:00")
    ]
    assert not any("attendees" in body for _, _, body in linked.google.writes) and linked.model.log == []
    linked.telegram.document("again.ics", content)
    await linked.settle()
    assert "Already in your calendar: 2 events" in linked.last.text and linked.last.buttons == {}


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b"<html>", "not an iCalendar"),
        ("ä".encode("utf-16"), "not an iCalendar"),
        (b"x" * 5_000_001, "more than a card"),
    ],
    ids=["html", "utf-16", "large"],
)
async def test_file_that_cannot_be_added_gets_its_cause(local, content, said):
    local.telegram.document("a.ics", content)
    await local.settle()
    assert said in local.last.text


@pytest.mark.parametrize(
    ("rule", "start"), [("MONTHLY", "2027-03-01T10:00"), ("WEEKLY;BYDAY=TU,TH", "2027-01-16T10:00")]
)
async def test_move_that_would_land_on_other_days_than_the_card_says_is_refused(linked, rule, start):
    linked.google.add("Lunch", *TIMES, recurrence=[f"RRULE:FREQ={rule}"])
    result = await linked.tool("calendar_update", **await named(linked, 1), scope="all", start=start)
    assert "does not fit" in result["message"]


async def test_guests_of_single_occurrences_are_shown_and_counted(linked):
    created = await linked.approve("calendar_create", **LUNCH, rrule="FREQ=WEEKLY;COUNT=3")
    await linked.approve("calendar_update", **await named(linked, 1), add_guests=["bob@example.org"])
    assert "Not done" in (await linked.tap(created, "Undo")).text
    card = await linked.card("calendar_delete", **await named(linked), scope="all")
    assert "bob@example.org" in card.text and "Delete and notify 1" in card.buttons


async def test_new_series_says_that_it_gets_its_own_meet(linked):
    linked.google.add("Lunch", *TIMES, **WEEKLY, hangoutLink="https://meet.google.com/old")
    card = await linked.card("calendar_update", **await named(linked, 1), scope="following", title="Brunch")
    assert "new Google Meet link" in card.text and "Join: meet.google.com" in (await linked.tap(card, "Save")).text


async def test_conflict_between_the_two_steps_asks_to_end_the_old_series(linked):
    series = linked.google.add("Lunch", *TIMES, **WEEKLY)
    card = await linked.card("calendar_update", **await named(linked, 1), scope="following", title="Brunch")
    held = linked.google.fail("POST /calendar", hold=asyncio.Event())
    linked.telegram.tap(card, card.buttons["Save"])
    await held.reached.wait()
    linked.google.put(series | {"colorId": "3"})
    held.hold.set()
    await linked.settle()
    assert "End the old series of “Lunch”" in linked.last.text
    await linked.tap(linked.last, "Save")
    assert await linked.starts() == ["01-12T10:00 Lunch", "01-19T10:00 Brunch", "01-26T10:00 Brunch"]


async def test_no_undo_that_would_write_back_cleaned_text(linked):
    linked.google.add("Lunch", *TIMES, location="Two\nlines")
    assert (await linked.approve("calendar_update", **await named(linked), location="Roof")).buttons == {}


async def test_event_in_a_file_that_became_unreadable_is_not_reported_deleted(local):
    local.write_calendar("a.ics", ics("UID:a\nDTSTART:20270112"))
    card = await local.card("calendar_delete", **await named(local))
    local.write_calendar("a.ics", b"\xff")
    assert "Not done" in (await local.tap(card, "Delete")).text


@pytest.mark.parametrize(
    ("header", "event", "said"),
    [
        ("METHOD:CANCEL", "DTSTART:20270112", "no event to add"),
        ("", "DTSTART:00010101T000000", "no event to add"),
        ("", "DTSTART:20270112T100000\nRRULE:FREQ=MINUTELY", "more often than daily"),
        ("", "DTSTART:20270112\nSEQUENCE:2", "earlier invitation"),
        ("", "DTSTART:20270112\nTRANSP:TRANSPARENT", "Marked free"),
    ],
)
async def test_ics_file_says_what_it_does_not_do(local, header, event, said):
    local.telegram.document("a.ics", ics(event, header=header).encode())
    await local.settle()
    assert said in local.last.text
