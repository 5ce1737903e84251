"""A workspace of each database format opens whole. `python -m tests.formats.test_formats` adds that of a new format."""

import asyncio
import sqlite3
import tempfile
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from bot.backup import backup
from tests.fakes.anthropic import say
from tests.letters import letter
from tests.world import World
from tools.core.storage.db import open_database
from tools.core.storage.migrations import MIGRATIONS

HERE = Path(__file__).parent
CURRENT = HERE / f"{len(MIGRATIONS)}.zip"
SCHEMA = "SELECT name, sql FROM sqlite_master ORDER BY name"
PRIVATE = b"From: clinic@example.org\r\nTo: owner@example.com\r\nSubject: Results\r\n\r\nAll is well.\r\n"


async def start(world):
    world.link_gmail()
    world.link_google()
    world.arrives(PRIVATE, hours=1)
    await world.start()


async def keep_current_format():
    with tempfile.TemporaryDirectory() as folder:
        async with World(Path(folder)) as world:
            await start(world)
            (world.workspace / "INSTRUCTIONS.md").write_text("Call me Käpt'n.")
            for typed in ("/note the gate code", "/memory I like tea", "/todo paint", "/remind every day 9:00 pills"):
                await world.send(typed)
            await world.send("/settings buffer 15")
            await world.tap_under_more(await world.open_mail(), "Hide from assistant")
            world.model.will(say("The heat pump."))
            await world.send("Which boiler?")
            await world.approve("routine_create", prompt="Report", cron="30 9 * * *")
            await world.approve("calendar_create", title="Picnic", start_date="2027-01-16", calendar="Local")
            await world.send("/mail_access send")
            await world.approve(
                "mail_compose", to=["ann@example.org"], subject="Hi", body="Hello", send_at="2027-01-11T10:00"
            )
            await world.card("calendar_create", title="Dentist", start="2027-01-15T10:00", end="2027-01-15T11:00")
            backup(world.workspace, CURRENT, tokens=False)


def test_current_format_is_kept():
    assert CURRENT.exists()


@pytest.mark.parametrize("kept", sorted(HERE.glob("*.zip")), ids=lambda path: path.stem)
async def test_workspace_of_each_format_opens_whole(unstarted, kept):
    world = unstarted
    with zipfile.ZipFile(kept) as archive:
        archive.extractall(world.workspace)
    world.telegram.skip_ids()
    await start(world)
    async with open_database(world.folder / "new.db", world.clock):
        with closing(sqlite3.connect(world.folder / "new.db")) as new:
            assert world.sql(SCHEMA) == new.execute(SCHEMA).fetchall(), "a kept format's migration was edited"
    for typed, shown in {"/notes": "gate code", "/todo": "paint", "/settings": "15 min", "/inbox": "🔒"}.items():
        assert shown in (await world.send(typed)).text
    assert "Daily brief: off" in (await world.send("/settings")).text
    assert await world.mails() == [] and await world.starts() == ["01-16 Picnic"]
    world.model.will(say("Yes."), say("Reported."))
    await world.send("Sure?")
    assert all(words in world.model.everything for words in ("I like tea", "Käpt'n", "The heat pump."))
    await world.tap(await world.send("/pending"), "Show 2")
    await world.tap(world.last, "Add")
    await world.stride(hours=2)
    assert world.saying("⏰ pills") and world.saying("Reported.")
    assert [each["summary"] for each in world.google.live()] == ["Dentist"] and world.gmail.count("send") == 1


async def test_released_mailbox_stays_as_it_was_beside_a_second_one(unstarted):
    world = unstarted
    with zipfile.ZipFile(HERE / "13.zip") as archive:
        archive.extractall(world.workspace)
    [(mail, thread)] = world.sql("SELECT id, thread FROM mail")
    world.sql("INSERT INTO mail_threads VALUES ('owner@example.com <results@example.org>', ?)", thread)
    world.sql("INSERT INTO mail_senders VALUES ('clinic@example.org', 'vip')")
    world.sql("INSERT INTO mail_people VALUES ('ann@example.org', 'Ann', 1, ' ann ', 1)")
    world.sql(
        "INSERT INTO door_tokens (name, digest, cursor_key, scopes, calendars, event_details, expires_at)"
        " VALUES ('laptop', '', x'00', '[\"mail:read\"]', '[]', 0, 9e9)"
    )
    world.telegram.skip_ids()
    work = world.add_gmail("me@work.example")
    world.arrives(letter("Re: Results", references="<results@example.org>"), into=work)
    await start(world)
    assert await world.mails() == [], "the seal reaches the reply in the other mailbox"
    assert world.sql("SELECT verdict FROM mail WHERE id = ?", mail) == [("sealed",)]
    assert world.gmail.count("/messages/") == 0 and world.sql("SELECT rule FROM mail_senders") == [("vip",)]
    assert world.sql("SELECT mailboxes FROM door_tokens") == [('["owner@example.com"]',)]
    assert "owner@example.com: send\nme@work.example: drafts" in (await world.send("/mail_access")).text
    await world.send("/disconnect me@work.example")
    assert (await world.tool("people_find", name="ann"))["items"]
    world.model.will(say("Reported."))
    await world.stride(hours=2)
    assert len(world.gmail.delivered) == 1


if __name__ == "__main__":
    asyncio.run(keep_current_format())
