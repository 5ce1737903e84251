import asyncio
import json
from datetime import timedelta

import pytest

from tests.fakes.anthropic import call, say, together
from tests.fakes.google import error_body
from tests.world import until
from tools.core.caller import Caller, Origin
from tools.core.ids import fingerprint
from tools.core.outbox.message import RECEIPT_MARKER

DENTIST = {"title": "Dentist", "start": "2027-08-07T10:00", "end": "2027-08-07T11:00"}
INSERT = "POST /calendar/v3"


def state(world):
    return [each for (each,) in world.sql("SELECT state FROM proposals ORDER BY rowid")]


async def test_nothing_leaves_without_a_tap_and_a_double_tap_acts_once(linked):
    linked.model.will(together(say("Friday 7 August 2027:"), call("calendar_create", **DENTIST, last=True)))
    card = await linked.send("dentist")
    await linked.live(minutes=6)
    assert "Saturday 7 Aug 2027, 10:00–11:00" in card.text and list(card.buttons) == ["Add", "Cancel"]
    assert linked.google.count(INSERT) == 0
    for _ in range(2):
        linked.telegram.tap(card, card.buttons["Add"])
    await linked.settle()
    assert linked.google.count(INSERT) == 1 and card.text.startswith(f"{RECEIPT_MARKER} Event added")
    linked.model.will(say("Yes."))
    await linked.send("did it work?")
    assert ": done." in linked.model.heard


@pytest.mark.parametrize("origin", [Origin.ROUTINE, Origin.DOOR])
async def test_any_write_from_a_routine_or_the_door_needs_a_tap(world, origin):
    result = await world.tool("reminder_create", Caller(origin, "other", world.clock.now()), text="tea", in_minutes=5)
    assert result["status"] == "awaiting_owner" and world.sql("SELECT * FROM reminders") == []
    assert (await world.tool("pending", action="cancel", id=result["proposal_id"]))["code"] == "not_found"
    assert "Reminder set" in (await world.tap(world.last, "Add")).text


async def test_a_caller_is_held_to_its_scopes(world):
    reader = Caller(Origin.DOOR, "reader", world.clock.now(), scopes=frozenset({"reminders:read"}))
    assert (await world.tool("reminder_list", reader))["ok"]
    assert (await world.tool("reminder_create", reader, text="tea"))["code"] == "denied"
    assert (await world.tool("shell", reader))["code"] == "not_found"


async def test_a_key_replays_its_result_for_thirty_days_and_conflicts_with_other_arguments(world):
    first, again = await asyncio.gather(*(world.tool("reminder_create", key="k", text="tea") for _ in range(2)))
    assert first == again and len(world.chat) == 1
    assert (await world.tool("reminder_create", key="k", text="coffee"))["code"] == "idempotency_conflict"
    await world.jump(days=30)
    assert (await world.tool("reminder_create", key="k", text="coffee"))["ok"]


async def test_a_write_and_its_receipt_commit_together_or_not_at_all(world):
    world.sql("CREATE TRIGGER full BEFORE INSERT ON mutations BEGIN SELECT RAISE(FAIL, 'disk full'); END")
    assert (await world.tool("reminder_create", text="tea"))["code"] == "unavailable"
    assert world.chat == [] and world.sql("SELECT * FROM reminders") == []


async def test_typed_yes_approves_nothing_and_brings_the_card_down(linked):
    first = await linked.card("calendar_create", **DENTIST)
    again = await linked.send("Yes, please!")
    assert linked.chat == [again] != [first] and "Only a tap" in again.text
    assert linked.google.writes == [] and linked.model.log == []
    await linked.tap(again, "Add")
    assert len(linked.google.writes) == 1


async def test_typed_yes_after_a_question_reaches_the_model_too(linked):
    linked.model.will(call("calendar_create", **DENTIST), say("A reminder too?"), say("Will do."))
    await linked.send("dentist")
    await linked.send("yes")
    assert [bool(each.buttons) for each in linked.chat] == [False, True, False] and linked.google.writes == []


async def test_identical_proposals_merge_and_a_correction_replaces(linked):
    first = await linked.tool("calendar_create", **DENTIST)
    assert (await linked.tool("calendar_create", **DENTIST))["proposal_id"] == first["proposal_id"]
    [old] = linked.chat
    add = old.buttons["Add"]
    await linked.tool("calendar_create", **DENTIST | {"title": "Doctor"}, replaces=first["proposal_id"])
    linked.telegram.tap(old, add)
    await linked.settle()
    assert "Replaced" in old.text and "replaced" in linked.telegram.toasts[-1] and linked.google.writes == []


async def test_a_card_that_ran_cannot_be_replaced(linked):
    first = await linked.tool("calendar_create", **DENTIST)
    await linked.tap(linked.last, "Add")
    again = await linked.tool("calendar_create", **DENTIST | {"title": "Doctor"}, replaces=first["proposal_id"])
    assert again["code"] == "version_conflict" and state(linked) == ["done"]


async def test_cancelled_card_stays_cancelled(linked):
    card = await linked.card("calendar_create", **DENTIST)
    linked.telegram.tap(card, card.buttons["Cancel"])
    await linked.tap(card, "Add")
    assert "Cancelled" in card.text and linked.google.writes == []


@pytest.mark.parametrize("while_down", [True, False])
async def test_tap_on_an_expired_card_runs_nothing_and_renew_makes_a_new_one(linked, while_down):
    card = await linked.card("calendar_create", **DENTIST)
    add = card.buttons["Add"]
    await (linked.stop() if while_down else linked.jump(hours=24))
    linked.sql("DELETE FROM jobs WHERE kind = 'proposal.expire'")  # The tap must not rely on that job being first.
    linked.telegram.tap(card, add)
    await linked.restart(down_for=timedelta(hours=24))
    assert "expired" in card.text and linked.google.writes == []
    await linked.tap(card, "Renew")
    await linked.tap(linked.last, "Add")
    assert state(linked) == ["replaced", "done"]


async def test_payload_that_no_longer_matches_its_fingerprint_does_not_run(linked):
    card = await linked.card("calendar_create", **DENTIST)
    linked.sql("UPDATE steps SET change = replace(change, 'Dentist', 'Other')")
    assert "Not done" in (await linked.tap(card, "Add")).text and linked.google.writes == []


async def test_long_card_is_whole_with_buttons_on_its_last_part(linked):
    description = " ".join(f"line{n}" for n in range(900))
    await linked.card("calendar_create", **DENTIST, description=description)
    assert description in "".join(each.text for each in linked.chat)
    assert [bool(each.buttons) for each in linked.chat] == [False, True]


@pytest.mark.parametrize("status", [None, 503])
async def test_lost_answer_is_looked_up_and_never_repeated(linked, status):
    linked.google.fail(INSERT, status, after=True)
    receipt = await linked.approve("calendar_create", **DENTIST)
    assert "Event added" in receipt.text and linked.google.count(INSERT) == 1


async def test_write_that_is_not_found_stays_unknown_until_the_owner_decides(linked):
    linked.google.fail(INSERT)
    card = await linked.approve("calendar_create", **DENTIST)
    await linked.live(seconds=10)
    assert "unknown" in card.text
    await linked.restart()
    await linked.tap(card, "Check again")
    await linked.live(minutes=6)
    assert state(linked) == ["unknown"] and linked.google.count(INSERT) == 1
    linked.google.fail(INSERT)
    again = card.buttons["Try again"]
    for _ in range(2):
        linked.telegram.tap(card, again)
        await linked.settle()
        await linked.live(seconds=10)
    assert linked.google.count(INSERT) == 2
    await linked.tap(await linked.send("/pending"), "Try again")
    assert state(linked) == ["done"] and len(linked.google.live()) == 1


async def test_unknown_step_is_not_repeated_when_a_later_step_is_retried(linked):
    linked.model.will(
        together(
            call("calendar_create", **DENTIST), call("calendar_create", **DENTIST | {"title": "Doctor"}, last=True)
        )
    )
    card = await linked.send("two events")
    linked.google.fail(INSERT)
    linked.google.fail(INSERT, 429, times=2)
    await linked.tap(card, "Add")
    await linked.live(seconds=20)
    assert [each["summary"] for each in linked.google.live()] == ["Doctor"] and state(linked) == ["unknown"]
    await linked.tap(card, "Leave it")
    assert "Nothing is waiting" in (await linked.send("/pending")).text


async def test_refusal_before_sending_is_retried_and_a_late_outcome_is_a_new_message(linked):
    limit = linked.google.fail(INSERT, 403, error_body(403, "rateLimitExceeded"), times=999)
    card = await linked.approve("calendar_create", **DENTIST)
    assert "keep trying" in card.text and list(card.buttons) == ["Cancel"]
    await linked.live(minutes=1)
    limit.times = 0
    await linked.live(minutes=1)
    assert card.deleted and "Event added" in linked.last.text and len(linked.google.live()) == 1


async def test_approval_over_an_hour_old_is_asked_again(linked):
    linked.google.fail(INSERT, 429)
    await linked.approve("calendar_create", **DENTIST)
    await linked.restart(down_for=timedelta(minutes=61))
    assert (
        linked.google.writes == [] and "still want it" in linked.last.text and state(linked) == ["replaced", "pending"]
    )


async def test_cancel_that_waited_during_downtime_beats_the_overdue_write(linked):
    linked.google.fail(INSERT, 429)
    card = await linked.approve("calendar_create", **DENTIST)
    await linked.stop()
    linked.telegram.tap(card, card.buttons["Cancel"])
    linked.telegram.fail("getUpdates", hold=(go := asyncio.Event()))
    syncs = linked.google.count("GET")
    starting = asyncio.create_task(linked.restart(down_for=timedelta(minutes=10)))
    await until(lambda: linked.google.count("GET") >= syncs + 2)
    go.set()
    await starting
    assert linked.google.writes == [] and state(linked) == ["cancelled"]


async def test_slow_write_does_not_delay_a_reminder(linked):
    await linked.send("/remind 1m tea")
    card = await linked.card("calendar_create", **DENTIST)
    slow = linked.google.fail(INSERT, hold=asyncio.Event())
    linked.telegram.tap(card, card.buttons["Add"])
    await slow.reached.wait()
    linked.clock.set(linked.clock.now() + timedelta(minutes=1))
    await until(lambda: linked.saying("⏰ tea"))
    assert state(linked) == ["running"]


async def test_receipt_for_a_card_that_the_owner_deleted_comes_as_a_new_message(linked):
    card = await linked.card("calendar_create", **DENTIST)
    card.deleted = True
    await linked.tap(card, "Add")
    assert "Event added" in linked.last.text


async def test_pending_lists_shows_and_cancels(linked):
    ids = [(await linked.tool("calendar_create", **DENTIST | {"title": title}))["proposal_id"] for title in "AB"]
    await linked.tap(await linked.send("/pending"), "Show 1")
    assert "\nA\n" in linked.last.text
    await linked.tool("pending", action="cancel", id=ids[1])
    assert [each["status"] for each in (await linked.tool("pending", action="list"))["items"]] == [
        "pending",
        "cancelled",
    ]
    assert "Dentist" not in json.dumps(linked.sql("SELECT * FROM audit"))


async def test_open_cards_are_capped(world):
    results = [await world.tool("timezone_set", zone="Asia/Tokyo", until=f"2027-03-{day:02}") for day in range(1, 32)]
    assert [each.get("code") for each in results] == [None] * 30 + ["blocked"]


async def test_card_stored_in_an_earlier_releases_words_merges_with_the_same_request(linked):
    dinner = {"title": "Dinner", "start": "2027-01-14T19:00", "end": "2027-01-14T21:00"}
    first = await linked.tool("calendar_create", **dinner)
    linked.sql("""UPDATE steps SET change = replace(change, '"intent"', '"wish"')""")
    [(change,)] = linked.sql("SELECT change FROM steps")
    assert '"wish"' in change
    linked.sql("UPDATE proposals SET fingerprint = ?", fingerprint([["calendar_create", json.loads(change)]]))
    assert (await linked.tool("calendar_create", **dinner))["proposal_id"] == first["proposal_id"]
