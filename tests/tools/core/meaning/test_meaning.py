"""Search by meaning, through the real embedder's process with a tiny model."""

import asyncio
import subprocess
import sys

import pytest

from tests.fakes.embedding_model import tiny_model
from tests.letters import CODE, LOGIN, OWNER, letter
from tests.world import unfenced
from tools.core.caller import Caller, Origin
from tools.core.meaning import embedder, index
from tools.core.meaning.embedder import Child, Embedder
from tools.mail import store

VALUE = "730164"
UNSURE = f"Tässä tunnuksesi, Robin:\n\n{VALUE}\n\nBoiler Lumo"


@pytest.fixture
def meaning(gmail, monkeypatch):
    """`piped` is every byte that the embedder's process has been sent."""
    gmail.settings["EMBEDDING_MODEL"] = tiny_model(gmail.folder / "model")
    gmail.piped = bytearray()
    send = Child._send

    async def overheard(child, data):
        gmail.piped += data
        await send(child, data)

    monkeypatch.setattr(Child, "_send", overheard)
    return gmail


def embedded(world):
    sql = "SELECT json_extract(head, '$.subject') FROM mail_vectors LEFT JOIN mail_texts USING (key)"
    return sorted(subject for (subject,) in world.sql(sql))


async def test_meaning_follows_the_words_and_tidying_keeps_to_the_words(meaning):
    for hours, subject in enumerate(("Boiler repair", "Your flight", "Heating bill", "Heizung und flight"), 1):
        meaning.arrives(letter(subject), hours=hours)
    world = await meaning.start()
    found = [(unfenced(each["subject"]), "match" in each) for each in await world.mails(query="heating")]
    assert found == [("Heating bill", False), ("Boiler repair", True), ("Heizung und flight", True)]
    assert await world.subjects(query="the tooth") == []
    await world.send("/mail_access organize")
    card = await world.card("mail_organize", action="trash", search={"query": "heating"})
    assert "Heating bill" in card.text and "Boiler" not in card.text
    assert "Search by meaning: ready" in (await world.send("/status")).text
    assert not any(0 in vector for (vector,) in world.sql("SELECT vector FROM mail_vectors"))


async def test_filters_come_before_the_ranking(meaning):
    work = meaning.add_gmail("me@work.example")
    for number in range(6):
        meaning.arrives(letter(f"Boiler {number}"), hours=number + 1)
    meaning.arrives(letter("Boiler and flight", sender="Bob <bob@example.net>"), into=work, days=3)
    world = await meaning.start()
    assert await world.subjects(query="heating") == [f"Boiler {number}" for number in range(5)]
    door = Caller(Origin.DOOR, "token", world.clock.now(), mailboxes=frozenset({"me@work.example"}))
    yesterday = world.clock.now().date().replace(day=world.clock.now().day - 1).isoformat()
    for narrowed in ({"from_": "bob"}, {"account": "work"}, {"before": yesterday}, {"caller": door}):
        assert await world.subjects(query="heating", **narrowed) == ["Boiler and flight"]


async def test_no_sealed_spam_unchecked_or_blanked_text_reaches_the_embedder(meaning):
    meaning.model.judge = lambda text: {"sealed": "sesame" in text}
    login = letter("Boiler canary by rule", LOGIN)
    meaning.arrives(login, hours=5)
    meaning.arrives(letter("Boiler canary in its thread", parent=login), hours=4)
    meaning.arrives(letter("Boiler canary by model", "Say sesame."), hours=3)
    meaning.arrives(letter("Boiler canary in spam"), "spam", hours=2)
    meaning.arrives(letter("Boiler canary unchecked"), days=20)
    meaning.arrives(letter(f"Tunnus {VALUE}", UNSURE, sender="Lumo <posti@lumo.example>"), hours=1)
    world = await meaning.start()
    await world.send("/spam")
    await world.jump(minutes=6)
    assert await world.subjects(query="heating") == ["Tunnus [hidden]"]
    assert b"Tunnus [hidden]" in world.piped
    assert [word for word in ("canary", "sesame", CODE, VALUE) if word.encode() in world.piped] == []


@pytest.mark.parametrize("minutes", [0, 6], ids=["search", "background"])
@pytest.mark.parametrize(("holder", "step", "has_left"), [(Embedder, "_running", False), (Child, "embed", True)])
async def test_mail_sealed_while_the_model_loads_or_works_gets_no_vector(
    meaning, monkeypatch, holder, step, has_left, minutes
):
    """One of the two is found by its words, before the seal."""
    world = await meaning.start()
    original = getattr(holder, step)

    async def then_sealed(*arguments):
        result = await original(*arguments)
        async with world.app.db.write() as tx:
            for (mail_id,) in await tx.all("SELECT id FROM mail"):
                await store.seal(tx, mail_id)
        return result

    monkeypatch.setattr(holder, step, then_sealed)
    world.arrives(letter("Boiler canary"))
    world.arrives(letter("Heating bill"))
    await world.jump(minutes=1)
    await world.jump(minutes=minutes)
    assert await world.mails(query="heating") == []
    assert embedded(world) == [] and (b"canary" in world.piped) == has_left


@pytest.mark.parametrize("change", ["seal", "spam", "blank"])
async def test_what_is_hidden_while_a_search_waits_is_neither_given_nor_ranked(meaning, monkeypatch, change):
    meaning.arrives(letter("Heating bill", f"It is {VALUE}."), hours=1)
    for number in range(6):
        meaning.arrives(letter(f"Boiler {number}"), hours=number + 2)
    world = await meaning.start()
    await world.jump(minutes=6)
    by_words, nearest = await store.select(world.app.db.read, store.Audience.MODEL, "true ORDER BY key DESC LIMIT 2")
    running = Embedder._running

    async def then_hidden(self):
        async with world.app.db.write() as tx:
            await store.seal(tx, nearest.id)
            if change == "seal":
                await store.seal(tx, by_words.id)
            elif change == "spam":
                await tx.run("UPDATE mail SET folder = 'spam' WHERE key = ?", by_words.key)
            else:
                await store.add_blanks(tx, {by_words.key: [VALUE]})
        return await running(self)

    monkeypatch.setattr(Embedder, "_running", then_hidden)
    found = await world.mails(query="heating")
    assert VALUE not in str(found)
    assert [unfenced(each["subject"]) for each in found if "match" in each] == [f"Boiler {n}" for n in range(1, 6)]


async def test_only_the_owner_learns_that_unchecked_mail_was_not_searched_by_meaning(meaning):
    meaning.arrives(letter("Boiler repair"), days=20)
    world = await meaning.start()
    before = await world.tool("mail_search", query="heating")
    await world.settle()
    assert before["items"] == [] and "exact words" in before["hint"]
    assert world.saying("is not checked, so my answer leaves it out")
    assert await world.subjects(query="repair") == await world.subjects(query="heating") == ["Boiler repair"]
    after = await world.tool("mail_search", query="tooth")
    assert after | {"request_id": ""} == before | {"request_id": ""}


async def test_vector_goes_with_whatever_hides_changes_or_erases_its_mail(meaning):
    mails = {name: letter(name) for name in ("Blanked", "Joined", "Kept", "Sealed", "Spam")}
    handles = {name: meaning.arrives(raw, hours=2) for name, raw in mails.items()}
    meaning.arrives(letter("Reply", parent=mails["Sealed"]), hours=1)
    world = await meaning.start()
    await world.jump(minutes=6)
    assert len(embedded(world)) == 6

    count = "SELECT count(*) FROM mail_vectors"
    sealed = next(each["id"] for each in await world.mails() if unfenced(each["subject"]) == "Sealed")
    blanked = await store.load(world.app.db.read, store.Audience.MODEL, await world.mail_id("Blanked"))
    async with world.app.db.write() as tx:
        await store.seal(tx, sealed)
        assert await tx.value(count) == 4
        await store.add_blanks(tx, {blanked.key: [VALUE]})
        assert await tx.value(count) == 3
    world.arrives(letter("Code", LOGIN, parent=mails["Joined"]))
    world.gmail.move(handles["Spam"], "spam")
    await world.jump(minutes=1)
    assert embedded(world) == ["Kept"]
    await world.jump(minutes=6)
    assert embedded(world) == ["Blanked", "Kept"]

    world.arrives(letter("New"), days=-40)
    await world.jump(days=40)
    await world.jump(minutes=6)
    assert embedded(world) == ["New"]
    await world.tap(await world.send("/accounts"), f"Disconnect mail {OWNER}")
    assert embedded(world) == []


async def test_vector_is_made_anew_when_a_reply_brings_a_blank_to_its_thread(meaning):
    first = letter(f"Boiler {VALUE}")
    meaning.arrives(first, hours=2)
    world = await meaning.start()
    await world.jump(minutes=6)
    assert len(embedded(world)) == 1
    world.piped.clear()
    world.arrives(letter("Tunnus", UNSURE, sender="Lumo <posti@lumo.example>", parent=first))
    await world.jump(minutes=1)
    assert embedded(world) == []
    await world.jump(minutes=6)
    assert b"Boiler [hidden]" in world.piped and VALUE.encode() not in world.piped


async def test_notes_are_found_within_their_folder_and_as_they_are_now(meaning):
    world = await meaning.start()
    await world.approve("note_write", path="/home/Repair.md", text="The boiler is serviced in May.")
    await world.approve("note_write", path="/work/Office.md", text="Heizung, flight")

    async def paths(query, **arguments):
        return [each["path"] for each in (await world.tool("note_search", query=query, **arguments))["items"]]

    assert await paths("heating") == await paths("boiler") == ["/home/Repair.md", "/work/Office.md"]
    door = Caller(Origin.DOOR, "token", world.clock.now(), note_prefix="/work")
    assert await paths("heating", caller=door) == ["/work/Office.md"]
    [note] = (await world.tool("note_search", prefix="/home"))["items"]
    await world.approve("note_write", id=note["id"], version=1, text="The tooth is serviced in May.")
    assert len(world.sql("SELECT * FROM note_vectors")) == 1
    assert await paths("dentist") == ["/home/Repair.md"]

    await world.restart(EMBEDDING_MODEL=None)
    assert await paths("dentist") == [] and world.sql("SELECT * FROM note_vectors") == []


async def test_failure_of_the_embedder_is_said_and_it_recovers(meaning):
    weights = meaning.folder / "model/model.safetensors"
    away = weights.rename(meaning.folder / "away")
    meaning.arrives(letter("Boiler repair"), hours=1)
    meaning.arrives(letter("Flight"), hours=2)
    world = await meaning.start()
    nothing = await world.tool("mail_search", query="heating")
    assert not nothing["ok"] and "EMBEDDING_MODEL" in nothing["message"]
    some = await world.tool("mail_search", query="boiler")
    assert len(some["items"]) == 1 and some["status"] == "partial" and "Only exact words" in some["warnings"][0]
    assert "EMBEDDING_MODEL" in (await world.send("/status")).text
    away.rename(weights)
    assert await world.subjects(query="heating") == ["Boiler repair"]


async def test_slow_load_goes_on_after_a_search_has_given_up(meaning, monkeypatch):
    world = await meaning.start()
    waited_for = []
    loaded = Child.loaded

    async def slow_at_first(child):
        waited_for.append(child)
        if len(waited_for) == 1:
            await asyncio.Event().wait()
        await loaded(child)

    monkeypatch.setattr(Child, "loaded", slow_at_first)
    with monkeypatch.context() as hurried:
        hurried.setattr(index, "SEARCH_PATIENCE", 1.0)
        assert "still be loading" in (await world.tool("note_search", query="heating"))["message"]
    assert (await world.tool("note_search", query="heating"))["ok"]
    assert waited_for[0] is waited_for[1]


async def test_missing_libraries_are_said_before_any_search_needs_them(meaning, monkeypatch):
    monkeypatch.setattr(embedder, "find_spec", lambda name: None)
    world = await meaning.start()
    assert "not installed" in (await world.send("/status")).text
    assert "secretary setup" in (await world.tool("mail_search", query="heating"))["message"]


async def test_search_says_when_vectors_are_still_missing(meaning):
    world = await meaning.start()
    for number in range(9):
        world.arrives(letter(f"Boiler {number}"))
    await world.jump(minutes=1)
    assert "still being prepared" in (await world.tool("mail_search", query="heating"))["warnings"][0]


def test_the_bot_imports_none_of_the_extra():
    check = "import sys, bot.app, bot.cli.setup; sys.exit(bool({'numpy', 'tokenizers'} & set(sys.modules)))"
    subprocess.run([sys.executable, "-c", check], check=True)
