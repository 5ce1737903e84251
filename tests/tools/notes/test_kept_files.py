"""A file that the owner sends is found for 30 days, and for good once a note keeps it."""

import zipfile

import pytest

from bot.backup import DATABASE, backup
from tests.bot.capture.samples import pdf, picture
from tests.fakes.anthropic import KEY, call, say
from tests.world import unfenced
from tools.notes.api import export_folder

PHOTO = picture()


async def names(world, query=""):
    return [unfenced(file["name"]) for file in (await world.tool("file_search", query=query))["items"]]


async def hand_in(world, name, content, **fields):
    world.model.will(say("Seen."))
    world.telegram.document(name, content, **fields)
    await world.settle()
    return world.model.heard.partition("file id is ")[2].partition(".")[0]


async def files_screen(world):
    screen = await world.tap(await world.send("/notes"), "Read 1")
    return await world.tap(screen, next(label for label in screen.buttons if "📎" in label))


async def test_file_is_found_by_name_caption_and_text_for_30_days_and_then_erased(world):
    await hand_in(world, "scan001.pdf", pdf("Nebenkostenabrechnung canary"), caption="from the landlord")
    await hand_in(world, "keys.txt", f"key {KEY}".encode())
    await world.jump(days=29)
    for query in ("scan001", "Landlord", "landlords", "kosten"):
        assert await names(world, query) == ["scan001.pdf"]
    assert await names(world, KEY) == [] and await names(world, 'x" OR "key') == []
    await world.jump(days=1)
    assert await names(world) == [] and world.sql("SELECT * FROM file_contents") == []


async def test_photo_filed_with_a_note_stays_for_good_and_is_found_and_opened(world):
    def file_it():
        photo = world.model.heard.partition("file id is ")[2].partition(".")[0]
        return call("note_write", path="/Money/January expenses.md", text="Taxi", attach=[photo], last=True)

    world.model.will(file_it)
    world.telegram.photo(PHOTO, caption="receipt, January expenses")
    await world.settle()
    assert "📎 photo.jpg (1 kB)" in world.last.text
    assert "📎 photo.jpg" in (await world.tap(world.last, "Save")).text
    await world.jump(days=400)
    assert await names(world, "taxi") == await names(world, "receipt") == ["photo.jpg"]
    await world.tap(await files_screen(world), "Open 1")
    assert world.last.file == ("photo.jpg", PHOTO)
    assert await hand_in(world, "again.jpg", PHOTO)


async def test_kept_file_is_deleted_with_undo_and_erased_a_month_later(world):
    ids = [await hand_in(world, name, name.encode()) for name in ("a.txt", "b.txt")]
    await world.approve("note_write", path="/Kept.md", attach=ids[:1])
    [note] = (await world.tool("note_search"))["items"]
    await world.approve("note_write", id=note["id"], version="1", attach=ids)
    assert "only the owner" in (await world.tool("note_write", id=note["id"], version="2", detach=ids[0]))["message"]
    await world.tap(await files_screen(world), "Delete 1")
    assert "File deleted" in world.last.text and await names(world) == ["b.txt"]
    await world.tap(world.last, "Undo")
    assert await names(world) == ["b.txt", "a.txt"]
    await world.tap(await files_screen(world), "Delete 2")
    receipt = world.last
    await world.jump(days=31)
    assert world.sql("SELECT content FROM file_contents") == [(b"a.txt",)]
    await world.tap(receipt, "Undo")
    assert world.saying("not restored: b.txt")


async def test_deleted_note_lets_go_of_its_files_and_brings_them_back(world):
    await world.approve("note_write", path="/Kept.md", attach=[await hand_in(world, "a.txt", b"one")])
    await world.jump(days=60)
    [note] = (await world.tool("note_search"))["items"]
    receipt = await world.approve("note_delete", id=note["id"], version="1")
    assert "Its file is erased after 30 days." in receipt.text and await names(world) == []
    await world.jump(days=29)
    await world.tap(receipt, "Undo")
    await world.jump(days=2)
    assert await names(world) == ["a.txt"]


@pytest.mark.parametrize("named", ["f_00000000000000", "m_00000000000000.1"])
async def test_note_keeps_only_a_file_of_the_owners(world, named):
    assert not (await world.tool("note_write", path="/Kept.md", attach=[named]))["ok"]


async def test_limits_refuse_a_kept_file_and_say_when_a_recent_one_goes(world, monkeypatch):
    monkeypatch.setattr("tools.core.files.store.MOST_KEPT", 5)
    monkeypatch.setattr("tools.core.files.store.MOST_RECENT", 8)
    ids = [await hand_in(world, name, b"four") for name in ("a.txt", "b.txt")]
    cards = [await world.card("note_write", path=f"/{each}.md", attach=[each]) for each in ids]
    receipts = [(await world.tap(card, "Save")).text for card in cards]
    assert "Note saved" in receipts[0] and "Delete some in /notes" in receipts[1]
    assert (await world.tool("note_write", path="/More.md", attach=ids))["code"] == "blocked"
    for name in ("c.txt", "d.txt"):
        await hand_in(world, name, b"four")
    assert world.saying("let go of the oldest") and await names(world) == ["d.txt", "c.txt", "a.txt"]


async def test_kept_files_are_private_in_the_export_and_come_back_from_a_backup(world, tmp_path):
    sent = [("../../evil.txt", b"one"), ("Bill.txt", b"two"), ("bill.txt", b"three")]
    ids = [await hand_in(world, *each) for each in sent]
    await world.approve("note_write", path="/Money/Bills.md", text="Paid", attach=ids)
    assert not (await export_folder(world.app.db, tmp_path / "out")).faults
    folder = tmp_path / "out/Money/Bills.files"
    written = {path.name: (path.read_bytes(), path.stat().st_mode & 0o777) for path in folder.iterdir()}
    assert written == {
        "_.._evil.txt": (b"one", 0o600),
        "Bill.txt": (b"two", 0o600),
        f"bill {ids[2]}.txt": (b"three", 0o600),
    }
    assert (await export_folder(world.app.db, tmp_path / "out")).kept_files == {"unchanged": 3}

    await world.stop()
    backup(world.workspace, tmp_path / "backup.zip", tokens=False)
    for path in world.workspace.glob(".secretary/secretary.db*"):
        path.unlink()
    with zipfile.ZipFile(tmp_path / "backup.zip") as archive:
        archive.extract(DATABASE, world.workspace)
    await world.start()
    await world.tap(await files_screen(world), "Open 2")
    assert world.last.file == ("Bill.txt", b"two")
