from datetime import timedelta

import pytest

from tests.tools.reminders.test_reminders import listed, rung
from tools.core.caller import Caller, Origin

DOSES = {"text": "antibiotic", "cron": "0 7,14 * * *; 30 20 * * *", "until": "2027-01-17", "insist_minutes": 10}


def rings(world):
    return [text for text, _ in world.telegram.originals if text.startswith("⏰")]


async def test_it_insists_within_its_bound_and_leaves_one_message(world):
    await world.tool("reminder_create", **DOSES)
    assert "At 07:00, 14:00, and 20:30 every day" in world.last.text and "at most 12 times" in world.last.text
    await world.jump(hours=6)
    await world.restart(down_for=timedelta(minutes=10))
    for _ in range(14):
        await world.jump(minutes=10)
    assert len(rings(world)) == 13 and not world.last.silent
    assert rung(world) == ["⏰ antibiotic\nNot marked done since today 14:00.\nThis is my last try. It stays in /open."]
    await world.jump(hours=4)
    assert rung(world) == ["⏰ antibiotic\nThe one of today 14:00 was not marked done."]


async def test_done_ends_the_insisting_and_each_dose_can_be_looked_up(world):
    [made] = (await world.tool("reminder_create", **DOSES))["items"]
    await world.jump(hours=6)
    await world.jump(minutes=10)
    await world.tap(world.last, "Done")
    await world.jump(hours=6, minutes=20)
    await world.tap(world.last, "Skip")
    await world.jump(hours=10)
    await world.tool("reminder_update", id=made["id"], done_once=True)
    await world.jump(hours=1)
    [doses] = await listed(world)
    assert len(rings(world)) == 3 and len(world.saying("🧾 Done\n")) == 1
    assert list(doses["recent"].values()) == [
        "done 2027-01-11T14:10:00+01:00",
        "skipped",
        "done 2027-01-12T06:30:00+01:00",
    ]
    assert (doses["last_rang"], doses["next_at"]) == ("2027-01-11T20:30:00+01:00", "2027-01-12T14:00:00+01:00")
    assert (await world.tool("reminder_update", id=made["id"], skip_next=True))["ok"]
    assert (await listed(world))[0]["next_at"] == "2027-01-12T20:30:00+01:00"
    await world.tap(world.last, "Undo")
    assert await listed(world) == [doses]


async def test_done_under_an_earlier_ring_does_not_answer_a_later_one(world):
    await world.tool("reminder_create", text="drops", cron="0 9,10 * * *")
    await world.jump(hours=1)
    first = world.last
    await world.jump(hours=1)
    await world.tap(first, "Done")
    assert [outcome[:4] for outcome in (await listed(world))[0]["recent"].values()] == ["done", "not "]
    assert "drops · rang today 10:00" in (await world.send("/open")).text


async def test_insisting_can_be_switched_off(world):
    await world.send("/settings insist off")
    await world.tool("reminder_create", text="oven", in_minutes=5, insist_minutes=5)
    assert "switched off" in world.last.text
    for _ in range(3):
        await world.jump(minutes=5)
    assert len(rings(world)) == 1


@pytest.mark.parametrize(
    ("label", "until"),
    [
        ("Snooze 10 min", "11T09:10"),
        ("Snooze 1 h", "11T10:00"),
        ("This evening", "11T19:00"),
        ("Tomorrow", "12T09:00"),
    ],
)
async def test_snooze_times(world, label, until):
    await world.tool("reminder_create", text="call", at="2027-01-11T09:00", insist_minutes=2)
    await world.jump(hours=1)
    await world.tap(world.last, label)
    await world.jump(minutes=5)
    assert (await listed(world))[0]["next_at"][8:16] == until and len(rings(world)) == 1


async def test_what_keeps_coming_or_silences_needs_a_tap_with_outside_text_in_the_context(world):
    [made] = (await world.tool("reminder_create", **DOSES))["items"]
    swayed = Caller(Origin.CHAT, "agent", world.clock.now(), outside_in_context=True)
    for change in ({"skip_next": True}, {"insist_minutes": 0}, {"travels": True}):
        await world.card("reminder_update", caller=swayed, id=made["id"], **change)
    for new in (
        {"in_minutes": 5, "insist_minutes": 5},
        {"list": "home", "rrule": "FREQ=DAILY"},
        {"list": "https://example.org/x"},
    ):
        await world.card("reminder_create", caller=swayed, text="x", **new)
    assert await listed(world) == [made]
    assert "items" in await world.tool("reminder_create", caller=swayed, text="milk", list="shopping")


async def test_dose_given_just_before_its_time_is_not_taken_for_the_one_that_was_missed(world):
    [made] = (await world.tool("reminder_create", text="Antibiotic", cron="0 9,14 * * *"))["items"]
    await world.jump(hours=1)
    await world.jump(hours=4, minutes=45)
    await world.tool("reminder_update", id=made["id"], done_once=True)
    await world.jump(hours=1)
    [doses] = await listed(world)
    assert len(rings(world)) == 1 and doses["recent"]["2027-01-11T14:00:00+01:00"].startswith("done")
