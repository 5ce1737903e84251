"""Quiet hours, digests, bursts and broken connections."""

import re
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.fakes.anthropic import say
from tests.letters import letter
from tools.core.outbox.quiet_hours import end_of

BOB = "Bob <bob@example.org>"
FOREVER = float("inf")


@pytest.fixture
async def mail(gmail):
    gmail.link_google()
    gmail.google.add("Night call", "2027-01-12T02:00", "2027-01-12T03:00")
    gmail.model.judge = lambda text: {"kind": "fyi" if "Chatter" in text else "important", "urgent": "Now" in text}
    gmail.arrives(letter("First"), hours=30)
    world = await gmail.start()
    await world.tap_under_more(await world.open_mail(), "VIP")
    return world


async def heard(world, *letters, **span):
    before = len(world.telegram.sent)
    for raw in letters:
        world.arrives(raw)
    await world.jump(**span or {"minutes": 1})
    return [each.text for each in world.telegram.sent[before:]]


async def test_quiet_hours_hold_all_but_reminders_alerts_and_vips(mail):
    await mail.send("/remind 23:30 pills")
    await mail.approve("routine_create", prompt="Report", at="2027-01-11T23:30")
    mail.model.will(say("All well."))
    assert await heard(mail, hours=15, minutes=30) == ["⏰ pills"]
    assert await heard(mail, letter("Now: the roof", sender=BOB)) == []
    assert "Hello from Ann" in (await heard(mail, letter("Hello from Ann")))[0]
    assert "Night call" in (await heard(mail, hours=2, minutes=20))[0]
    assert await heard(mail, letter("Now: the cellar", sender=BOB)) == []
    await mail.restart(down_for=timedelta(hours=5))
    assert await heard(mail, minutes=6) == []
    routine, burst = await heard(mail)
    assert "All well." in routine and "the roof" in burst and "the cellar" in burst
    assert await heard(mail, hours=1) == []


async def test_owner_who_is_up_at_night_is_answered_and_can_lift_the_hold(mail):
    await mail.jump(hours=15)
    await heard(mail, letter("Now: the roof", sender=BOB))
    mail.model.will(say("Still here."))
    assert (await mail.send("awake?")).text == "Still here." and not mail.saying("the roof")
    await mail.send("/settings quiet off")
    assert len(mail.saying("the roof")) == 1


async def test_card_that_is_closed_while_it_is_held_comes_once_as_it_is_by_then(mail):
    await mail.jump(hours=15)
    result = await mail.tool("remember", text="I like tea")
    await mail.tool("pending", action="show", id=result["proposal_id"])
    await mail.tool("pending", action="cancel", id=result["proposal_id"])
    [closed] = [text for text in await heard(mail, hours=8) if "tea" in text]
    assert closed.startswith("Cancelled")


async def test_burst_is_one_message_and_a_later_mail_another(mail):
    [burst] = await heard(mail, letter("One"), letter("Two"), letter("Now: three", sender=BOB))
    assert all(subject in burst for subject in ("One", "Two", "three")) and len(mail.last.buttons) == 3
    assert len(await heard(mail, letter("Four"), minutes=2)) == 1


async def test_what_can_wait_comes_once_in_a_silent_digest(mail):
    mail.arrives(letter("Read already", sender=BOB), unread=False)
    await heard(mail, letter("Lease", sender=BOB), letter("Chatter", sender="x@example.net"), letter("Now", sender=BOB))
    assert await heard(mail, hours=4, minutes=28) == []
    assert await heard(mail) == ["📬 Mail digest\n❗ Bob (@example․org): Lease · For the record."]
    assert mail.last.silent and not mail.chat[-2].silent
    assert await heard(mail, hours=5) == []
    await mail.send("/settings digests off")
    await heard(mail, letter("Tax", sender=BOB))
    assert await heard(mail, hours=19) == []


async def test_digest_names_unchecked_mail_and_lists_it_once_it_is_checked(mail):
    outage = mail.model.error(529, "overloaded_error", times=FOREVER)
    await heard(mail, letter("Lease", sender=BOB))
    await mail.jump(hours=4, minutes=29)
    assert mail.saying("Not checked yet: 1 mail") and mail.saying("Checking new mail is not working")
    outage.times = 0
    await mail.jump(minutes=10)
    await mail.jump(hours=5)
    assert mail.chat[-2].text == "✅ Checking new mail works again." and "Lease" in mail.last.text


async def test_mail_that_stays_unchecked_makes_one_digest(mail):
    mail.model.judge = lambda text: {"kind": "nonsense"}
    await heard(mail, letter("Lease", sender=BOB))
    await mail.stride(hours=11)
    assert len(mail.saying("Mail digest")) == len(mail.saying("Not checked yet: 1 mail")) == 1


async def test_digest_that_is_late_and_then_held_for_the_night_is_not_lost(mail):
    await mail.send("/settings digests 20:00")
    await heard(mail, letter("Lease", sender=BOB))
    await mail.restart(down_for=timedelta(hours=14, minutes=30))
    assert not mail.saying("Lease")
    await mail.jump(hours=9)
    assert len(mail.saying("Lease")) == 1


@pytest.mark.parametrize(
    ("server", "path", "name"), [("gmail", "/gmail", "Gmail"), ("google", "/calendar", "Google Calendar")]
)
async def test_broken_connection_is_reported_once_and_so_is_its_recovery(mail, server, path, name):
    outage, before = getattr(mail, server).fail(path, 503, times=FOREVER), len(mail.chat)
    await mail.jump(minutes=20)
    outage.times = 0
    await mail.jump(minutes=20)
    assert mail.chat[before:] == []
    outage.times = FOREVER
    for _ in range(3):
        await mail.jump(minutes=35)
    await mail.restart()
    outage.times = 0
    await mail.jump(minutes=20)
    await mail.jump(minutes=20)
    assert [each.text for each in mail.chat[before:]] == [
        f"⚠️ {name} is not working. I keep trying, and will say when it is back.",
        f"✅ {name} works again.",
    ]
    assert [each.silent for each in mail.chat[before:]] == [False, True]


async def test_outage_that_begins_and_ends_in_the_night_is_no_news(mail):
    await mail.jump(hours=15)
    outage = mail.gmail.fail("/gmail", 503, times=FOREVER)
    await mail.jump(minutes=5)
    await mail.jump(minutes=35)
    outage.times = 0
    await mail.jump(minutes=5)
    await mail.jump(hours=8)
    assert not mail.saying("Gmail is") and not mail.saying("works again")


async def test_day_without_mail_or_routine_calls_no_model(mail):
    await mail.send("/settings brief 09:00")
    calls = len(mail.model.log)
    for _ in range(48):
        await mail.jump(minutes=30)
    assert len(mail.model.log) == calls and mail.saying("☀️")


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("quiet 10pm to 6.30am", "22:00-06:30"),
        ("Quiet = 23 – 7", "23:00-07:00"),
        ("digests 5 pm and 9", "09:00, 17:00"),
        ("digests 12:30 18:00,", "12:30, 18:00"),
        ("brief OFF", "off"),
        ("nudge 2 Days", "2 working days"),
        ("brief 25:00", "Give a time of day"),
        ("quiet 22:00-22:00", "need an end"),
        ("suggestions maybe", "on or off"),
    ],
)
async def test_settings_as_people_type_them(local, typed, shown):
    assert shown in (await local.send(f"/settings {typed}")).text


@given(
    st.sampled_from([datetime(2027, 3, 27, tzinfo=UTC), datetime(2027, 10, 30, tzinfo=UTC)]),
    st.integers(0, 3 * 24 * 60),
    st.sampled_from([(22, 31), (0, 7), (13, 15)]),
)
def test_quiet_hours_follow_the_wall_clock_through_its_changes(day, minutes, hours):
    zone, moment = ZoneInfo("Europe/Berlin"), day + timedelta(minutes=minutes)
    end, hour = end_of(tuple(timedelta(hours=each) for each in hours), moment, zone), moment.astimezone(zone).hour
    assert (end is not None) == any(hours[0] <= each < hours[1] for each in (hour, hour + 24))
    assert end is None or (
        end.astimezone(zone).hour == hours[1] % 24 and timedelta() < end - moment <= timedelta(hours=10)
    )


async def test_mail_that_came_during_days_of_downtime_is_in_the_next_digest(mail):
    await mail.stop()
    mail.arrives(letter("Now: the lease", sender=BOB))
    await mail.restart(down_for=timedelta(days=2))
    await mail.jump(hours=4, minutes=30)
    assert [each.text[:13] for each in mail.saying("the lease")] == ["📬 Mail digest"]


async def test_mail_that_a_digest_only_counted_comes_in_the_next(mail):
    await heard(mail, *(letter(f"Topic {n}", sender=f"x@firm{n}.example") for n in range(11)))
    await mail.stride(hours=10)
    first, second = mail.saying("Mail digest")
    assert "And 3 more." in first.text and len(first.buttons) == 6
    assert sorted(re.findall(r"Topic \d+", first.text + second.text)) == sorted(f"Topic {n}" for n in range(11))
    await mail.tap(first, next(iter(first.buttons)))
    assert list(first.buttons) == ["Read", "Reply", "Archive", "Snooze", "Drop", "‹ Back"]
