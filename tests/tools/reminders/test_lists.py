import pytest

from tests.fakes.anthropic import call, together
from tests.tools.reminders.test_reminders import listed, rung
from tools.reminders.api import agenda_of


async def test_adds_of_one_step_have_one_receipt_and_one_undo(world):
    milk = call("reminder_create", text="milk", list="shopping")
    world.model.will(together(milk, call("reminder_create", text="coffee", list="Shopping list", last=True)))
    receipt = await world.send("add milk and coffee")
    assert [each.text for each in world.chat] == ["🧾 Shopping: + milk, coffee"] and len(world.model.requests) == 1
    assert (await world.tap(receipt, "Open list")).text.startswith("🧾")
    assert world.last.text == "Shopping\n• milk\n• coffee"
    await world.tap(receipt, "Undo")
    assert await listed(world) == []


async def test_one_bad_add_does_not_lose_the_others(world):
    late = call("reminder_create", text="late", due_date="2020-01-01")
    world.model.will(together(call("reminder_create", text="tax"), late, call("reminder_create", text="bank")))
    world.model.will(call("reminder_create", text="late", last=True))
    await world.send("three tasks")
    assert world.chat[0].text == "🧾 2 tasks added\ntax\nbank" and len(await listed(world)) == 3


async def test_colon_before_a_number_ends_the_name_of_a_list_unless_it_is_part_of_one(world):
    assert (await world.send("/list shopping:2 eggs,3 lemons")).text == "🧾 Shopping: + 2 eggs, 3 lemons"
    assert (await world.send("/list Bob 1:1: salary")).text == "🧾 Bob 1:1: + salary"


async def test_ticking_redraws_the_list_acts_once_and_can_be_undone(world):
    await world.send("/list shopping: milk, 1,5 l oil\neggs")
    assert "has “MILK” already" in (await world.send("/list my Shopping list: MILK")).text
    shown = await world.send("/list")
    said = len(world.chat)
    tick = shown.buttons["✓ milk"]
    await world.tap(shown, "✓ milk")
    assert shown.text == "Shopping\n• 1,5 l oil\n• eggs\n✓ milk"
    await world.tap(shown, "Undo")
    world.telegram.tap(shown, tick)
    await world.settle()
    assert len(await listed(world, list="SHOPPING")) == 3 and len(world.chat) == said and world.model.log == []
    assert "3 items are on lists" in (await world.send("/todo")).text


async def test_list_named_for_a_person_is_their_agenda(world):
    for name in ("meera's agenda", "Meera Patel", "Jörg Müller", "shopping"):
        await world.send(f"/list {name}: for {name}")
    agenda = await agenda_of(world.app.db.read, ["IYER, Meera", "jorg muller", ""])
    assert [each.list_name for each in agenda] == ["Meera", "Jörg Müller"]
    assert (await world.send("/list jörg")).text.startswith("Jörg Müller\n")
    assert "no list “gifts”" in (await world.send("/list gifts")).text
    assert (await world.tap(await world.send("/list"), "Shopping")).text == "Shopping\n• for shopping"


@pytest.mark.parametrize("repeat", [{"rrule": "FREQ=WEEKLY"}, {"cron": "0 9 * * tue"}])
async def test_task_that_repeats_comes_back_after_done_and_never_rings(world, repeat):
    await world.tool("reminder_create", text="bins", due_date="2027-01-12", **repeat)
    await world.jump(days=9)
    tasks = await world.send("/todo")
    for _ in range(2):
        world.telegram.tap(tasks, tasks.buttons["Done 1"])
    await world.settle()
    [bins] = await listed(world)
    assert (bins["due_date"], bins["last_done"][:10]) == ("2027-01-26", "2027-01-20") and rung(world) == []
    await world.tap(world.last, "Undo")
    [bins] = await listed(world)
    assert bins["due_date"] == "2027-01-12" and "last_done" not in bins
    await world.tool("reminder_update", id=bins["id"], due_date="2027-01-21")
    await world.tool("reminder_update", id=bins["id"], skip_next=True)
    assert (await listed(world))[0]["due_date"] == "2027-01-26"
