"""/waiting and nudges."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.fakes.anthropic import call
from tests.letters import letter, own
from tools.assist.follow_ups import working_days_after


@pytest.fixture
async def asked(gmail):
    gmail.question = own("Quote", "How much?")
    gmail.arrives(gmail.question, "sent")
    return await gmail.start(MAIL_TRIAGE="rules")


async def test_waiting_lists_both_ways_and_clears_itself(either):
    mine, theirs = own("Quote", "How much?"), letter("Dinner", "Are you coming?")
    for raw, folder in (
        (mine, "sent"),
        (own("Thanks", "All good."), "sent"),
        (theirs, "inbox"),
        (letter("FYI"), "inbox"),
    ):
        either.arrives(raw, folder, hours=3)
    either.arrives(own("To self", "Buy milk?", to="owner@example.com"), "sent", hours=3)
    either.arrives(letter("Re: Quote", "Away?", parent=mine, auto_submitted="auto-replied"), hours=2)
    either.arrives(own("Fwd: Dinner", "See below.", parent=theirs, to="bob@example.org"), "sent", hours=2)
    world = await either.start(MAIL_TRIAGE="rules")
    assert (await world.send("/waiting")).text == (
        "They owe you an answer\n1. To Ann Lee (@example․org) · Quote · Mon 11 Jan\n\n"
        "You owe an answer\n2. Ann Lee · Dinner · Mon 11 Jan"
    )
    world.arrives(letter("Re: Quote", "Ten.", parent=mine))
    world.arrives(own("Re: Dinner", "Yes.", parent=theirs), "sent")
    assert (await world.send("/waiting")).text == "They owe you an answer\nNobody.\n\nYou owe an answer\nNobody."


async def test_one_nudge_after_three_working_days_and_another_only_after_a_snooze(asked):
    await asked.stride(hours=70)
    assert not asked.saying("No answer yet")
    await asked.stride(hours=26)
    [nudge] = asked.saying("No answer yet")
    assert list(nudge.buttons) == ["Draft follow-up", "Snooze", "Drop", "Read"]
    assert "Snoozed until Tue 19 Jan" in (await asked.tap(nudge, "Snooze")).text
    await asked.stride(hours=94)
    assert not asked.saying("No answer yet")
    await asked.stride(hours=100)
    assert len(asked.saying("No answer yet")) == 1


async def test_snooze_is_kept_while_nudges_are_off(asked):
    await asked.send("/settings nudge off")
    await asked.jump(days=3)
    assert not asked.saying("No answer yet")
    await asked.tap(await asked.send("/waiting"), "Open 1")
    await asked.tap(asked.last, "Snooze")
    await asked.jump(days=4)
    assert len(asked.saying("No answer yet")) == 1


async def test_draft_asks_the_model_once_and_ends_in_a_card(asked):
    await asked.jump(days=3)
    nudge, mail = asked.last, await asked.mail_id("quote")
    asked.model.will(call("mail_compose", reply_to=mail, body="Any news?", last=True))
    await asked.tap(nudge, "Draft follow-up")
    await asked.tap(nudge, "Draft follow-up")
    assert mail in asked.model.heard and len(asked.model.requests) == 1
    assert "ann@example.org" in asked.last.text and "Save draft" in asked.last.buttons


async def test_drop_takes_it_off_the_list_until_undone(asked):
    await asked.tap(await asked.send("/waiting"), "Open 1")
    receipt = await asked.tap(asked.last, "Drop")
    await asked.jump(days=3)
    assert not asked.saying("No answer yet") and "Quote" not in (await asked.send("/waiting")).text
    await asked.tap(receipt, "Undo")
    assert "Quote" in (await asked.send("/waiting")).text


async def test_no_nudge_while_the_mailbox_cannot_say_or_once_the_answer_is_there(asked):
    outage = asked.gmail.fail("/gmail", 503, times=float("inf"))
    await asked.jump(days=3)
    assert "could not be read" in (await asked.send("/waiting")).text
    asked.arrives(letter("Re: Quote", "Ten.", parent=asked.question))
    outage.times = 0
    await asked.jump(hours=1)
    assert not asked.saying("No answer yet")


async def test_nudges_that_fall_due_together_are_one_message(asked):
    asked.arrives(own("Keys", "Where are they?"), "sent")
    await asked.jump(minutes=1)
    await asked.jump(days=3)
    [nudge] = asked.saying("No answer yet")
    await asked.tap(nudge, "Drop 2")
    assert "Drop 1" in nudge.buttons and "Dropped" in asked.last.text and "Keys" in asked.last.text


@given(
    st.datetimes(datetime(2027, 1, 1), datetime(2028, 1, 1), timezones=st.just(UTC)),
    st.integers(1, 15),
    st.sets(st.integers(0, 6), min_size=1),
)
def test_working_days_are_counted_on_the_owners_calendar(sent, days, working):
    zone = ZoneInfo("Australia/Sydney")
    first, last = (each.astimezone(zone).toordinal() for each in (sent, working_days_after(sent, days, working, zone)))
    counted = [day for day in range(first + 1, last + 1) if (day - 1) % 7 in working]
    assert len(counted) == days and counted[-1] == last
