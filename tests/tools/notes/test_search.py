import random

import pytest

from tests.world import START
from tools.notes import api, store, wording


async def add(db, notes):
    async with db.write() as tx:
        return [await store.create(tx, path, text, outside=False, at=START) for path, text in notes.items()]


async def found(db, query, prefix=None):
    return [note.path for note in (await api.listing(db.read, 20, prefix, query=query)).notes]


async def disturb(db, rng):
    """Add, move, edit or delete one note, and return its id."""
    path = f"/{rng.choice(['in', 'in/deep', 'inn'])}/{rng.choice(['boiler', 'other'])} {rng.random()}.md"
    text = rng.choice(["the boiler", "the roof"])
    async with db.write() as tx:
        notes, roll = (await api.listing(tx, 999)).notes, rng.random()
        if roll < 0.25 or len(notes) < 40:
            return (await store.create(tx, path, text, outside=False, at=START)).id
        old = rng.choice(notes)
        if roll < 0.45:
            return (await store.delete(tx, old)).id
        return (await store.revise(tx, old, *((path, old.text) if roll < 0.8 else (old.path, text)), outside=False)).id


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(("prefix", "query"), [(None, ""), ("/in", ""), (None, "boiler"), ("/in", "boiler")])
async def test_paging_while_notes_are_added_moved_and_deleted_has_no_gap_or_repeat(db, seed, prefix, query):
    rng = random.Random(seed)
    for _ in range(50):
        await disturb(db, rng)

    async def fitting():
        rows = await db.read.all(
            "SELECT notes.id, path, text FROM notes JOIN note_versions USING (seq) WHERE NOT deleted"
        )
        return {id for id, path, text in rows if path.startswith(f"{prefix or ''}/") and query in path + text}

    at_first = await fitting()
    throughout, seen, after = set(at_first), [], None
    while after or not seen:
        page = await api.listing(db.read, 3, prefix, after, query)
        seen, after = seen + [note.id for note in page.notes], page.next
        assert {note.id for note in page.notes} <= await fitting()
        for _ in range(4):
            await disturb(db, rng)
            throughout &= await fitting()
    assert len(seen) == len(set(seen)) and set() < throughout <= set(seen) <= at_first


@pytest.mark.parametrize("prefix", [None, "/in"])
async def test_mirror_from_listing_and_change_log_ends_equal(db, prefix):
    rng, mirror, after = random.Random(8), {}, None
    for _ in range(50):
        await disturb(db, rng)
    while after or not mirror:
        page = await api.listing(db.read, 3, prefix, after)
        mirror, after = mirror | {note.id: note for note in page.notes}, page.next
        for _ in range(5):
            await disturb(db, rng)
    position = page.anchor
    while changes := await api.changes(db.read, position, 7, prefix):
        assert all(each.path.startswith(f"{prefix or ''}/") and not (each.deleted and each.text) for each in changes)
        mirror, position = mirror | {each.id: each for each in changes}, changes[-1].seq
    source = (await api.listing(db.read, 999, prefix)).notes
    assert {note for note in mirror.values() if not note.deleted} == set(source)


async def test_search_puts_titles_first_folds_accents_and_takes_operators_as_text(db):
    notes = {"/Boiler.md": "x", "/a.md": "# The boiler\n", "/b.md": "our boilers", "/c.md": "Café Müller 東京タワーへ"}
    first, *_ = await add(db, notes)
    assert await found(db, "BOILER") == ["/a.md", "/Boiler.md", "/b.md"]
    for query in ("cafe muller", "東京", '"Müller*', "c.md", "café:"):
        assert await found(db, query) == ["/c.md"]
    for query in ("boiler OR cafe", "title:boiler", "NEAR(a b)", store.folder_term("/")):
        assert await found(db, query) == []
    async with db.write() as tx:
        await store.revise(tx, first, "/Heating.md", "x", outside=False)
    assert await found(db, "boiler") == ["/a.md", "/b.md"]


async def test_cursor_fits_only_its_own_search(world):
    await add(world.app.db, {f"/a/{n}.md": "word" for n in range(21)})
    cursor = (await world.tool("note_search", query="word"))["next_cursor"]
    rest = await world.tool("note_search", query="word", cursor=cursor)
    assert [each["path"] for each in rest["items"]] == ["/a/0.md"] and rest["next_cursor"] is None
    for arguments in ({"cursor": cursor}, {"query": "word", "prefix": "/a", "cursor": cursor}, {"cursor": "x"}):
        assert (await world.tool("note_search", **arguments))["code"] == "cursor_invalid"
    assert (await world.tool("note_search", query="???"))["code"] == "invalid"


async def test_notes_about_an_event(db):
    await add(db, {"/Anna.md": "likes tea", "/Plan.md": "budget for the review", "/Lunch ideas.md": "Anna said soup"})
    for title, paths in [
        ("Budget review", ["/Plan.md"]),
        ("Coffee with Anna", ["/Anna.md"]),
        ("Lunch", []),
        ("🎉", []),
    ]:
        assert [note.path for note in await api.about(db.read, title)] == paths


def test_snippet_shows_the_match_and_skips_front_matter():
    text = "---\ntags: [a]\n---\nOpening. " + "filler " * 99 + "\nThe Café is shut."
    assert wording.snippet(text, 40).startswith("Opening.")
    assert all("The Café is shut." in wording.snippet(text, 90, query) for query in ("shut", "cafe"))


async def test_only_hit_comes_whole_if_it_is_short(world):
    text = "- Coffee\n" * 50 + "- Rice"
    await world.approve("note_write", path="/Shopping.md", text=text)
    await world.approve("note_write", path="/Diary.md", text="Coffee again. " * 300)
    [note] = (await world.tool("note_search", query="shopping"))["items"]
    assert (note["text"], note["version"], note["whole"]) == (f"<quoted>{text}</quoted>", "1", True)
    for query in ("diary", "coffee"):
        assert {"text" in each for each in (await world.tool("note_search", query=query))["items"]} == {False}
