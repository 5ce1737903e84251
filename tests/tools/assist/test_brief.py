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
    whole = brief.text
    assert whole == (
        "☀️ Monday 11 Jan 2027\n09:00–11:00  Board ⚠️ clash\n10:30–11:00  Dentist · High St ⚠️ clash\n"
        "11:00–12:00  Lunch\n\n"
        "Waiting for you: 6\n"
        "📅 Clash today 10:30: Board and Dentist\n"
        "☑️ Pay rent · due today\n"
        "⏳ No answer from Bob: Quote · since yesterday\n"
        "↩️ Ann Lee (@example․org): Dinner\n"
        "📌 Gas (@example․net): Invoice · due Wednesday\n"
        "📅 Invitation: Party · Friday 19:00"
    )
    assert list(brief.buttons) == ["Dentist", "Pay rent", "Bob", "Ann Lee", "Gas", "Party"]
    await busy.tap(brief, "Party")
    assert list(brief.buttons) == ["Accept", "Decline", "Ignore", "‹ Back"]
    assert (await busy.tap(brief, "‹ Back")).text == whole
    for name, label, shown in (
        ("Party", "Accept", "Accept this invitation"),
        ("Pay rent", "Done", "Task done"),
        ("Gas", "Read", "It is due on"),
    ):
        await busy.tap(await busy.tap(brief, name), label)
        assert shown in busy.last.text and brief.text.startswith("☀️")
    assert "Pay rent" not in brief.text and not busy.model.log and not busy.google.writes
    await busy.jump(days=2)
    assert "Not yet · was due yesterday" in (await busy.send("/brief")).text


async def test_third_deadline_is_named(busy):
    busy.arrives(letter("Forms", "They are due on 12 January 2027.", sender="cy@school.example"))
    busy.arrives(letter("Slides", "Can you send them by 14 January 2027?", sender="di@firm.example"))
    await busy.send("/brief")
    assert all(subject in busy.saying("☀️")[-1].text for subject in ("Forms", "Invoice", "Slides"))


async def test_unanswered_invitations_push_out_no_real_event_and_take_no_free_time(linked):
    stranger = INVITED | {"organizer": {"email": "x@flood.example"}}
    for n in range(8):
        linked.google.add(f"Webinar {n}", "2027-01-11T08:30", "2027-01-11T20:00", **stranger)
    linked.google.add("Board", "2027-01-11T15:00", "2027-01-11T16:00")
    linked.google.add("Coffee", "2027-01-11T10:00", "2027-01-11T11:00", **INVITED)
    text = (await linked.send("/brief")).text
    assert "15:00–16:00  Board\n" in text and text.count("Webinar") == 2 and "(+7 more)" in text
    free = await linked.tool("calendar_free_slots", from_="2027-01-11", to="2027-01-12", minutes=30)
    assert [each["start"][11:16] for each in free["items"]] == ["09:00", "11:00", "16:00"]
    assert free["left_out"].startswith("8 unanswered")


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
    assert len(text.splitlines()) <= 25 and "And 22 more: /today" in text and "(+29 more)" in text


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
    assert not world.saying("Each morning")
    assert briefs(world) == ["☀️ Tuesday 12 Jan 2027", "☀️ Wednesday 13 Jan 2027"]


async def test_new_owner_gets_the_brief_unasked_from_the_next_morning_on(unstarted):
    unstarted.first_chat = True
    world = await unstarted.start()
    await world.stride(hours=24)
    assert briefs(world) == ["☀️ Tuesday 12 Jan 2027"] and "Nothing is waiting for you" in world.last.text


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


async def test_important_mail_of_the_evening_is_in_the_brief_once(gmail):
    gmail.model.judge = lambda text: {"kind": "important", "reason": "says that school stays closed tomorrow"}
    world = await gmail.start()
    world.arrives(letter("Snow"))
    brief = await world.send("/brief")
    await world.tap(await world.tap(brief, "Ann Lee"), "‹ Back")
    assert "school stays closed" in brief.text and "✅" in (await world.send("/brief")).text
