import asyncio
import json

import pytest

from bot.agent import history, loop
from bot.agent.budget import cost
from bot.agent.models.protocol import Usage
from tests.fakes.anthropic import Step, call, say, together
from tests.world import until
from tools.core.outbox.message import RECEIPT_MARKER

TEA = call("reminder_create", text="tea", in_minutes=10)
LAST_TEA = call("reminder_create", text="tea", in_minutes=10, last=True)


def reminders(world):
    return len(world.sql("SELECT * FROM reminders"))


async def test_a_last_write_costs_one_model_call_and_the_history_stays_valid(world):
    world.model.will(LAST_TEA)
    await world.send("tea in ten")
    assert len(world.model.requests) == len(world.chat) == 1 and "Reminder set" in world.last.text
    world.model.will(say("Welcome."))
    await world.send("thanks")
    assert world.model.results[0]["items"][0]["next_at"] == "2027-01-11T08:10:00+01:00"


async def test_last_does_not_end_a_step_with_a_failure_or_an_unread_result(world):
    world.model.will(together(LAST_TEA, call("reminder_update", id="r_none", status="done")), say("One failed."))
    await world.send("two things")
    world.model.will(together(LAST_TEA, call("reminder_list")), say("Here they are."))
    assert (await world.send("and list")).text == "Here they are."
    assert len(world.model.requests) == 4


async def test_code_reports_a_failed_write_whatever_the_model_claims(world):
    world.model.will(call("reminder_create", text="tea", at="2027-01-10T09:00"), say("All set!"))
    await world.send("tea")
    assert (
        world.last.text
        == f"{RECEIPT_MARKER} ⚠️ I did not set the reminder. Sunday 10 Jan 2027, 09:00 has already passed."
    )


async def test_a_failed_write_that_was_corrected_is_not_reported(world):
    world.model.will(call("reminder_create", text="tea", when="soon"), LAST_TEA)
    await world.send("tea")
    assert "when: Extra inputs" in world.model.results[0]["message"]
    assert len(world.chat) == 1 and "Reminder set" in world.last.text


async def test_requests_share_a_frozen_prefix_and_the_time_is_in_the_newest_message(world):
    world.model.will(TEA, say("Set."), say("Yes."))
    await world.send("tea")
    await world.jump(minutes=11)
    await world.send("did it fire?")
    first, _, last = world.model.requests
    assert (first["system"], first["tools"]) == (last["system"], last["tools"]) and last["cache_control"]
    assert last["messages"][:1] == first["messages"]
    assert "Monday 2027-01-11T08:11:00+01:00, time zone Europe/Berlin" in world.model.heard
    assert "was sent: <quoted>tea</quoted>" in world.model.heard
    assert '"title": "' not in json.dumps(first["tools"]) and "null" not in json.dumps(first["tools"])


@pytest.mark.parametrize("cause", ["instructions", "pause", "size"])
async def test_conversation_rolls_over_with_a_summary(world, monkeypatch, cause):
    world.model.will(say("The boiler is old."), say("Yes."))
    await world.send("about the boiler")
    if cause == "instructions":
        (world.workspace / "INSTRUCTIONS.md").write_bytes("\ufeffCall me Käpt'n.\r\n".encode())
    elif cause == "pause":
        await world.jump(hours=4)
    else:
        monkeypatch.setattr(history, "LARGEST", 100)
    await world.send("and?")
    assert len(world.model.requests[-1]["messages"]) == 1 and "The boiler is old." in world.model.heard
    assert world.model.requests[-1]["system"][0]["text"].endswith("\nCall me Käpt'n.") == (cause == "instructions")


@pytest.mark.parametrize(("words", "kept"), [(10, 3), (3000, 1)])
async def test_after_an_hour_only_a_small_conversation_is_paid_for_again(world, words, kept):
    world.model.will(say("old " * words), say("Yes."))
    await world.send("about the boiler")
    await world.jump(hours=1)
    await world.send("and?")
    assert len(world.model.requests[-1]["messages"]) == kept


async def test_failed_mail_is_reported_though_another_mail_works(gmail):
    world = await gmail.start()
    mails = (call("mail_compose", to=[to], subject=to[:3], body="Hi") for to in ("bob", "ann@example.org"))
    world.model.will(*mails, say("Both are ready."))
    assert "I did not" in (await world.send("write to both")).text


async def test_unreadable_instructions_are_named(world):
    (world.workspace / "INSTRUCTIONS.md").write_bytes("Käpt'n".encode("utf-16"))
    assert "save it as UTF-8" in (await world.send("hello")).text


async def test_new_carries_nothing_over_and_keeps_the_order_of_a_batch(world):
    world.model.will(say("Noted."), say("Hello."))
    await world.send("the boiler")
    world.telegram.message("/new")
    await world.send("hello")
    assert "boiler" not in json.dumps(world.model.requests[-1]["messages"])


async def test_messages_during_a_turn_are_taken_together_as_the_next(world):
    world.model.will(say("First.", pause=(go := asyncio.Event())), say("Second."))
    world.telegram.message("one")
    await until(lambda: world.model.requests)
    world.telegram.message("two")
    world.telegram.message("three")
    await until(lambda: world.app.handover.up_to == 3)
    go.set()
    await world.settle()
    assert world.model.heard.endswith("two\nthree") and [each.text for each in world.chat] == ["First.", "Second."]


async def test_stop_between_a_call_and_its_result_leaves_a_valid_and_true_history(linked):
    hanging = linked.google.fail("calendarList", hold=asyncio.Event())
    linked.model.will(together(TEA, call("calendar_list", **{"from": "2027-01-11", "to": "2027-01-12"})))
    linked.telegram.message("tea, and today?")
    await hanging.reached.wait()
    linked.telegram.message("never mind this")
    linked.model.will(say("Here."))
    linked.telegram.message("/stop")
    await linked.send("hello")
    assert [result["ok"] for result in linked.model.results] == [True, False]
    assert (
        "never mind" not in json.dumps(linked.model.requests)
        and linked.saying("Stopped.")
        and linked.last.text == "Here."
    )


async def test_stop_with_nothing_running_says_so(world):
    assert (await world.send("/stop")).text == "I am not working on anything."


@pytest.mark.parametrize("stop", ["max_tokens", "refusal", "end_turn", "something_new"])
async def test_tools_run_only_on_tool_use(world, stop):
    world.model.will(together(TEA, stop=stop))
    assert "Try again" in (await world.send("tea")).buttons and reminders(world) == 0
    world.model.will(say("Fine."))
    assert (await world.send("hello")).text == "Fine."


async def test_cut_off_text_is_shown_and_marked(world):
    world.model.will(say("The first half", stop="max_tokens"))
    await world.send("hello")
    assert world.chat[0].text == "The first half" and "cut off" in world.last.text


async def test_schema_failure_is_discarded_and_asked_again(world):
    world.model.will(together(TEA, say("Junk"), stop="schema_enforcement_failed"), say("Good.", stop="stop_sequence"))
    await world.send("hello")
    assert [each.text for each in world.chat] == ["Good."] and reminders(world) == 0


async def test_paused_turn_is_sent_back_unchanged(world):
    world.model.will(say("Looking.", stop="pause_turn"), say("Found."))
    await world.send("hello")
    assert world.model.requests[-1]["messages"][-1]["role"] == "assistant" and world.last.text == "Found."


async def test_full_context_moves_the_turn_to_a_new_conversation_without_repeating_its_write(world):
    world.model.will(TEA, Step(stop="model_context_window_exceeded"), say("Done."))
    await world.send("tea please")
    assert len(world.model.requests[-1]["messages"]) == 1
    assert "tea please" in world.model.heard and "reminder_create" in world.model.heard and reminders(world) == 1


async def test_refused_history_is_dropped_once_and_then_reported(world):
    world.model.error(400, "invalid_request_error", "prompt is too long: 1000001 tokens > 1000000 maximum", times=2)
    assert "shorter" in (await world.send("hello")).text and world.model.count("/v1/messages") == 2


async def test_empty_answer_is_not_silence(world):
    world.model.will(say(" "))
    assert "no answer" in (await world.send("hello")).text


@pytest.mark.parametrize("breaks", ["error", "cut", "early"])
async def test_broken_stream_runs_nothing_is_paid_for_and_is_asked_again(world, breaks):
    world.model.will(together(say("Half"), TEA, breaks=breaks), say("Whole."))
    await world.send("hello")
    await world.live(seconds=1)
    assert [each.text for each in world.chat] == ["Whole."] and reminders(world) == 0
    assert len(world.sql("SELECT * FROM spend")) == 2


@pytest.mark.parametrize(("status", "kind"), [(529, "overloaded_error"), (429, "rate_limit_error"), (None, "")])
async def test_outage_delays_a_turn_with_one_notice_even_across_a_restart(world, status, kind):
    outage = world.model.error(status, kind, times=1000)
    await world.send("hello")
    await world.live(minutes=2)
    await world.restart()
    await world.live(minutes=1)
    assert ["not answering" in each.text for each in world.chat] == [True]
    outage.times = 0
    world.model.will(say("Back."))
    await world.live(seconds=30)
    assert world.last.text == "Back." and len(world.chat) == 2


async def test_retry_after_is_obeyed_up_to_a_cap(world):
    world.model.error(429, "rate_limit_error", headers={"retry-after": "86400"})
    world.model.will(say("Back."))
    await world.send("hello")
    await world.live(seconds=299)
    assert world.model.requests == []
    await world.live(seconds=2)
    assert world.last.text == "Back."


@pytest.mark.parametrize(
    ("status", "details", "advice"),
    [
        (401, {}, "ANTHROPIC_API_KEY"),
        (404, {}, "MODEL"),
        (402, {}, "billing"),
        (429, {"error_code": "enforced_spend_limit_reached"}, "spend limit"),
    ],
)
async def test_lasting_error_says_what_to_do_and_can_be_tried_again(world, status, details, advice):
    world.model.error(status, "some_error", **details)
    notice = await world.send("my question")
    assert advice in notice.text and "fake" not in notice.text
    await world.restart()
    world.model.will(say("Answer."))
    await world.tap(notice, "Try again")
    await world.tap(notice, "Try again")
    assert "my question" in world.model.heard and [each.text for each in world.chat[1:]] == ["Answer."]


async def test_redirect_is_not_followed(world):
    world.model.fail("/v1/messages", 307, headers={"location": f"{world.google.url}/elsewhere"})
    assert "ANTHROPIC_BASE_URL" in (await world.send("hello")).text and world.google.count("elsewhere") == 0


async def test_endless_tool_calls_are_stopped(world):
    world.model.otherwise = call("reminder_list")
    assert "too many steps" in (await world.send("hello")).text
    assert len(world.model.requests) == loop.MOST_STEPS


async def test_slow_turn_is_stopped_before_its_next_call(world, monkeypatch):
    monkeypatch.setattr(loop, "MOST_SECONDS", 1e-9)
    world.model.will(call("reminder_list"))
    assert "I stopped" in (await world.send("hello")).text


async def test_budget_is_hard_durable_announced_once_and_spares_reminders(world):
    world.model.will(together(TEA, usage={"input_tokens": 1_000_000}))
    await world.send("tea")
    await world.restart()
    await world.send("hello?")
    await world.jump(minutes=10)
    assert len(world.model.requests) == len(world.saying("budget")) == 1 and world.last.text == "⏰ tea"
    assert "Spent today: $2.00 of $2.00" in (await world.send("/status")).text
    await world.jump(hours=16)
    world.model.will(say("A new day."))
    assert (await world.send("hello")).text == "A new day."


def test_cost_counts_every_kind_of_token_and_an_unknown_model_as_the_dearest():
    usage = Usage(input=10**6, cache_written=10**6, cache_read=10**6, output=10**6)
    assert cost("claude-sonnet-5-6", usage) == pytest.approx(2 + 2.5 + 0.1 + 10)
    assert cost("claude-sonnet-5-6", Usage(cache_written=3 * 10**6, cache_written_1h=10**6)) == 2 * 2.5 + 4
    assert cost("local-model", Usage(input=10**6)) == 8


async def test_without_a_key_commands_still_work(unstarted):
    unstarted.without("ANTHROPIC_API_KEY")
    world = await unstarted.start()
    assert "ANTHROPIC_API_KEY" in (await world.send("hello")).text
    assert "Reminder set" in (await world.send("/remind 5m tea")).text


async def test_turn_that_keeps_crashing_is_set_aside(world, monkeypatch):
    monkeypatch.setattr(loop.markdown, "render", lambda text: 1 / 0)
    world.model.otherwise = say("Boom.")
    assert "set it aside" in (await world.send("hello")).text
    assert len(world.model.requests) == len(world.sql("SELECT * FROM spend")) == 3


async def test_idle_days_make_no_model_call(linked):
    await linked.live(hours=1)
    await linked.jump(days=1)
    assert linked.model.log == [] and linked.google.count("/events") > 12


async def test_answer_that_always_breaks_off_is_paid_for_given_up_and_blocks_nothing(world):
    world.model.will(*[say("x" * 30_000, breaks="cut")] * loop.MOST_BROKEN_ANSWERS, say("Next."))
    await world.send("an essay")
    await world.send("something else")
    await world.live(minutes=1)
    assert world.saying("keeps breaking off") and world.last.text == "Next."
    assert "Spent today: $0.50" in (await world.send("/status")).text


async def test_failed_write_is_not_hidden_by_an_unrelated_success(world):
    world.model.will(call("reminder_create", text="pills", at="2027-01-10T09:00"), LAST_TEA)
    assert "I did not set the reminder" in (await world.send("two reminders")).text


async def test_turn_that_has_written_is_not_offered_again(world):
    world.model.will(TEA, Step(stop="refusal"))
    assert (await world.send("tea")).buttons == {}


async def test_cancelling_a_card_is_an_answer(world):
    proposed = await world.tool("timezone_set", zone="Asia/Tokyo")
    world.model.will(call("pending", action="cancel", id=proposed["proposal_id"]), say(""))
    assert "Cancelled" in (await world.send("forget that")).text


async def test_turn_that_resumes_late_is_told_the_time_once(world):
    world.model.error(529, "overloaded_error", times=3)
    world.model.will(call("reminder_list"), say("None."))
    await world.send("what is next?")
    for _ in range(3):
        await world.jump(hours=10)
    assert json.dumps(world.model.requests[-1]).count("Now: Tuesday 2027-01-12T14:00") == 1
    assert json.dumps(world.model.requests[-1]).count("Now: ") == 1 and world.last.text == "None."


async def test_refused_key_shows_in_the_status_and_the_log(world, caplog):
    world.model.error(401, "authentication_error")
    await world.send("hello")
    assert "key was refused" in (await world.send("/status")).text and "401 authentication_error" in caplog.text


async def test_owner_reads_a_sentence_and_the_model_the_names_of_its_arguments(local):
    backwards = call("calendar_create", title="Trip", start_date="2027-02-05", end_date="2027-02-01")
    local.model.will(backwards, say("Hm."))
    answer = await local.send("Add the trip")
    assert "end_date" in local.model.results[0]["message"]
    assert "I did not add the event" in answer.text and "_" not in answer.text


@pytest.mark.parametrize(
    ("reason", "told"),
    [
        ("You have reached your specified API usage limits.", "spend limit"),
        ("The anthropic-workspace-id header is required for this key.", "ANTHROPIC_WORKSPACE_ID"),
        ("This organization has been disabled.", "not for its length"),
    ],
)
async def test_refusal_that_is_not_about_the_text_is_named_and_keeps_the_conversation(world, reason, told):
    world.model.will(say("Blue."), say("Still blue."))
    await world.send("which colour?")
    world.model.error(400, "invalid_request_error", reason)
    refused = await world.send("sure?")
    assert told in refused.text and "shorter" not in refused.text
    assert told in (await world.send("/open")).text and "all well" not in (await world.send("/status")).text
    await world.tap(refused, "Try again")
    assert world.last.text == "Still blue." and len(world.model.requests[-1]["messages"]) > 2
    assert "all well" in (await world.send("/status")).text


async def test_workspace_id_is_sent(unstarted):
    unstarted.model.workspace = "wrkspc_1"
    unstarted.model.will(say("Hi."))
    world = await unstarted.start()
    assert "ANTHROPIC_WORKSPACE_ID" in (await world.send("hello")).text
    await world.restart(ANTHROPIC_WORKSPACE_ID="wrkspc_1")
    assert (await world.send("hello")).text == "Hi."


@pytest.mark.parametrize(
    ("second", "is_reported"),
    [
        ({"title": "Dentist appointment", "start": "2027-01-14T09:00", "end": "2027-01-14T10:00"}, False),
        ({"title": "Teeth", "start": "2027-01-14T08:00", "end": "2027-01-14T09:00"}, False),
        ({"title": "Lunch", "start": "2027-01-15T12:00", "end": "2027-01-15T13:00"}, True),
    ],
)
async def test_call_that_the_model_corrected_is_no_failure(linked, second, is_reported):
    wrong = call("calendar_create", title="Dentist", start="2027-01-14T08:00", end="2027-01-14T07:00")
    linked.model.will(wrong, call("calendar_create", **second, last=True))
    await linked.send("dentist thursday 8am")
    assert bool(linked.saying("I did not")) == is_reported
