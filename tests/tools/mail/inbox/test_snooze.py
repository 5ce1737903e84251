"""A snoozed mail leaves every view, and comes back."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.letters import CODE, LOGIN, letter, own
from tests.tools.mail.inbox.test_clearing import ACTS, BOB
from tools.core.outbox.quiet_hours import QUIET
from tools.mail.inbox import snooze_times

QUESTION = letter("Plan", "Is the plan ready?")


@pytest.fixture
async def asked(gmail):
    gmail.handle = gmail.arrives(QUESTION, hours=1)
    return await gmail.start(MAIL_TRIAGE="rules")


async def snoozed(world, words=""):
    return await world.tap(await world.open_mail(words), "Snooze")


async def test_snoozed_mail_leaves_every_view_and_comes_back_once_with_its_buttons(asked):
    receipt = await snoozed(asked)
    assert "Snoozed until Tue 12 Jan 08:00" in receipt.text and asked.gmail.folder_of(asked.handle) == "inbox"
    for command in ("/inbox", "/open", "/brief", "/waiting"):
        assert "Ann" not in (await asked.send(command)).text
    assert (
        await asked.mails() == await asked.mails(kind="needs_reply") == (await asked.tool("open_items"))["items"] == []
    )
    assert (await asked.mails(query="plan"))[0]["snoozed_until"].startswith("2027-01-12T08:00")
    await asked.jump(hours=23)
    assert asked.saying("digest") == asked.saying("Back from") == []
    await asked.restart(down_for=timedelta(hours=2))
    await asked.restart()
    [back] = asked.saying("Back from snooze")
    assert list(back.buttons) == ["Read", *ACTS] and not back.silent
    assert "Ann" in (await asked.send("/open")).text and asked.model.log == []


async def test_receipt_offers_other_times_and_undo(asked):
    receipt = await snoozed(asked)
    assert list(receipt.buttons) == ["In an hour", "This evening", "Monday", "Undo"]
    assert "Mon 18 Jan 08:00" in (await asked.tap(receipt, "Monday")).text
    assert "Back in the inbox" in (await asked.tap(receipt, "Undo")).text
    assert await asked.subjects() == ["Plan"]
    await asked.jump(days=8)
    assert asked.saying("Back from") == []


async def test_snoozed_mail_is_listed_apart_and_can_be_woken(asked):
    await snoozed(asked)
    listing = await asked.tap(await asked.send("/inbox"), "💤 Snoozed")
    assert "until Tue 12 Jan 08:00" in listing.text
    await asked.tap(listing, "Read 1")
    await asked.tap(asked.last, "Unsnooze")
    assert await asked.subjects() == ["Plan"]


async def test_it_comes_back_sooner_when_a_person_writes_in_its_thread(asked):
    await snoozed(asked)
    asked.arrives(letter("Away", parent=QUESTION, sender=BOB, auto_submitted="auto-replied"))
    asked.arrives(letter("Re: Plan", "Pay me.", parent=QUESTION, verified=False))
    await asked.jump(minutes=5)
    assert asked.saying("💤 Back") == []
    asked.arrives(letter("Re: Plan", "It is late.", parent=QUESTION, sender=BOB))
    await asked.jump(minutes=5)
    [back] = asked.saying("Back early")
    await asked.tap(back, "Read the new one")
    assert "It is late." in asked.last.text
    await asked.jump(days=2)
    assert len(asked.saying("💤 Back")) == 1


@pytest.mark.parametrize("how", ["answered", "archived"])
async def test_what_is_dealt_with_meanwhile_does_not_come_back(asked, how):
    await snoozed(asked)
    if how == "answered":
        await asked.jump(minutes=1)
        asked.arrives(own("Re: Plan", "Yes.", parent=QUESTION), "sent")
    else:
        await asked.approve("mail_organize", ids=[await asked.mail_id("plan")], action="archive")
    await asked.jump(minutes=5)
    await asked.jump(days=2)
    assert asked.saying("💤 Back") == [] and "Snoozed" not in (await asked.send("/inbox")).text


async def test_it_outlasts_the_window_of_the_mirror(either):
    either.arrives(QUESTION, days=29)
    world = await either.start(MAIL_TRIAGE="rules")
    result = await world.tool("mail_organize", ids=[await world.mail_id("plan")], action="snooze", until="2027-03-01")
    assert result["items"][0]["snoozed_until"].startswith("2027-03-01T08:00") and "Undo" in world.last.buttons
    for _ in range(10):
        await world.jump(days=5)
    assert world.saying("Back from snooze") and "Ann" in (await world.send("/open")).text


async def test_snooze_ends_before_a_deadline_and_warns_when_it_does_not(gmail):
    gmail.arrives(letter("Form", "Please sign it by 15:00 today."), hours=1)
    world = await gmail.start(MAIL_TRIAGE="rules")
    receipt = await snoozed(world)
    assert "Mon 11 Jan 09:00" in receipt.text and "deadline" not in receipt.text
    assert "after its deadline, Mon 11 Jan 15:00" in (await world.tap(receipt, "Tomorrow")).text


async def test_many_come_back_as_one_message(gmail):
    for n in range(12):
        gmail.arrives(letter(f"Note {n}"), minutes=n)
    world = await gmail.start(MAIL_TRIAGE="rules")
    ids = [each["id"] for each in await world.mails()]
    await world.tool("mail_organize", ids=ids, action="snooze", until="2027-01-11T12:00")
    assert "And 7 more." in world.last.text
    await world.jump(hours=4)
    [back] = world.saying("Back from snooze")
    assert "the first 8 of 12" in back.text


async def test_sealed_mail_is_snoozed_and_back_without_its_code(gmail):
    gmail.arrives(letter(f"{CODE} is your code", LOGIN), hours=1)
    world = await gmail.start()
    receipt = await snoozed(world)
    await world.jump(hours=25)
    assert world.saying(CODE) == [] and receipt.deleted
    assert "Reply" not in world.saying("Back from snooze")[0].buttons


@pytest.mark.parametrize("until", [None, "2027-01-10", "2029-01-01", "soon"])
async def test_time_that_cannot_be_is_refused(asked, until):
    result = await asked.tool("mail_organize", ids=[await asked.mail_id("plan")], action="snooze", until=until)
    assert result["code"] == "invalid" and await asked.subjects() == ["Plan"]


async def test_no_caller_can_name_the_tool_behind_it(asked):
    assert (await asked.tool("mail_snooze", ids=["m_1"], action="snooze"))["message"] == "There is no such tool."


@given(
    st.datetimes(datetime(2027, 1, 1), datetime(2028, 1, 1), timezones=st.just(UTC)),
    st.sampled_from(["Europe/Berlin", "America/Santiago", "Australia/Lord_Howe", "Asia/Kolkata"]),
    st.sampled_from(["22:00-07:00", "23:00-09:30", "off"]),
)
def test_every_time_lies_ahead_and_tomorrow_is_the_next_morning(now, zone, quiet):
    zone = ZoneInfo(zone)
    times = snooze_times.offered(now, zone, QUIET.parse(quiet))
    assert now < min(times.values()) and list(times.values()) == sorted(times.values())
    tomorrow = times[snooze_times.SnoozeTime.TOMORROW]
    assert timedelta(hours=3) <= tomorrow - now <= timedelta(hours=31)
    assert f"{tomorrow.astimezone(zone):%H:%M}" == ("09:30" if "09:30" in quiet else "08:00")
    assert times[snooze_times.SnoozeTime.MONDAY].astimezone(zone).weekday() == 0


async def test_search_snoozes_readable_mail_alone_and_counts_no_other(asked):
    asked.arrives(letter("Your code", LOGIN), minutes=5)
    asked.arrives(letter("Lunch", sender=BOB), minutes=5)
    await asked.jump(minutes=5)
    result = await asked.tool("mail_organize", search={"from": "ann"}, action="snooze", until="2027-01-14")
    assert result["ok"] and "Plan" in asked.last.text and "Your code" not in asked.last.text
    assert "Sealed or unchecked mail is left out" in asked.last.text
    assert await asked.subjects() == ["Lunch"]
