"""A damaged database or token file, and the weekly backups that make the advice one command."""

import shlex
import shutil
import zipfile
from contextlib import closing
from datetime import timedelta
from types import SimpleNamespace

import pytest

from tests.letters import letter
from tests.world import until


def database(world):
    return world.workspace / ".secretary" / "secretary.db"


def backups(world):
    return sorted((world.workspace / ".secretary" / "backups").glob("*"))


def overwrite_table(world, table):
    [(page,)] = world.sql("SELECT rootpage FROM sqlite_master WHERE name = ?", table)
    with database(world).open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)


@pytest.mark.parametrize("harm", ["emptied", "garbage", "cut", "table"])
async def test_damage_that_stops_the_start_is_told_once_with_the_command_that_mends_it(unstarted, real, harm):
    world = await unstarted.start()
    await world.send("/todo paint")
    await world.jump(hours=1)
    await world.stop()
    content = database(world).read_bytes()
    if harm == "table":
        overwrite_table(world, "marks")
    else:
        database(world).write_bytes({"emptied": b"", "garbage": b"x" * 9000, "cut": content[:20_000]}[harm])

    for _ in range(2):
        code, _, errors = await real.finish("run")
        assert code == 1 and "Traceback" not in errors and "restore --overwrite" in errors
    [told] = real.saying("My database is damaged")
    code, _, _ = await real.finish(*shlex.split(told.text.partition("run: secretary ")[2]))
    await world.start()
    assert code == 0 and "paint" in (await world.send("/todo")).text


async def test_damage_in_a_table_that_is_not_in_use_is_found_and_never_all_well(world):
    await world.stop()
    overwrite_table(world, "note_versions")
    await world.start()
    await until(lambda: world.saying("My database is damaged"))
    for command in ("/status", "/open"):
        text = (await world.send(command)).text
        assert "damaged" in text and "all well" not in text and "✅" not in text


async def test_database_that_is_gone_is_told_and_its_backups_are_spared(world):
    await world.jump(hours=1)
    [kept] = backups(world)
    await world.stop()
    database(world).unlink()
    await world.start()
    assert "My database was gone" in world.last.text and kept.name in world.last.text
    for _ in range(3):
        await world.jump(days=7, hours=1)
    assert kept in backups(world) and len(backups(world)) == 3


@pytest.mark.parametrize("content", [b"", b'{"refresh_to', None], ids=["emptied", "cut", "gone"])
@pytest.mark.parametrize(("file", "service"), [("token_file", "calendar"), ("mail_token_file", "mail")])
async def test_damaged_token_file_is_told_once_and_stays_open(gmail, file, service, content):
    gmail.link_google()
    world = await gmail.start()
    path = getattr(world, file)
    path.unlink() if content is None else path.write_bytes(content)
    await world.restart()
    await world.stride(hours=2)
    assert len(world.saying(f"/connect_{service}")) == 1
    assert f"/connect_{service}" in (await world.send("/brief")).text
    assert "all well" not in (await world.send("/status")).text
    await world.send(f"/disconnect {service}")
    await world.jump(minutes=5)
    assert "all well" in (await world.send("/status")).text


async def test_two_private_backups_are_kept_without_tokens(linked):
    for _ in range(4):
        await linked.jump(days=7, hours=1)
        await linked.restart(down_for=timedelta(hours=1))
        await linked.jump(hours=1)
    assert [each.name[:17] for each in backups(linked)] == ["weekly-2027-02-01", "weekly-2027-02-08"]
    for each in backups(linked):
        with zipfile.ZipFile(each) as archive:
            assert not any("token" in name for name in archive.namelist())
        assert (each.stat().st_mode | each.parent.stat().st_mode) & 0o077 == 0


async def test_disconnect_replaces_the_backups(gmail):
    def canaries():
        with_mail = 0
        for each in backups(gmail):
            with closing(zipfile.ZipFile(each)) as archive:
                with_mail += b"Canary" in archive.read(".secretary/secretary.db")
        return with_mail, len(backups(gmail))

    gmail.arrives(letter("Canary"), hours=1)
    world = await gmail.start()
    await world.jump(hours=1)
    await world.jump(days=7)
    assert canaries() == (2, 2)
    await world.send("/disconnect mail")
    assert canaries() == (0, 1)


async def test_backup_is_skipped_with_one_notice_when_space_is_short(world, monkeypatch):
    with monkeypatch.context() as short:
        short.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10**8))
        for _ in range(3):
            await world.jump(days=1, hours=1)
        assert len(world.saying("I skipped my weekly backup")) == 1 and backups(world) == []
        assert "I skipped my weekly backup" in (await world.send("/open")).text
    await world.jump(days=1, hours=1)
    assert len(backups(world)) == 1 and "✅" in (await world.send("/open")).text
