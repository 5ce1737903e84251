from tests.fakes.anthropic import call, say
from tests.world import BERLIN
from tools.core.outbox import outbox
from tools.notes import api, memory


async def test_note_command_saves_at_once_under_a_free_name(world):
    for _ in range(2):
        receipt = await world.send("/note Gate: 4711/2\n  *second* line")
    assert receipt.text == "🧾 Note saved\n/Inbox/Gate 4711-2 2.md\nGate: 4711/2 *second* line"
    assert world.sql("SELECT text FROM note_versions") == [("Gate: 4711/2\n  *second* line",)] * 2
    await world.tap(receipt, "Undo")
    assert list((await world.send("/notes gate")).buttons) == ["Read 1"] and world.model.log == []
    assert "No note has" in (await world.send("/notes nothing")).text


async def test_quick_note_is_named_in_whole_words_and_shown_once(world):
    dentist = "Dentist at 9:30 on 3/4, bring the insurance card and the old x-ray pictures from the drawer"
    assert "/Inbox/Dentist at 9-30 on 3-4, bring the insurance card.md" in (await world.send(f"/note {dentist}")).text
    assert "/Inbox/example.com pie.md" in (await world.send("/note https://www.example.com/pie")).text
    assert (await world.send("/note buy stamps")).text == "🧾 Note saved\n/Inbox/buy stamps.md"
    await world.send("/note # Shopping\nmilk")
    assert (await world.send("/notes")).text.replace("\nInbox · 11 Jan 2027", "").split("\n\n")[1:] == [
        "1. Shopping\nmilk",
        "2. buy stamps",
        "3. https://www.example.com/pie",
        "4. Dentist at 9:30 on 3/4, bring the insurance card and the old x-ray pictures from…\nthe drawer",
    ]


async def test_typed_path_opens_its_note_or_its_folder_in_any_case(world, save):
    note = await save("/Home/Heating/Boiler.md", "1.5 bar")
    await save(id=note["id"], version="1", append="in March")
    assert world.last.text == "🧾 Added to the note\n/Home/Heating/Boiler.md\nin March"
    assert (await world.send("/notes /home/heating")).text.startswith("Notes in /Home/Heating/\n\n1. Boiler")
    screen = await world.send("/notes /Home/Heating/Boiler.md")
    assert screen.text.endswith("1.5 bar\nin March")
    assert (await world.tap(screen, "Delete")).text == "No notes in /Home/Heating/."
    await save("/Home/a.md", "x")
    await save("/home/b.md", "x")
    assert "1. b" in (await world.send("/notes /home")).text


async def test_note_that_was_opened_from_no_list_can_be_deleted(world, save):
    note = await save("/a.md", "words")
    async with world.app.db.write() as tx:
        await outbox.send(tx, await api.draw(tx, api.Screen(screen="note", id=note["id"]), BERLIN))
    await world.settle()
    assert (await world.tap(world.last, "Delete")).text.startswith("No notes.")


async def test_owner_browses_reads_and_restores_an_earlier_version(world, save):
    note = await save("/home/Boiler.md", "first " * 300 + "end")
    await save("/Heating.md", "second", id=note["id"], version="1")
    for n in range(8):
        await save(f"/work/{n}.md", "x")
    screen = await world.send("/notes")
    for label in ("Folders", "📁 work (8)", "‹ Back", "‹ Back", "More ›", "Read 1", "History", "Read 1", "More ›"):
        await world.tap(screen, label)
    assert "Earlier version · Version 1" in screen.text and screen.text.endswith("first end")
    restore = screen.buttons["Restore"]
    for _ in range(2):
        world.telegram.tap(screen, restore)
    await world.settle()
    assert world.last.text == "🧾 Note restored to version 1\n/Heating.md\n→ /home/Boiler.md"
    assert "Version 3" in screen.text and len(world.saying("restored")) == 1
    assert "Boiler" in (await world.send("/notes /home")).text


async def test_deleted_note_is_restored_beside_the_one_that_took_its_path(world, save):
    await save("/a.md", "old words")
    screen = await world.send("/notes")
    for label in ("Read 1", "Delete"):
        await world.tap(screen, label)
    await save("/a.md", "new words")
    for label in ("Deleted notes", "Read 1"):
        await world.tap(screen, label)
    assert "Deleted · Version 1" in screen.text and screen.text.endswith("old words")
    await world.tap(screen, "Restore")
    found = (await world.tool("note_search", query="words"))["items"]
    assert [(each["path"], each["snippet"][8:11]) for each in found] == [("/a 2.md", "old"), ("/a.md", "new")]


async def test_delete_button_of_a_note_that_has_changed_does_nothing(world, save):
    note = await save("/a.md", "one")
    screen = await world.tap(await world.send("/notes"), "Read 1")
    await save(id=note["id"], version="1", append="two")
    await world.tap(screen, "Delete")
    assert "has changed" in world.last.text and (await world.tool("note_read", id=note["id"]))["ok"]


async def test_fact_joins_the_prompt_after_the_tap_and_leaves_it_when_forgotten(world):
    async def is_in_prompt():
        world.model.will(say("Hi."))
        await world.send("hi")
        return "\n- I am vegetarian" in world.model.requests[-1]["system"][0]["text"]

    world.model.will(call("remember", text="I am\nvegetarian", last=True))
    card = await world.send("keep my diet in mind")
    assert not await is_in_prompt()
    await world.tap(card, "Save")
    assert await is_in_prompt()
    for arguments in ({"text": "i am vegetarian"}, {"text": "x" * 501}):
        assert (await world.tool("remember", **arguments))["code"] == "invalid"
    listing = await world.tap(await world.send("/memory"), "Forget 1")
    receipt = world.last
    assert "nothing yet" in listing.text and not await is_in_prompt()
    await world.tap(receipt, "Undo")
    assert await is_in_prompt()


async def test_model_can_offer_to_forget_a_fact_and_only_the_tap_forgets_it(world):
    await world.send("/memory I am vegetarian")
    assert (await world.tool("remember", text="I eat fish", forget=True))["code"] == "not_found"
    card = await world.card("remember", text="i am vegetarian.", forget=True)
    assert card.text == "🧠 Forget this?\nI am vegetarian" and card.colours == {"Forget": "danger"}
    assert world.sql("SELECT text FROM facts") == [("I am vegetarian",)]
    await world.tap(card, "Forget")
    assert world.sql("SELECT text FROM facts") == []


async def test_full_memory_says_so_before_a_card_and_at_the_tap(world):
    async with world.app.db.write() as tx:
        await tx.run_many("INSERT INTO facts VALUES (NULL, ?1, ?1)", [(f"f{n}",) for n in range(memory.MOST_FACTS - 1)])
    card = await world.card("remember", text="late")
    assert "full now" in (await world.send("/memory the last")).text
    assert "memory is full" in (await world.tap(card, "Save")).text
    assert "memory is full" in (await world.tool("remember", text="more"))["message"]
    listing = await world.tap(await world.send("/memory"), "More ›")
    assert listing.text.startswith("Memory: 100 of 100 facts, full\n8. f7") and "Forget 14" in listing.buttons
