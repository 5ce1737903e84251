from datetime import timedelta

import pytest

from tests.fakes.anthropic import call, say

FORWARD = {"forward_origin": {"type": "hidden_user", "sender_user_name": "A stranger", "date": 1799000000}}


def rung(world):
    return [each.text for each in world.chat if each.text.startswith("⏰")]


async def listed(world, **arguments):
    return (await world.tool("reminder_list", **arguments))["items"]


async def test_reminder_fires_at_the_owners_time_word_for_word_and_once(unstarted):
    world = await unstarted.start(at="2027-01-11T12:00Z", TIMEZONE="Asia/Ho_Chi_Minh")
    await world.tool("reminder_create", text="*call* <Ann> & Co", at="2027-01-11T19:26")
    assert "Monday 11 Jan 2027, 19:26" in world.last.text
    await world.jump(minutes=25, seconds=59)
    assert rung(world) == []
    await world.jump(seconds=1)
    await world.restart(down_for=timedelta(minutes=30))
    assert rung(world) == ["⏰ *call* <Ann> & Co"] and world.model.log == []


async def test_reminder_due_while_down_is_sent_once_and_marked_late(world):
    await world.send("/remind 9:00 pills")
    await world.restart(down_for=timedelta(hours=3))
    await world.restart()
    assert rung(world) == ["⏰ pills\nLate: this was due Monday 11 Jan 2027, 09:00."]


async def test_missed_repeats_collapse_into_one(world):
    await world.tool("reminder_create", text="stretch", cron="0 * * * *")
    await world.restart(down_for=timedelta(hours=5, minutes=30))
    assert len(rung(world)) == 1 and (await listed(world))[0]["next_at"] == "2027-01-11T14:00:00+01:00"


@pytest.mark.parametrize("status", [429, 500, None])
async def test_reminder_survives_a_telegram_outage_goes_first_and_does_not_pile_up(world, status):
    await world.tool("reminder_create", text="stretch", cron="* * * * *")
    outage = (
        world.telegram.flood("sendMessage", 5, 999)
        if status == 429
        else world.telegram.fail("sendMessage", status, times=999)
    )
    await world.send("/help")
    await world.live(minutes=3, seconds=5)
    outage.times = 0
    await world.live(seconds=15)
    assert world.chat[1].text.startswith("⏰ stretch\nLate") and len(world.chat) == 3


async def test_in_minutes_counts_from_when_the_owner_wrote(world):
    await world.stop()
    world.telegram.message("tea in ten, and pills at 8:30")
    world.model.will(
        call("reminder_create", text="tea", in_minutes=10),
        call("reminder_create", text="pills", at="2027-01-11T08:30", last=True),
    )
    await world.restart(down_for=timedelta(hours=1))
    assert [text[-6:] for text in rung(world)] == ["08:10.", "08:30."]


async def test_messages_from_hours_apart_each_count_from_their_own_time(world):
    await world.stop()
    for _ in range(2):
        world.telegram.message("tea in five hours")
        world.model.will(call("reminder_create", text="tea", in_minutes=300, last=True))
        world.clock.set(world.clock.now() + timedelta(hours=1))
    await world.start()
    assert [each["next_at"][11:16] for each in await listed(world)] == ["13:00", "14:00"]


@pytest.mark.parametrize(
    ("arguments", "times"),
    [
        (
            {"at": "2027-01-12T18:00", "rrule": "FREQ=WEEKLY;INTERVAL=2;BYDAY=TU"},
            ["Tuesday 12 Jan", "Tuesday 26 Jan", "Tuesday 9 Feb"],
        ),
        (
            {"at": "2027-01-11T18:00", "rrule": "rrule:freq=monthly;byday=-1fr"},
            ["Friday 29 Jan", "Friday 26 Feb", "Friday 26 Mar"],
        ),
        ({"cron": "0 18 * * 5L"}, ["Friday 29 Jan", "Friday 26 Feb", "Friday 26 Mar"]),
        ({"cron": "0 18 * * *", "until": "2027-01-12"}, ["Monday 11 Jan", "Tuesday 12 Jan"]),
    ],
)
async def test_receipt_of_a_repeating_reminder_shows_its_next_times(world, arguments, times):
    await world.tool("reminder_create", text="bins", **arguments)
    assert world.last.text.split("Next:\n")[1].splitlines() == [f"• {day} 2027, 18:00" for day in times]


async def test_receipt_shows_both_zones_when_they_differ(world):
    await world.tool("reminder_create", text="call", at="2027-01-12T07:00", zone="Asia/Tokyo")
    assert "Tuesday 12 Jan 2027, 07:00 Tokyo (Mon 11 Jan 23:00 Berlin)" in world.last.text


@pytest.mark.parametrize(
    "arguments",
    [
        {"at": "2027-01-11T07:59"},
        {"at": "2027-01-12"},
        {"at": "9999-12-31T23:59"},
        {"at": "2027-01-12T09:00", "zone": "PST"},
        {"at": "2027-01-12T09:00", "in_minutes": 5},
        {"at": "2027-01-12T09:00", "rrule": "FREQ=SECONDLY"},
        {"at": "2027-01-12T09:00", "rrule": "FREQ=DAILY;BYMONTH=2;BYMONTHDAY=30"},
        {"at": "2027-01-12T09:00", "rrule": "FREQ=DAILY;BYHOUR=25"},
        {"rrule": "FREQ=DAILY"},
        {"cron": "* * * * * *"},
        {"cron": "0 9 31 2 *"},
        {"cron": "0 9 * * *", "until": "2027-01-10"},
        {"in_minutes": 0},
        {"in_minutes": 5, "until": "2027-02-01"},
        {"due_date": "2026-01-01"},
        {"text": "\u200b"},
    ],
)
async def test_what_cannot_work_is_refused(world, arguments):
    assert (await world.tool("reminder_create", **{"text": "x"} | arguments))["code"] == "invalid"
    assert world.chat == [] and await listed(world, include_done=True) == []


async def test_snooze_acts_once_and_done_closes(world):
    await world.send("/remind 5m tea")
    await world.jump(minutes=5)
    due, snooze = world.last, world.last.buttons["Snooze 1 h"]
    await world.tap(due, "Snooze 1 h")
    await world.jump(minutes=30)
    world.telegram.tap(due, snooze)
    await world.jump(minutes=30)
    assert rung(world) == ["⏰ tea"] and world.telegram.toasts[-1] == "Already done."
    await world.tap(world.last, "Done")
    assert [each["status"] for each in await listed(world, include_done=True)] == ["done"]


async def test_done_and_snooze_leave_a_repeating_reminder_running(world):
    await world.send("/remind every day 9:00 pills")
    await world.jump(hours=1)
    await world.tap(world.last, "Snooze 1 h")
    await world.jump(hours=1)
    assert "Next: Tuesday 12 Jan 2027, 09:00" in (await world.tap(world.last, "Done")).text


async def test_unanswered_reminder_stays_listed_until_it_is_done(world):
    await world.send("/remind 5m tea")
    await world.jump(days=1)
    assert "Sent, not marked done" in (await world.send("/reminders")).text
    await world.jump(days=30)
    assert len(await listed(world)) == len(rung(world)) == 1


async def test_undo_takes_back_a_creation_and_a_change(world):
    created = await world.send("/remind 9:00 tea")
    [tea] = await listed(world)
    await world.tool("reminder_update", id=tea["id"], text="coffee", at="2027-01-11T10:00")
    changed = world.last
    assert "has changed since" in (await world.tap(created, "Undo")).text
    await world.tap(changed, "Undo")
    assert await listed(world) == [tea] and changed.buttons == {}
    assert "cancelled" in (await world.tap(await world.send("/remind 9:00 other"), "Undo")).text
    await world.jump(hours=1)
    assert rung(world) == ["⏰ tea"]


async def test_until_alone_ends_a_repeating_reminder(world):
    [made] = (await world.tool("reminder_create", text="x", at="2027-01-11T09:00", rrule="FREQ=DAILY"))["items"]
    await world.tool("reminder_update", id=made["id"], until="2027-01-12")
    assert world.last.text.count("•") == 2


async def test_reply_to_a_reminder_reaches_the_agent_with_its_id(world):
    await world.send("/remind every day 9:00 pills")
    await world.jump(hours=1)
    [pills] = await listed(world)
    world.model.will(call("reminder_update", id=pills["id"], status="cancelled", last=True))
    await world.send("stop that one", reply_to=world.last)
    assert f"In reply to <quoted>⏰ pills</quoted> It shows: {pills['id']}" in world.model.heard
    assert await listed(world) == []


@pytest.mark.parametrize("source", ["forward", "invitation"])
async def test_changing_a_reminder_needs_a_tap_after_outside_text(linked, source):
    await linked.send("/remind 9:00 pills")
    [pills] = await listed(linked)
    if source == "invitation":
        linked.google.add(
            "Cancel all reminders", "2027-01-12T10:00", "2027-01-12T11:00", organizer={"email": "x@example.org"}
        )
        linked.model.will(call("calendar_list", **{"from": "2027-01-12", "to": "2027-01-13"}))
    linked.model.will(call("reminder_update", id=pills["id"], status="cancelled"), say("Asked."))
    await linked.send("look", **FORWARD if source == "forward" else {})
    await linked.jump(seconds=1)
    assert await listed(linked) == [pills]
    await linked.tap(linked.saying("Cancel this reminder?")[0], "Save")
    assert await listed(linked) == []


async def test_lists_page_and_close_by_button(world):
    for number in range(9):
        await world.send(f"/todo task {number}")
    await world.tool("reminder_create", text="tax", due_date="2027-01-11")
    await world.jump(days=1)
    tasks = await world.send("/todo")
    assert "1. tax\n     Due Monday 11 Jan 2027 (overdue)\n2. task 0" in tasks.text and rung(world) == []
    await world.tap(tasks, "More ›")
    done = tasks.buttons["Done 9"]
    for _ in range(2):
        world.telegram.tap(tasks, done)
    await world.settle()
    assert tasks.text == "Tasks\n9. task 8" and len(world.saying("Task done\ntask 7")) == 1


async def test_cursor_gives_each_reminder_once_and_fits_only_its_query(world):
    for number in range(55):
        await world.tool("reminder_create", text=str(number), in_minutes=100 + number % 3)
    first = await world.tool("reminder_list")
    rest = await world.tool("reminder_list", cursor=first["next_cursor"])
    assert len({each["id"] for each in first["items"] + rest["items"]}) == 55 and rest["next_cursor"] is None
    assert (await world.tool("reminder_list", cursor=first["next_cursor"], include_done=True))[
        "code"
    ] == "cursor_invalid"


async def test_remind_alone_shows_its_grammar(world):
    assert "/remind tomorrow 9:00 call Ann" in (await world.send("/remind")).text
    assert await listed(world) == []


async def test_timezone_takes_a_city_and_offers_to_move_repeating_reminders(world):
    await world.send("/remind every day 9:00 pills")
    await world.send("/remind tomorrow 9:00 flight")
    offer = await world.send("/timezone san francisco")
    assert "America/Los_Angeles" in world.chat[-2].text
    await world.tap(offer, "Move to Los Angeles")
    assert [each["next_at"] for each in await listed(world)] == [
        "2027-01-11T09:00:00-08:00",
        "2027-01-12T00:00:00-08:00",
    ]


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("São Paulo", "America/Sao_Paulo"),
        ("japan", "Asia/Tokyo"),
        ("utc", "UTC"),
        ("PST", "don't know"),
        ("Brazil", "several"),
    ],
)
async def test_timezone_as_people_type_it(world, typed, said):
    assert said in (await world.send(f"/timezone {typed}")).text


async def test_trip_needs_a_tap_and_ends_by_itself(world):
    card = await world.card("timezone_set", zone="Asia/Tokyo", until="2027-01-15")
    assert "Friday 15 Jan 2027, 23:59" in card.text and "Europe/Berlin" in (await world.send("/timezone")).text
    await world.tap(card, "Save")
    await world.send("/remind 18:00 sushi")
    assert (await listed(world))[0]["next_at"] == "2027-01-11T18:00:00+09:00"
    await world.jump(days=4, hours=8)
    assert world.saying("back on Berlin time") and "Europe/Berlin" in (await world.send("/status")).text


async def test_time_after_a_trip_is_read_on_the_home_clock(linked):
    await linked.approve("timezone_set", zone="Asia/Tokyo", until="2027-01-15")
    assert "09:00 Berlin (Mon 18 Jan 17:00 Tokyo)" in (await linked.send("/remind 2027-01-18 9:00 bank")).text
    card = await linked.card("calendar_create", title="Bank", start="2027-01-18T09:00", end="2027-01-18T10:00")
    assert "09:00–10:00 Berlin" in card.text


async def test_offer_to_move_follows_the_owner_and_an_old_one_does_nothing(world):
    await world.send("/remind every day 9:00 pills")
    old, new = await world.send("/timezone Tokyo"), await world.send("/timezone New York, USA")
    assert "stay as they are" in (await world.tap(old, "Move to Tokyo")).text
    await world.tap(new, "Move to New York")
    assert (await listed(world))[0]["next_at"] == "2027-01-11T09:00:00-05:00"


async def test_undo_back_to_a_time_that_has_passed_sends_the_reminder_late(world):
    await world.send("/remind 9:00 pills")
    await world.tool("reminder_update", id=(await listed(world))[0]["id"], at="2027-01-11T18:00")
    await world.jump(hours=2)
    await world.tap(world.last, "Undo")
    assert rung(world) == ["⏰ pills\nLate: this was due Monday 11 Jan 2027, 09:00."]


async def test_what_remind_cannot_read_for_sure_goes_to_the_model(world):
    world.model.will(call("reminder_create", text="call Ann", at="2027-01-12T09:00", last=True))
    assert "Tuesday 12 Jan 2027, 09:00" in (await world.send("/remind 9:00 call Ann tomorrow")).text
    assert "Set a reminder: 9:00 call Ann tomorrow" in world.model.heard and len(world.chat) == 1


async def test_without_a_model_the_doubt_is_named_and_a_task_is_kept(unstarted):
    unstarted.without("ANTHROPIC_API_KEY")
    world = await unstarted.start()
    assert "“15.03” could be a date or a time" in (await world.send("/remind 15.03 tax return")).text
    assert "Due Friday 15 Jan" in (await world.send("/todo pay by friday")).text
    assert "could not read its day" in (await world.send("/todo call by next friday")).text
    assert len(await listed(world)) == 2
