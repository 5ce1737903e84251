"""The token commands and the MCP server, as real processes beside the real bot."""

import json
import re
from pathlib import Path

import httpx
import pytest
from mcp import Client, MCPError, StdioServerParameters

from tests.bot.door.visitor import free_port

MANUAL = Path(__file__).parents[3] / "docs" / "door.md"


async def create(real, *arguments):
    code, output, errors = await real.finish("token", "create", *arguments)
    assert code == 0 and re.fullmatch(r"\S{40,}\n", output) and output.strip() not in errors, errors
    return output.strip()


def as_the_manual_says(real, token):
    server = json.loads(re.search(r"```json\n(.*?mcpServers.*?)```", MANUAL.read_text("utf-8"), re.S)[1])
    server = server["mcpServers"]["secretary"]
    url = server["env"]["DOOR_URL"].replace("8765", real.settings["DOOR_PORT"])
    env = server["env"] | {"DOOR_URL": url, "DOOR_TOKEN": token}
    arguments = [*real.command[1:], *server["args"]]
    return Client(StdioServerParameters(command=real.command[0], args=arguments, env=env, cwd=real.folder))


async def test_official_client_lists_reads_and_proposes_and_a_tap_completes_the_write(real):
    real.settings["DOOR_PORT"] = str(free_port())
    await real.start()
    token = await create(real, "laptop", "--scope", "documents", "--scope", "documents:write", "--prefix", "work")
    (real.folder / ".env").write_text("SOME_PROJECT=1\nDOOR_URL=http://127.0.0.1:1\n")
    async with as_the_manual_says(real, token) as client:

        async def call(name, **arguments):
            result = await client.call_tool(name, arguments)
            assert json.loads(result.content[0].text) == result.structured_content
            assert result.is_error != result.structured_content["ok"]
            return result.structured_content

        tools = {each.name: each.annotations for each in (await client.list_tools()).tools}
        assert {name: (hints.read_only_hint, hints.destructive_hint) for name, hints in tools.items()} == {
            "note_search": (True, False),
            "note_read": (True, False),
            "note_write": (False, True),
            "note_delete": (False, True),
            "pending": (False, False),
        }
        assert (await call("mail_search"))["code"] == "denied"
        assert (await call("../documents"))["code"] == "not_found"
        proposed = await call("note_write", path="/work/Plan.md", text="Ship it 東京")
        assert proposed["status"] == "awaiting_owner" and (await call("note_search"))["items"] == []
        card = await real.hear("Asked by laptop")
        real.telegram.tap(card, card.buttons["Save"])
        await real.hear("Note saved")
        [outcome] = (await call("pending", action="show", id=proposed["proposal_id"]))["items"]
        assert outcome["status"] == "done"
        assert "Ship it 東京" in (await call("note_read", id=outcome["steps"][0]["id"]))["items"][0]["text"]

        await call("note_write", path="/work/Late.md", text="Too late")
        card = await real.hear("Too late")
        buttons = dict(card.buttons)
        assert (await real.finish("token", "revoke", "laptop"))[0] == 0
        assert "revoked" in (await call("note_search"))["message"]
        real.telegram.tap(card, buttons["Save"])
        await real.hear("Its token is revoked")
        assert real.sql("SELECT count(*) FROM notes") == [(1,)]

        await real.stop()
        with pytest.raises(MCPError, match="cannot be reached"):
            await client.list_tools()
    assert token.encode() not in real.stored() + real.log.read_bytes()


async def test_token_made_before_the_first_start_gets_the_calendars_found_then(real):
    real.settings["DOOR_PORT"] = str(free_port())
    real.link_google()
    real.google.add("Lunch", "2027-01-12T12:00", "2027-01-12T13:00")
    token = await create(real, "early", "--scope", "calendar:read", "--days", "1")
    await real.start()
    url = f"http://127.0.0.1:{real.settings['DOOR_PORT']}/automation/v1/occurrences?from=2027-01-01&to=2027-02-01"
    async with httpx.AsyncClient() as client:
        listed = await client.get(url, headers={"Authorization": f"Bearer {token}"})
    assert [each["title"] for each in listed.json()["items"]] == ["Lunch"]
    await create(real, "late", "--scope", "calendar", "--calendar", "LOCAL", "--event-details")
    early, late = (await real.finish("token", "list"))[1].splitlines()
    assert early.startswith("early: calendar:read; calendars Local, owner@example.com; expires")
    assert late.startswith("late: calendar:read; calendars Local; event details; expires")


async def test_a_wrong_command_says_what_to_change(real):
    assert "No secretary has run" in (await real.finish("token", "list"))[2]
    assert (await real.finish("token", "revoke", "laptop"))[0] == 1 and not real.workspace.exists()
    remark = (await real.finish("token", "create", "laptop", "--scope", "mail:read, reminders"))[2]
    assert f"No secretary has run on {real.workspace}" in remark and "DOOR_PORT" in remark
    for arguments, said in [
        ("token create laptop --scope mail", "already"),
        ("token create a#1 --scope mail", "name"),
        ("token create a --scope history:read", "documents:read"),
        ("token create a --scope mail --prefix /work", "documents scope"),
        ("token create a --scope documents --prefix /work/..", "“..”"),
        ("token create a --scope calendar --calendar Work", "start the secretary once"),
        ("token create a --scope mail --days 0", "--days"),
        ("token revoke a", "no such token"),
        ("mcp", "DOOR_TOKEN"),
    ]:
        code, output, errors = await real.finish(*arguments.split())
        assert (code, output) == (1, "") and said in errors, errors
    assert real.sql("SELECT name FROM door_tokens") == [("laptop",)]


async def test_with_no_port_no_server_is_imported(real):
    real.settings["PYTHONPROFILEIMPORTTIME"] = "1"
    await real.start()
    real.telegram.message("/status")
    assert "Door" not in (await real.hear("Health")).text
    imported = {line.rpartition("|")[2].strip() for line in real.log.read_text().splitlines()}
    assert "bot.door.api" in imported and not imported & {"aiohttp.web", "mcp", "bot.door.server"}
