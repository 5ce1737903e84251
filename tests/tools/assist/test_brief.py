"""The brief, on request and each morning."""

from datetime import timedelta

import pytest

from tests.fakes.anthropic import say
from tests.fakes.google import ME
from tests.letters import CODE, LOGIN, letter, own

INVITED = {
    "organizer": {"email": "ann@example.org"},
    "attendees": [{"email": "ann@example.org"}, {"email": ME, "self": True, "responseStatus": "needsAction"}],
}


def briefs(world):
    return [each.text.splitlines()[0] for each in world.saying("☀️")]


@pytest.fixture
async def busy(gmail):
    gmail.link_google()
    gmail.google.add("Board", "2027-01-11T09:00", "2027-01-11T11:00")
    gmail.google.add("Dentist", "2027-01-11T10:30", "2027-01-11T11:00", location="High St")
    gmail.google.add("Lunch", "2027-01-11T11:00", "2027-01-11T12:00")
    gmail.google.add("Party", "2027-01-15T19:00", "2027-01-15T23:00", **INVITED)
    gmail.arrives(letter("Dinner", "Are you coming?"), hours=3)
    gmail.arrives(letter("Invoice", "It is due on 13 January 2027.", sender="Gas <bills@example.net>"), hours=2)
    gmail.arrives(own("Quote", "How much?", to="Bob <bob@example.org>"), "sent", days=1)
    gmail.arrives(letter(f"Your code is {CODE}", f"Was this you? {LOGIN}"), hours=1)
    world = await gmail.start(MAIL_TRIAGE="rules")
    await world.tool("reminder_create", text="Pay rent", due_date="2027-01-11")
    await world.tool("reminder_create", text="Not yet", due_date="2027-01-12")
    return world


async def test_brief_shows_the_day_without_a_model_and_its_buttons_work(busy):
    brief = await busy.send("/brief")
    assert brief.text == (
        "☀️ Monday 11 Jan 2027\n09:00–11:00  Board ⚠️ clash\n10:30–11:00  Dentist · High St ⚠️ clash\n"
        "11:00–12:00  Lunch\n\n"
        "Invitations to answer\n1. Party · Fri 15 Jan 19:00\n\n"
        "Tasks due\n2. Pay rent\n\n"
        "Needs your reply\n3. Ann Lee (@example․org) · Dinner\n\n"
        "Deadlines\n4. Wed 13 Jan: Gas (@example․net) · Invoice\n\n"
        "Waiting on\n5. To Bob (@example․org) · Quote"
    )
    assert list(brief.buttons) == ["Accept 1", "Decline 1", "Done 2", "Read 3", "Read 4", "Read 5"]
    for label, shown in (
        ("Accept 1", "Accept this invitation"),
        ("Done 2", "Task done"),
        ("Read 3", "Are you coming?"),
    ):
        await busy.tap(brief, label)
        assert shown in busy.last.text and brief.text.startswith("☀️")
    assert not busy.model.log and not busy.google.writes
    await busy.jump(days=2)
    assert "Not yet (overdue)" in (await busy.send("/brief")).text


async def test_question_whose_deadline_does_not_fit_a_crowded_brief_is_still_named(busy):
    busy.arrives(letter("Forms", "They are due on 12 January 2027.", sender="cy@example.net"))
    busy.arrives(letter("Slides", "Can you send them by 14 January 2027?", sender="di@example.net"))
    await busy.send("/brief")
    text = busy.saying("☀️")[-1].text
    assert "Deadlines · 2 of 3" in text and "Slides" in text.partition("Deadlines")[0]


async def test_failed_sources_are_named_and_never_shown_as_empty(busy):
    busy.google.fail("/calendar", 503, times=float("inf"))
    busy.gmail.fail("/gmail", 503, times=float("inf"))
    await busy.jump(hours=5)
    text = (await busy.send("/brief")).text
    assert "No more events" not in text and text.count("could not be read") == 2 and "Dinner" in text


async def test_unchecked_mail_is_named_and_a_reply_to_the_brief_shows_the_model_none_of_it(gmail):
    gmail.arrives(letter("Dinner", "Are you coming?"), hours=3)
    outage = gmail.model.error(529, "overloaded_error", times=float("inf"))
    world = await gmail.start()
    brief = await world.send("/brief")
    assert "Dinner" in brief.text and "Not checked yet: 1 mail" in brief.text
    outage.times = 0
    world.model.will(say("Hm."))
    await world.send("what is this?", reply_to=brief)
    assert "Dinner" not in world.model.everything


async def test_brief_of_a_full_day_still_fits_a_screen(gmail):
    gmail.link_google()
    for n in range(30):
        gmail.google.add("Long title " * 20, "2027-01-11T09:00", "2027-01-11T10:00", **(INVITED if n % 2 else {}))
        gmail.arrives(letter(f"{n} " + "Long subject " * 20, "Well?"), hours=1)
    text = (await (await gmail.start(MAIL_TRIAGE="rules")).send("/brief")).text
    assert len(text.splitlines()) <= 25 and "And 22 more: /today" in text and "3 of 30, /waiting" in text


@pytest.mark.parametrize("opening", ["/start", "/todo"])
async def test_time_is_offered_once_during_the_first_chat(unstarted, opening):
    unstarted.first_chat = True
    world = await unstarted.start()
    await world.live(hours=1)
    assert not world.chat
    await world.send(opening)
    assert len(world.chat) == (2 if opening == "/start" else 1)
    await world.live(minutes=2)
    assert (await world.tap(world.last, "07:00")).text == "🧾 Daily brief: 07:00"
    await world.restart()
    await world.send("/start")
    await world.stride(days=2)
    assert not world.saying("Shall I")
    assert briefs(world) == ["☀️ Tuesday 12 Jan 2027", "☀️ Wednesday 13 Jan 2027"]


async def test_brief_comes_late_once_and_is_dropped_when_missed_by_hours(local):
    await local.send("/settings brief 9am")
    await local.restart(down_for=timedelta(hours=2))
    await local.restart()
    await local.restart(down_for=timedelta(hours=30))
    await local.stride(hours=16, minutes=59)
    assert briefs(local) == ["☀️ Monday 11 Jan 2027"]
    await local.live(minutes=1)
    assert briefs(local)[1:] == ["☀️ Wednesday 13 Jan 2027"]


async def test_time_that_has_passed_when_it_is_chosen_brings_no_brief_before_tomorrow(local):
    await local.send("/settings brief 07:00")
    await local.send("/settings brief 07:30")
    await local.stride(hours=24)
    assert briefs(local) == ["☀️ Tuesday 12 Jan 2027"]


async def test_brief_that_the_chat_could_not_take_for_hours_is_dropped(local):
    await local.send("/settings brief 09:00")
    outage = local.telegram.fail("sendMessage", 502, times=float("inf"))
    await local.jump(hours=1)
    outage.times = 0
    await local.jump(hours=4)
    assert briefs(local) == []


async def test_brief_in_quiet_hours_is_made_at_their_end_and_travel_brings_no_second(local):
    await local.send("/settings brief 4:30")
    await local.stride(hours=22, minutes=59)
    assert briefs(local) == []
    await local.live(minutes=1)
    await local.send("/timezone London")
    await local.stride(hours=3)
    assert briefs(local) == ["☀️ Tuesday 12 Jan 2027"]
