"""Backups, restores and upgrades."""

import asyncio
import os
import shutil
import sqlite3
import zipfile
from contextlib import closing
from datetime import timedelta

import pytest

from bot.backup import backup
from bot.cli.restore import restore
from bot.workspace import prepare
from tests.world import ics, until
from tools.core.errors import StartError
from tools.core.storage import migrations

MAIL = {"to": ["ann@example.org"], "subject": "Hi", "body": "Hello"}


def back_up(world, **options):
    backup(world.workspace, world.folder / "backup.zip", **{"tokens": False} | options)
    return world.folder / "backup.zip"


async def restored(world, file, **span):
    await world.stop()
    world.clock.set(world.clock.now() + timedelta(**span))
    await restore(world.workspace, file, world.clock, overwrite=True)
    return await world.start()


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


async def test_backup_brings_everything_back_to_an_empty_machine_and_holds_tokens_only_on_request(linked):
    linked.write_calendar("Home é.ICS", ics("UID:1\nSUMMARY:Picnic\nDTSTART:20270112T100000Z"))
    (linked.workspace / "INSTRUCTIONS.md").write_text("Be brief.")
    await linked.send("/note the gate code")
    await linked.send("/remind 2h tea")
    token = linked.token_file.read_bytes()
    with zipfile.ZipFile(back_up(linked)) as archive:
        assert not any(b"refresh_token" in archive.read(name) for name in archive.namelist())
    file = back_up(linked, tokens=True)
    await linked.stop()
    shutil.rmtree(linked.workspace)
    await restore(linked.workspace, file, linked.clock, overwrite=False)
    assert linked.token_file.read_bytes() == token and (linked.workspace / "INSTRUCTIONS.md").read_text() == "Be brief."
    assert {path.stat().st_mode & 0o777 for path in (file, linked.token_file)} == {0o600}
    await linked.start()
    assert "gate code" in (await linked.send("/notes")).text and await linked.starts() == ["01-12T11:00 Picnic"]
    await linked.jump(hours=2)
    assert linked.last.text == "⏰ tea" and len(linked.saying("restored from a backup")) == 1


async def test_restore_goes_over_live_data_only_when_asked_and_keeps_what_was_there(local):
    file = back_up(local)
    await local.send("/note later")
    with pytest.raises(StartError, match="already running"):
        await restore(local.workspace, file, local.clock, overwrite=True)
    await local.stop()
    before = files(local.workspace)
    with pytest.raises(StartError, match="--overwrite"):
        await restore(local.workspace, file, local.clock, overwrite=False)
    assert files(local.workspace) == before
    await restored(local, file)
    assert "No notes" in (await local.send("/notes")).text
    await restored(local, next(local.workspace.glob(".secretary/before-restore-*/secretary.db")))
    assert "later" in (await local.send("/notes")).text


async def test_unfinished_actions_come_back_needing_a_new_tap_and_nothing_leaves_twice(gmail):
    world = await gmail.start()
    await world.send("/mail_access send")
    pending = await world.card("mail_compose", **MAIL | {"subject": "Pending"})
    await world.approve("mail_compose", **MAIL | {"subject": "Scheduled"}, send_at="2027-01-12T09:00")
    card = await world.card("mail_compose", **MAIL | {"subject": "In flight"})
    held = world.gmail.fail("send", hold=asyncio.Event())
    world.telegram.tap(card, card.buttons["Send"])
    await held.reached.wait()
    file = back_up(world)
    held.hold.set()
    await until(lambda: "Sent" in card.text)
    await world.tap(pending, "Send")
    assert world.gmail.count("send") == 2
    await restored(world, file, minutes=5)
    unknown, *renewable = world.chat[-3:]
    assert all("may have been done" in each.text and list(each.buttons) == ["Renew"] for each in renewable)
    assert "Sent" in (await world.tap(unknown, "Send again")).text
    await world.jump(days=2)
    assert world.gmail.count("send") == 2


@pytest.mark.parametrize("damage", ["cut", "flipped", "pages", "locked", "foreign", "escaping", "newer", "missing"])
async def test_bad_backup_is_refused_and_changes_nothing(local, damage):
    file = back_up(local)
    await local.stop()
    whole, database = file.read_bytes(), zipfile.Path(file, ".secretary/secretary.db").read_bytes()
    file.write_bytes(
        {
            "cut": whole[:-200],
            "flipped": whole[:2000] + bytes([whole[2000] ^ 1]) + whole[2001:],
            "pages": database[:8192] + b"\xff" * 8192 + database[16384:],
            "foreign": b"",
            "newer": database,
        }.get(damage, whole)
    )
    if damage in ("foreign", "newer"):
        with closing(sqlite3.connect(file)) as db:
            db.executescript("CREATE TABLE other (x); PRAGMA user_version = 99" + "9" * (damage == "newer"))
    elif damage == "escaping":
        with zipfile.ZipFile(file, "a") as archive:
            archive.writestr("calendar/../../x.ics", "")
    elif damage == "locked":
        flags = whole.index(b"PK\1\2\x14\3") + 8
        file.write_bytes(whole[:flags] + b"\1" + whole[flags + 1 :])
    elif damage == "missing":
        file.unlink()
    before = files(local.folder)
    with pytest.raises(StartError, match="newer secretary" if damage == "newer" else "restored|whole|another"):
        await restore(local.workspace, file, local.clock, overwrite=True)
    assert files(local.folder) == before


async def test_backup_replaces_only_a_backup(local):
    (file := local.folder / "backup.zip").write_text("My thesis")
    with pytest.raises(StartError, match="is no backup"):
        back_up(local)
    assert file.read_text() == "My thesis"


async def test_backup_of_a_new_workspace_does_not_replace_that_of_the_old(local):
    file = back_up(local)
    await restored(local, file)
    good = back_up(local).read_bytes()
    await local.stop()
    shutil.rmtree(local.workspace)
    await local.start()
    with pytest.raises(StartError, match="another workspace's backup"):
        back_up(local)
    assert file.read_bytes() == good


async def test_database_left_by_a_crash_comes_back_with_its_log(local):
    await local.restart()
    await local.send("/note the gate code")
    crashed = shutil.copytree(local.workspace / ".secretary", local.folder / "crashed")
    await restored(local, crashed / "secretary.db")
    assert "gate code" in (await local.send("/notes")).text


def test_database_of_another_user_is_named(tmp_path, monkeypatch):
    (database := prepare(tmp_path).database).touch()

    def chmod(path, *_, **__):
        if path == database:
            raise PermissionError(1, "Operation not permitted", path)

    monkeypatch.setattr(os, "chmod", chmod)
    with pytest.raises(StartError, match=r"not permitted at .*secretary\.db"):
        prepare(tmp_path)


async def test_upgrade_keeps_a_copy_first_and_is_whole_or_not_at_all(local, monkeypatch, tmp_path):
    await local.send("/note the gate code")
    await local.stop()
    (tmp_path / "good.sql").write_text("CREATE TABLE added (x);")
    (tmp_path / "bad.sql").write_text("No SQL")
    released = migrations.MIGRATIONS
    monkeypatch.setattr(migrations, "MIGRATIONS", (*released, tmp_path / "good.sql", tmp_path / "bad.sql"))
    with pytest.raises(StartError):
        await local.start()
    assert local.sql("PRAGMA user_version") == [(len(released),)]
    monkeypatch.setattr(migrations, "MIGRATIONS", (*released, tmp_path / "good.sql"))
    await local.start()
    await local.stop()
    monkeypatch.setattr(migrations, "MIGRATIONS", released)
    with pytest.raises(StartError, match="newer secretary"):
        await local.start()
    [copy] = local.workspace.glob(".secretary/before-upgrade-*")
    assert copy.stat().st_mode & 0o777 == 0o600
    await restored(local, copy)
    assert "gate code" in (await local.send("/notes")).text
