"""What is erased, and when."""

from tests.fakes.anthropic import call, say
from tests.letters import letter

GROWING = ("inbox", "outbox", "shown", "buttons", "proposals", "steps", "reminders", "links")
SLOWLY = ("conversations", "turns", "history", "history_index", "sources", "audit", "spend")


def empty(world, tables):
    return {table for table in tables if not world.sql(f"SELECT 1 FROM {table}")}


async def after(world, days):
    # Telegram's long poll is on the real clock, so a leap would look like downtime.
    world.sql("DELETE FROM marks WHERE name = 'last_poll'")
    await world.jump(days=days)


async def test_old_rows_go_by_their_retention_and_what_is_open_stays(gmail):
    gmail.arrives(letter("Boiler", "Canary quote at https://example.org/q"), hours=1)
    world = await gmail.start()
    world.model.will(call("mail_search"), say("We chose the heat pump."))
    await world.send("what about the boiler?")
    await world.approve("remember", text="I like tea")
    await world.tap(await world.send("/todo shop"), "Undo")
    await after(world, 29)
    assert "Canary" in str(world.sql("SELECT body FROM history"))
    await after(world, 2)
    assert "Canary" not in str(world.sql("SELECT * FROM history"))
    await after(world, 58)
    assert empty(world, GROWING) == set()
    await after(world, 2)
    assert empty(world, GROWING) == set(GROWING) and empty(world, SLOWLY) == set()
    assert "heat pump" in (await world.tool("history_search", query="boiler"))["items"][0]["text"]
    await after(world, 640)
    assert empty(world, SLOWLY) == set(SLOWLY)
    world.model.will(say("Hello."))
    assert (await world.send("hi")).text == "Hello." and "I like tea" in str(world.model.requests[-1]["system"])


async def test_mail_and_reminders_that_are_set_far_ahead_outlast_pruning(gmail):
    world = await gmail.start()
    await world.send("/mail_access send")
    await world.send("/remind 2027-12-01 10:00 wreath")
    await world.send("/todo paint")
    await world.approve("mail_compose", to=["ann@example.org"], subject="Hi", body="Hello", send_at="2027-12-24T09:00")
    card = world.last
    await after(world, 324)
    await after(world, 1)
    assert world.saying("⏰ wreath") and "paint" in (await world.send("/todo")).text
    assert (await world.tap(card, "Cancel")).text.startswith("Cancelled")


async def test_disconnect_erases_the_copy_and_offers_to_erase_what_quotes_it(gmail):
    gmail.arrives(letter("Boiler", "Canaryword"), hours=1)
    world = await gmail.start()
    world.model.will(call("mail_search"), say("It says Canaryword."))
    await world.send("what about the boiler?")
    await world.tap(await world.send("/disconnect mail"), "Erase past conversations")
    await world.restart()
    assert b"canaryword" not in world.stored().lower()
    world.model.will(say("Hello."))
    assert (await world.send("hi")).text == "Hello."
