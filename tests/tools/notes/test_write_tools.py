import asyncio
import itertools
import sqlite3

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tools.core.actions.dispatcher import Call
from tools.core.caller import Caller, Origin
from tools.core.storage.db import Tx
from tools.notes import api
from tools.notes.write import difference

TABLES = ("notes", "note_versions", "note_index_data", "mutations", "outbox")


async def text_of(world, note):
    return (await api.get(world.app.db.read, note["id"])).text


def owner(world):
    return Caller(Origin.COMMAND, "owner", world.clock.now())


def at(note):
    return {"id": note["id"], "version": note["version"]}


async def test_note_is_saved_only_by_the_tap_and_exactly_as_written(world):
    text = "    indented *not bold*\r\nsly\u200b\U000e0041 🧾\n\n"
    card = await world.card("note_write", path="home/Cafe\u0301.md", text=text)
    assert "/home/Café.md\n\n    indented *not bold*\nsly‹U+200B›‹U+E0041› ‹U+1F9FE›" in card.text
    assert list(card.buttons) == ["Save", "Cancel"] and (await world.tool("note_search"))["items"] == []
    await world.tap(card, "Save")
    [note] = (await world.tool("note_search"))["items"]
    assert set(note) == {"id", "path", "version", "created_at", "updated_at", "snippet"}
    assert (note["path"], note["version"], await text_of(world, note)) == ("/home/Café.md", "1", text)
    await world.tap(card, "Undo")
    assert (await world.tool("note_read", id=note["id"]))["code"] == "not_found"


async def test_append_move_and_delete_keep_the_id_and_can_be_undone(world, save):
    note = await save("/a.md", "one\r\ntwo")
    card = await world.card("note_write", id=note["id"], version=1, append="three", path="/b/c.md")
    assert card.text == "📝 Add to this note?\n/a.md\n→ /b/c.md\n\nAt its end:\nthree"
    await world.tap(card, "Save")
    assert await text_of(world, note) == "one\r\ntwo\r\nthree"
    deletion = await world.card("note_delete", id=note["id"], version="2")
    assert "Delete this note?\n/b/c.md\nAll of it goes: 15 characters" in deletion.text
    await world.tap(deletion, "Delete")
    assert (await world.tool("note_write", id=note["id"], version="3", text="back"))["code"] == "not_found"
    await world.tap(deletion, "Undo")
    [read] = (await world.tool("note_read", id=note["id"]))["items"]
    assert (read["path"], read["version"], read["text"]) == ("/b/c.md", "4", "<quoted>one\ntwo\nthree</quoted>")
    await world.tap(card, "Undo")
    assert "Not done" in card.text and "version 4" in card.text


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0)])
async def test_appends_all_succeed_in_any_order_and_each_undo_takes_back_its_own(world, save, order):
    note = await save("/a.md", "list")
    words = ["milk", "eggs", "milk\n"]
    cards = [await world.card("note_write", **at(note), append=each) for each in words]
    first, middle, last = order
    for index in order:
        await world.tap(cards[index], "Save")
    assert (await text_of(world, note)).split() == ["list", "milk", "eggs", "milk"]
    late = await world.card("note_write", **at(note), append="tea")
    await world.tap(cards[first], "Undo")
    await world.tap(late, "Save")
    assert (await text_of(world, note)).split() == ["list", "eggs", "milk", "tea"]
    for card in (cards[last], late, cards[middle]):
        assert "Addition undone" in (await world.tap(card, "Undo")).text
    assert await text_of(world, note) == "list"


async def test_rewritten_note_takes_no_stale_append_or_undo_and_the_words_are_not_lost(world, save):
    note = await save("/a.md", "old")
    done = await world.approve("note_write", **at(note), append="one")
    waiting = await world.card("note_write", **at(note), append="two")
    await save(id=note["id"], version="2", text="new")
    assert "Not done" in (await world.tap(waiting, "Save")).text and waiting.styled("blockquote") == ["two"]
    assert "Not done" in (await world.tap(done, "Undo")).text and await text_of(world, note) == "new"
    for version in ("1", "0", "4", "x"):
        assert (await world.tool("note_write", id=note["id"], version=version, append="x"))[
            "code"
        ] == "version_conflict"


async def test_appends_that_each_fit_cannot_together_pass_the_largest_note(world, save):
    note = await save("/a.md", "x" * 100)
    world.sql("UPDATE note_versions SET text = ?", "x" * (api.LARGEST - 8))
    cards = [await world.card("note_write", **at(note), append=each) for each in ("first", "second")]
    assert ["at most 2 MB" in (await world.tap(card, "Save")).text for card in cards] == [False, True]


async def test_card_shows_the_difference_and_warns_when_most_is_dropped(world, save):
    old = "".join(f"line {n}\n" for n in range(500))
    note = await save("/a.md", old)
    card = await world.card("note_write", **at(note), text=old.replace("line 250\n", "new\n"))
    assert card.text.endswith("/a.md\n\n…\n   line 249\n➖ line 250\n➕ new\n   line 251\n…")
    card = await world.card("note_write", **at(note), text="line 1\n")
    assert card.text.endswith("removes most of the note: 99% of its words.\n\nAll of its text becomes:\nline 1\n")
    card = await world.card("note_write", **at(note), text=old.replace("\n", "\r\n"))
    assert card.text.endswith("Only its line endings change.")


@given(*[st.lists(st.sampled_from("abcd"), max_size=12)] * 2)
def test_difference_accounts_for_every_line(old, new):
    rows = difference.between("\n".join(old), "\n".join(new)).lines.splitlines()
    gone, added = ([row[2:] for row in rows if row[0] == mark] for mark in "➖➕")
    assert sorted(old + added) == sorted(new + gone) and bool(rows) == (old != new)


async def test_long_note_is_shown_whole_on_its_card_and_paged_to_the_model(world, save):
    text = "".join(f"word{n} " for n in range(5000))
    await world.card("note_write", path="/long.md", text=text)
    assert text in "".join(each.text for each in world.chat) and sum(bool(each.buttons) for each in world.chat) == 1
    note, pages, cursor = await save("/long.md", text), [], None
    while cursor or not pages:
        result = await world.tool("note_read", id=note["id"], cursor=cursor)
        pages.append(result["items"][0]["text"].removeprefix("<quoted>").removesuffix("</quoted>"))
        cursor, last = result["next_cursor"], cursor
    assert len(pages) == 3 and "".join(pages) == text
    await save(**at(note), append="more")
    assert (await world.tool("note_read", id=note["id"], cursor=last))["code"] == "cursor_expired"


async def test_what_is_known_to_fail_is_refused_with_no_card(world, save):
    note, _ = await save("/a.md", "private"), await save("/b.md", "b")
    said = len(world.chat)
    for code, arguments in [
        ("version_conflict", {"id": note["id"], "version": "7", "text": "x"}),
        ("version_conflict", {"path": "/a", "text": "x"}),
        ("version_conflict", {**at(note), "path": "/b.md"}),
        ("not_found", {"id": "n_0", "version": "1", "path": "/c.md", "text": "x"}),
        ("invalid", {"id": note["id"], "text": "x"}),
        ("invalid", {**at(note), "text": "x", "append": "y"}),
        ("invalid", {**at(note), "text": "private"}),
        ("invalid", {**at(note), "restore": 1}),
        ("invalid", {"text": "x"}),
        ("invalid", {"path": "/c.md\n", "text": "x"}),
        *(("invalid", {"path": "/c.md", "text": text}) for text in ("\0", "\ud800", "x" * 200_001, "x" * 2**22)),
    ]:
        result = await world.tool("note_write", **arguments)
        assert result["code"] == code and "private" not in result["message"], arguments
    assert len(world.chat) == said


@pytest.mark.parametrize("order", list(itertools.permutations(["first", "second", "delete"], 2)))
async def test_of_two_cards_on_one_version_only_the_first_tap_acts(world, save, order):
    note = await save("/a.md", "old")
    cards = [
        await (
            world.card("note_delete", **at(note))
            if each == "delete"
            else world.card("note_write", **at(note), text=each)
        )
        for each in order
    ]
    for card in cards:
        world.telegram.tap(card, next(iter(card.buttons.values())))
    await world.settle()
    assert ["Not done" in card.text for card in cards] == [False, True]
    assert world.sql("SELECT text FROM note_versions") == [("old",), ("" if order[0] == "delete" else order[0],)]


async def test_of_writes_that_race_exactly_one_wins(world, save):
    note = await save("/a.md", "old")
    for calls in (
        [("note_write", {**at(note), "text": "x"}), ("note_write", {**at(note), "append": "y"})],
        [
            ("note_write", {"id": note["id"], "version": 2, "text": "z"}),
            ("note_delete", {"id": note["id"], "version": 2}),
        ],
        [("note_write", {"path": "/new.md", "text": text}) for text in "xy"],
    ):
        results = await asyncio.gather(*(world.tool(name, caller=owner(world), **each) for name, each in calls))
        assert sorted(each["ok"] for each in results) == [False, True]
        assert {each.get("code") for each in results} <= {None, "version_conflict", "not_found"}
    assert world.sql("SELECT version FROM note_versions ORDER BY seq") == [(1,), (2,), (3,), (1,)]


async def test_replayed_key_writes_once_and_reused_key_is_a_conflict(world, save):
    note = await save("/a.md", "one")
    for number, caller in enumerate([owner(world), None], 1):
        call = {"caller": caller, "key": "k", "id": note["id"], "version": number}
        first = await world.tool("note_write", **call, append="more")
        if caller is None:
            await world.tap(world.last, "Save")
        await world.restart()
        assert await world.tool("note_write", **call, append="more") == first
        assert (await world.tool("note_write", **call, append="else"))["code"] == "idempotency_conflict"
    assert await text_of(world, note) == "one\nmore\nmore"


@pytest.mark.parametrize("kind", ["create", "change", "delete"])
async def test_fault_between_any_two_writes_leaves_nothing_and_the_key_free(world, save, monkeypatch, kind):
    note = await save("/a.md", "old")
    arguments = {"create": {"path": "/b.md", "text": "new"}, "change": {**at(note), "text": "new"}, "delete": at(note)}
    call = Call("note_delete" if kind == "delete" else "note_write", arguments[kind], "k")
    before, failed = [world.sql(f"SELECT * FROM {table}") for table in TABLES], []

    def faulty(real):
        async def run(tx, sql, *values):
            if sql.startswith(("INSERT", "DELETE", "UPDATE")) and next(writes) == fatal:
                failed.append(sql.split()[2])
                raise sqlite3.OperationalError("disk I/O error")
            return await real(tx, sql, *values)

        return run

    for name in ("all", "run_many"):
        monkeypatch.setattr(Tx, name, faulty(getattr(Tx, name)))
    for fatal in range(30):  # noqa: B007
        writes = itertools.count()
        [answer] = await world.app.dispatcher.run(owner(world), [call])
        if not answer.failure:
            break
        assert [world.sql(f"SELECT * FROM {table}") for table in TABLES] == before
    monkeypatch.undo()
    assert {"note_versions", "notes", "outbox", "mutations"} <= set(failed) and not answer.failure
    assert world.sql("SELECT count(*) FROM note_versions") == [(2,)]


async def test_fault_after_the_tap_is_retried_and_writes_once(world):
    card = await world.card("note_write", path="/a.md", text="new")
    world.sql("CREATE TRIGGER fault BEFORE UPDATE ON steps BEGIN SELECT raise(FAIL, 'fault'); END")
    await world.tap(card, "Save")
    assert world.sql("SELECT * FROM note_versions") == []
    world.sql("DROP TRIGGER fault")
    await world.live(minutes=2)
    assert "Note saved" in world.last.text and world.sql("SELECT text FROM note_versions") == [("new",)]


async def test_confined_caller_cannot_see_or_reach_past_its_prefix(world, save):
    mine, other = await save("/work/a.md", "plan"), await save("/workshop/a.md", "plan")
    caller = Caller(Origin.DOOR, "token", world.clock.now(), note_prefix="/work")
    absent = await world.tool("note_read", caller=caller, id="n_0")
    for name, arguments in [
        ("note_read", {"id": other["id"]}),
        ("note_delete", at(other)),
        ("note_write", {"id": other["id"], "version": "9", "text": "x"}),
        ("note_write", {**at(other), "path": "/work/in.md"}),
    ]:
        result = await world.tool(name, caller=caller, **arguments)
        assert (result["code"], result["message"]) == ("not_found", absent["message"])
    for arguments in ({**at(mine), "path": "/out.md"}, {"path": other["path"], "text": "x"}):
        assert (await world.tool("note_write", caller=caller, **arguments))["code"] == "not_found"
    for arguments, found in [({}, [mine]), ({"query": "plan", "prefix": "/"}, [mine]), ({"prefix": "/workshop"}, [])]:
        items = (await world.tool("note_search", caller=caller, **arguments))["items"]
        assert [each["id"] for each in items] == [each["id"] for each in found]
    assert (await world.tool("remember", caller=caller, text="x"))["code"] == "denied"
    await world.approve("note_write", caller=caller, **at(mine), append="theirs")
    assert (await world.tool("note_read", id=mine["id"]))["items"][0]["text"] == "<outside>plan\ntheirs</outside>"
