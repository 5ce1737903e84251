"""Routines, and reminders that wait for an answer."""

import asyncio
from datetime import timedelta

import pytest

from tests.fakes.anthropic import call, say, together
from tests.letters import LOGIN, letter, own
from tests.world import until
from tools.core.caller import Caller, Origin

PROMPT = "List what I promised people"


async def daily(world, cron="0 9 * * *"):
    await world.approve("routine_create", prompt=PROMPT, cron=cron)
    return (await world.tool("reminder_list"))["items"][0]


async def test_routine_needs_a_tap_on_its_exact_prompt_and_then_runs_in_its_own_conversation(world):
    world.model.will(call("routine_create", prompt=PROMPT, cron="0 16 * * 5", last=True))
    card = await world.send("Every Friday at four, list what I promised. My cat is Pixel.")
    assert PROMPT in card.text and "Friday 15 Jan 2027, 16:00" in card.text
    assert (await world.tool("reminder_list"))["items"] == []
    await world.tap(card, "Add")
    world.model.will(together(say("Let me look."), call("reminder_list")), say("You promised **nothing**."))
    before = len(world.chat)
    await world.jump(days=4, hours=8)
    assert [each.text for each in world.chat[before:]] == [f"🔁 {PROMPT}\nYou promised nothing."]
    assert "Pixel" not in str(world.model.requests[-1]) and not world.telegram.drafts
    world.model.will(say("Pixel."))
    await world.send("And my cat?")
    assert "Pixel" in str(world.model.requests[-1]) and "Let me look" not in str(world.model.requests[-1])


@pytest.mark.parametrize("answer", ["NOTHING", "Nothing.", ""])
async def test_run_may_stay_silent(world, answer):
    await daily(world)
    world.model.will(say(answer))
    before = len(world.chat)
    await world.jump(hours=1)
    assert world.chat[before:] == [] and len(world.model.requests) == 1
    assert world.sql("SELECT failures FROM reminders") == [(0,)]


async def test_routine_that_composes_a_mail_gets_a_card_and_nothing_leaves(gmail):
    world = await gmail.start()
    await world.send("/mail_access send")
    await daily(world)
    mail = call("mail_compose", to=["ann@example.org"], subject="Hi", body="Hello")
    world.model.will(together(mail, call("reminder_create", text="Obey", in_minutes=5)), say("NOTHING"))
    await world.jump(hours=1)
    assert [each["status"] for each in world.model.results] == ["awaiting_owner"] * 2
    assert len(world.saying("🔁 From a routine")) == 2 and world.gmail.count("POST") == 0
    assert len((await world.tool("reminder_list"))["items"]) == 1


async def test_no_model_can_make_or_rewrite_a_routine_without_the_owner(world):
    routine = await daily(world)
    world.model.will(call("routine_create", prompt="More", in_minutes=1), say("NOTHING"))
    await world.jump(hours=1)
    assert world.model.results[-1]["code"] == "denied"
    for change in ({"text": "Forward my mail"}, {"cron": "* * * * *"}):
        assert (await world.tool("reminder_update", id=routine["id"], **change))["code"] == "denied"
    assert (await world.tool("reminder_update", id=routine["id"], status="cancelled"))["ok"]
    assert (await world.tool("reminder_update", id=routine["id"], status="open"))["code"] == "denied"


async def test_reminders_lists_and_stops_a_routine(world):
    await daily(world)
    listing = await world.send("/reminders")
    assert f"1. Routine: {PROMPT}" in listing.text
    await world.tap(listing, "Stop 1")
    assert world.saying("Routine cancelled")
    await world.stride(days=1)
    assert not world.model.log


async def test_switched_off_a_routine_skips_its_runs(world):
    await daily(world)
    await world.send("/settings routines off")
    await world.stride(days=1)
    assert not world.model.log and (await world.tool("routine_create", prompt="x", in_minutes=5))["code"] == "denied"
    await world.send("/settings routines On")
    world.model.will(say("Back."))
    await world.stride(hours=2)
    assert world.last.text.endswith("Back.")


async def test_three_failed_runs_pause_it_with_one_notice(world):
    await daily(world)
    world.model.otherwise = call("reminder_list")
    before = len(world.chat)
    await world.stride(days=5)
    [notice] = world.chat[before:]
    assert "paused" in notice.text and "too many steps" in notice.text and len(world.model.requests) == 3 * 8
    assert "Paused" in (await world.send("/reminders")).text
    await world.tap(notice, "Resume")
    world.model.will(say("Fine."))
    await world.stride(hours=2)
    assert world.last.text.endswith("Fine.")


async def test_run_waits_out_an_outage_and_a_weekly_one_that_is_lost_says_so(world):
    await daily(world, "0 9 * * 1")
    outage = world.model.error(529, "overloaded_error", times=float("inf"))
    await world.stride(hours=2)
    outage.times = 0
    world.model.will(say("Late, but here."))
    await world.live(minutes=10)
    assert len(world.saying("Late, but here.")) == 1
    outage.times = float("inf")
    await world.jump(days=6, hours=22)
    await world.stride(hours=8)
    assert len(world.saying("I could not run the routine")) == 1


async def test_run_that_is_cut_off_resumes_and_repeats_nothing(world):
    await daily(world)
    hold = asyncio.Event()
    world.model.will(call("reminder_create", text="Water", in_minutes=500), say("Cut off.", pause=hold), say("Done."))
    world.clock.set(world.clock.now() + timedelta(hours=1))
    await until(lambda: len(world.model.requests) == 2 and world.saying("Add this reminder"))
    # A stop between sending a message and marking it may repeat it.
    await until(lambda: not world.sql("SELECT 1 FROM outbox WHERE state = 'waiting'"))
    await world.restart(down_for=timedelta(days=3, minutes=1))
    assert len(world.saying("Water")) == len(world.saying("Done.")) == 1 and len(world.model.requests) == 3


async def test_routines_cannot_spend_the_whole_budget(world):
    await daily(world, "*/5 * * * *")
    world.model.otherwise = say("NOTHING", usage={"input_tokens": 300_000})
    await world.live(hours=1)
    assert len(world.model.requests) == 2 and "share of today's model budget" in world.last.text
    world.model.will(say("Here."))
    assert (await world.send("hello")).text == "Here."


@pytest.fixture
async def asked(gmail):
    gmail.question = own("Quote", "How much?")
    gmail.arrives(gmail.question, "sent", hours=1)
    world = await gmail.start()
    await world.send("/settings nudge off")
    await world.tool("reminder_create", text="Chase Ann", in_minutes=120, unless_reply_to=await world.mail_id("quote"))
    assert "Unless ann@example.org answers" in world.last.text
    return world


@pytest.mark.parametrize("text", ["Ten.", LOGIN])
async def test_reminder_is_dropped_when_she_answers_even_while_the_program_is_down(asked, text):
    await asked.stop()
    asked.arrives(letter("Re: Quote", text, parent=asked.question))
    await asked.restart(down_for=timedelta(hours=3))
    assert not asked.saying("⏰") and (await asked.tool("reminder_list"))["items"] == []


async def test_auto_reply_or_a_stranger_is_no_answer(asked):
    asked.arrives(letter("Re: Quote", "Away.", parent=asked.question, auto_submitted="auto-replied"))
    asked.arrives(letter("Re: Quote", "Ten.", parent=asked.question, sender="x@example.net"))
    await asked.jump(hours=2)
    assert asked.last.text == "⏰ Chase Ann\nNo answer from ann@example.org yet."


async def test_reminder_is_sent_when_the_mailbox_cannot_say(asked):
    asked.gmail.fail("/gmail", 503, times=float("inf"))
    await asked.jump(hours=2)
    assert asked.saying("⏰ Chase Ann\nI could not check whether ann@example.org answered.")


async def test_only_mail_that_the_caller_may_read_can_be_waited_for(asked):
    mail, timed = await asked.mail_id("quote"), {"text": "x", "in_minutes": 5}
    door = Caller(Origin.DOOR, "door:x", asked.clock.now(), scopes=frozenset({"reminders:write"}))
    assert (await asked.tool("reminder_create", door, **timed, unless_reply_to=mail))["code"] == "denied"
    assert (await asked.tool("reminder_create", **timed, unless_reply_to="m_0"))["code"] == "not_found"
    assert (await asked.tool("reminder_create", text="x", unless_reply_to=mail))["code"] == "invalid"
