"""What a token's writes put before the owner, and what the token learns back."""

import json

from tests.letters import CODE, LOGIN, letter, own
from tools.core.actions import caps

NOTE = {"path": "/work/a.md", "text": "one\r\n<quoted>"}
MAIL = {"to": ["bob@example.org"], "subject": "Hi", "body": "Hello"}


async def test_a_note_is_created_changed_and_deleted_each_by_a_tap(door):
    world, visitor = door.world, await door.visitor(name="laptop")
    accepted = await visitor.write("POST", "/documents", NOTE)
    operation = accepted.json()["operationId"]
    assert (accepted.status_code, accepted.json()["status"]) == (202, "awaiting_owner")
    assert accepted.headers["Location"].endswith(operation) and await visitor.status(operation) == "pending"
    assert world.last.text.startswith("🔑 Asked by laptop\n") and (await visitor.read("/documents"))["items"] == []
    assert (await (await door.visitor()).get(f"/operations/{operation}")).status_code == 404
    await world.tap(world.last, "Save")
    done = await visitor.read(f"/operations/{operation}")
    path = f"/documents/{done['items'][0]['id']}"
    got = await visitor.get(path)
    assert done["status"] == "done" and got.json()["items"][0]["text"] == NOTE["text"]
    assert (await visitor.write("POST", "/documents", NOTE)).status_code == 409

    first, second = [await visitor.write("PATCH", path, {"text": t}, etag=got.headers["ETag"]) for t in ("a", "b")]
    for card in world.chat[-2:]:
        await world.tap(card, "Save")
    assert [await visitor.status(each.json()["operationId"]) for each in (first, second)] == ["done", "failed"]
    assert (await visitor.write("DELETE", path, etag=got.headers["ETag"])).status_code == 412
    assert (await visitor.write("DELETE", path)).status_code == 400
    await visitor.write("DELETE", path, etag='"2"')
    await world.tap(world.last, "Delete")
    assert (await visitor.get(path)).status_code == 404


async def test_a_key_replays_or_conflicts_and_a_reused_name_inherits_nothing(door):
    old = await door.visitor(name="laptop")
    first, again = [await old.write("POST", "/documents", NOTE, key="k") for _ in range(2)]
    assert first.json()["operationId"] == again.json()["operationId"] and len(door.world.chat) == 1
    assert (await old.write("POST", "/documents", NOTE | {"text": "two"}, key="k")).status_code == 409
    assert (await old.ask("POST", "/documents", json=NOTE)).status_code == 400
    await door.revoke("laptop", noticed=False)
    new = await door.visitor(name="laptop")
    assert (await new.tool("pending"))["items"] == []
    assert (await new.get(f"/operations/{first.json()['operationId']}")).status_code == 404
    assert (await new.write("POST", "/documents", NOTE | {"text": "two"}, key="k")).status_code == 202
    assert "Cancelled" in (await door.world.tap(door.world.chat[0], "Save")).text


async def test_card_of_a_revoked_or_expired_token_dies_at_the_tap(door):
    world = door.world
    for visitor in (await door.visitor(name="old"), await door.visitor(days=0.5)):
        await visitor.tool("reminder_create", text="tea")
    await door.revoke("old", noticed=False)
    await world.jump(hours=13)
    for card in world.chat[-2:]:
        assert "revoked or has expired" in (await world.tap(card, "Add")).text and not card.buttons
    assert world.sql("SELECT * FROM reminders") == []


async def test_revoking_closes_open_cards(door):
    await (await door.visitor(name="old")).tool("reminder_create", text="tea")
    await (await door.visitor()).tool("reminder_create", text="coffee")
    await door.revoke("old")
    assert [list(card.buttons) for card in door.world.chat] == [[], ["Add", "Cancel"]]


async def test_scheduled_mail_dies_with_a_revoked_token_but_outlives_an_expired_one(door):
    world = door.world
    await world.send("/mail_access send")
    for visitor in (await door.visitor(name="old"), await door.visitor(days=0.1)):
        await visitor.tool("mail_compose", **MAIL, send_at="2027-01-11T15:00")
        await world.tap(world.last, "Send as scheduled")
    await door.revoke("old", noticed=False)
    await world.stride(hours=7)
    assert world.sql("SELECT state FROM proposals ORDER BY rowid") == [("cancelled",), ("done",)]
    assert world.gmail.count("messages/send") == 1


async def test_card_comes_at_once_and_in_quiet_hours_silently(door):
    world, visitor = door.world, await door.visitor()
    for hours, silent in ((2, False), (13, True)):
        await world.jump(hours=hours)
        await visitor.tool("reminder_create", text=f"after {hours}")
        assert f"after {hours}" in world.last.text and world.last.silent == silent
    assert "Task added" in (await world.tap(world.last, "Add")).text


async def test_a_token_cannot_fill_the_chat(door):
    world, visitor = door.world, await door.visitor()
    for _ in range(3):
        proposal = (await visitor.tool("reminder_create", text="tea"))["proposal_id"]
        assert (await visitor.tool("pending", action="show", id=proposal))["items"][0]["status"] == "pending"
    assert len(world.telegram.sent) == 1
    answers = [
        await visitor.write("POST", "/tools/reminder_create", {"text": f"t{n}"}) for n in range(caps.MOST_OPEN_A_TOKEN)
    ]
    assert [each.status_code for each in answers] == [202] * (caps.MOST_OPEN_A_TOKEN - 1) + [429]
    assert (
        answers[-1].headers["Retry-After"] == "60"
        and (await (await door.visitor()).tool("reminder_create", text="t"))["ok"]
    )
    for number in range(caps.MOST_UNAPPROVED_AN_HOUR):
        answer = await visitor.tool("reminder_create", text=f"u{number}", replaces=proposal)
    assert (answer["code"], answer["retry_after"]) == ("rate_limited", 3600)
    assert len(world.telegram.sent) == caps.MOST_UNAPPROVED_AN_HOUR + 1
    await world.jump(hours=1)
    assert (await visitor.tool("reminder_create", text="later", replaces=proposal))["ok"]


async def test_mail_has_no_recipients_tone_samples_secrets_or_spam(shut):
    world = shut.world
    world.arrives(own("Earlier", "My tone", cc="hidden@example.org"), "sent", hours=5)
    world.arrives(letter("Lunch", "Thursday?", cc="Hidden <hidden@example.org>"), hours=2)
    world.arrives(letter("Sign in", LOGIN), hours=1)
    world.arrives(letter("Prize"), "spam", hours=1)
    await world.start()
    visitor = await shut.visitor()
    found = await visitor.tool("mail_search")
    lunch, earlier = (each["id"] for each in found["items"])
    thread = await visitor.tool("mail_read", id=lunch)
    assert "Thursday?" in json.dumps(thread) and "My tone" not in json.dumps(thread)
    told = [found, thread, await visitor.tool("mail_read", id=earlier)]
    told.append(await visitor.tool("mail_compose", reply_to=earlier, reply_all=True, body="Also"))
    assert "hidden@example.org" in world.last.text
    world.sql(
        "UPDATE steps SET english_reason = ?",
        "The server refused hidden@example.org, hidden@example.com. The others got it.",
    )
    pending = await visitor.tool("pending")
    assert pending["items"][0]["steps"][0]["reason"] == "The server refused an address, an address. The others got it."
    assert "@" not in json.dumps(pending)
    assert not any(word in json.dumps(told) for word in ("hidden@", CODE, "Sign in", "Prize"))


async def test_searching_past_unchecked_mail_sends_the_owner_nothing(shut):
    world = shut.world
    world.model.fail("messages", 400, times=float("inf"))
    world.arrives(letter("Lunch"), hours=1)
    await world.start()
    visitor, shown = await shut.visitor(), len(world.chat)
    assert (await visitor.tool("mail_search"))["items"] == [] and len(world.chat) == shown


async def test_a_pasted_token_is_not_stored(door):
    visitor = await door.visitor()
    await door.world.send(f"/todo keep {visitor.secret}")
    assert visitor.secret.encode() not in door.world.stored()
