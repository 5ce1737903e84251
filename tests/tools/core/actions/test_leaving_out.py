from tests.fakes.anthropic import call, say, together
from tests.letters import letter
from tools.core.caller import Caller, Origin


def create(title, hour):
    return call("calendar_create", title=title, start=f"2027-01-12T{hour}:00", end=f"2027-01-12T{hour}:30", last=True)


async def card_of(world, *calls):
    world.model.will(together(*calls))
    return await world.send("plan my Tuesday")


async def test_only_the_steps_that_are_kept_run_and_only_after_their_own_tap(linked):
    card = await card_of(linked, *(create(f"E{hour}", hour) for hour in range(10, 22)))
    approve_all = card.buttons["Add"]
    assert card.colours == {"Add": "success"}
    for label in ("Leave out…", "✓ 1. E10", "✓ 2. E11", "✗ 1. E10", "More ›", "✓ 12. E21"):
        await linked.tap(card, label)
    await linked.restart()
    await linked.tap(card, "Keep 10 of 12")
    rest = linked.last
    linked.telegram.tap(card, approve_all)
    await linked.settle()
    assert card.deleted and "You left out 2 steps." in rest.text and not linked.google.writes
    await linked.tap(rest, "Add")
    assert [each["title"] for each in await linked.events()] == [f"E{hour}" for hour in (10, *range(12, 21))]
    linked.model.will(say("Yes."))
    await linked.send("done?")
    assert "left writes [2, 12] out" in str(linked.model.requests[-1])


async def test_without_the_deletion_the_card_warns_of_the_clash(linked):
    linked.google.add("Old", "2027-01-12T10:00", "2027-01-12T11:00")
    [old] = await linked.events()
    card = await card_of(
        linked, call("calendar_delete", id=old["id"], version=old["version"], last=True), create("New", 10)
    )
    assert "Clashes" not in card.text and list(card.colours.values()) == ["danger"]
    for label in ("Leave out…", "✓ 1. Old", "Keep 1 of 2"):
        await linked.tap(card, label)
    assert "Clashes with Old" in linked.last.text and list(linked.last.buttons) == ["Add", "Cancel"]


async def test_step_that_needs_the_one_before_goes_with_it(linked):
    linked.google.add("Gym", "2027-01-12T08:00", "2027-01-12T09:00", recurrence=["RRULE:FREQ=WEEKLY;COUNT=3"])
    second = (await linked.events())[1]
    split = call(
        "calendar_update", id=second["id"], version=second["version"], scope="following", title="Swim", last=True
    )
    assert "Leave out…" not in (await card_of(linked, split)).buttons
    for new, out, titles in (
        (create("A", 10), "✓ 1. Swim", ["Gym", "A", "Gym", "Gym"]),
        (create("B", 11), "✓ 2. B", ["Gym", "A", "Swim", "Swim"]),
    ):
        card = await card_of(linked, split, new)
        for label in ("Leave out…", out, "Keep 1 of 2"):
            await linked.tap(card, label)
        await linked.tap(linked.last, next(iter(linked.last.buttons)))
        assert [each["title"] for each in await linked.events()] == titles


async def test_back_brings_the_whole_card_and_nothing_kept_is_a_cancel(linked):
    card = await card_of(linked, create("A", 10), create("B", 11))
    whole = card.text
    for label in ("Leave out…", "✓ 1. A", "Back"):
        await linked.tap(card, label)
    card = linked.last
    assert card.text == whole
    for label in ("Leave out…", "✓ 1. A", "✓ 2. B", "Cancel all"):
        await linked.tap(card, label)
    assert card.text.startswith("Cancelled") and not linked.google.writes


async def test_neither_a_counted_card_nor_a_door_tokens_offers_it(gmail):
    for number in range(6):
        gmail.arrives(letter(f"Mail {number}"), hours=number + 1)
    await gmail.start()
    ids = [each["id"] for each in await gmail.mails()]
    door = Caller(Origin.DOOR, "door:a#1", gmail.clock.now())
    for caller, number, offered in ((None, 3, True), (None, 6, False), (door, 3, False)):
        card = await gmail.card("mail_organize", caller=caller, ids=ids[:number], action="archive")
        assert ("Leave out…" in card.buttons) == offered
