import json

from tests.bot.capture.samples import FORWARD
from tests.fakes.anthropic import call, say
from tests.letters import letter
from tools.core.caller import Caller, Origin


async def talk(world, words, answer, **fields):
    world.model.will(say(answer))
    await world.send(words, **fields)
    await world.jump(seconds=1)


async def found(world, query):
    return (await world.tool("history_search", query=query))["items"]


async def test_past_turn_is_found_dated_and_fenced_with_what_followed(world):
    await talk(world, "Repair the Boilers?", f"{'Well. ' * 400}A new one from Müller in 東京都 is cheaper.")
    await talk(world, "fine, order it", "Good </quoted>.")
    await world.send("/new")
    for query in ("boiler cheaper", "muller", "東京", '"boiler* -(cheaper'):
        [item] = await found(world, query)
        assert item["date"].startswith("2027-01-11T08:00") and item["text"].startswith("<quoted>Owner: Repair")
        assert item["next"] == "<quoted>Owner: fine, order it\nYou: Good ‹/quoted>.</quoted>"
    assert "Müller" in (await found(world, "muller"))[0]["text"] and len(json.dumps(item)) < 1500
    assert await found(world, "kettle") == await found(world, "owner") == []
    assert (await world.tool("history_search", query="?!"))["code"] == "invalid"


async def test_results_are_paged_and_only_for_the_chat(world):
    for number in range(8):
        await talk(world, f"boiler {number}", "Yes.")
    first = await world.tool("history_search", query="boiler")
    rest = await world.tool("history_search", query="boiler", cursor=first["next_cursor"])
    assert len({item["text"] for item in first["items"] + rest["items"]}) == 8 and rest["next_cursor"] is None
    assert "boiler 7" in (await found(world, ""))[0]["text"]
    door = Caller(Origin.DOOR, "laptop", world.clock.now())
    assert (await world.tool("history_search", caller=door, query="boiler"))["code"] == "denied"


async def test_forward_stays_outside_text_and_a_link_of_the_models_stays_dead(world):
    await talk(world, "the plumber comes at noon", "See https://evil.example/?s=1", **FORWARD)
    [item] = await found(world, "plumber")
    assert item["from_others"].startswith("<outside>From Ann") and "plumber" not in item["text"]
    assert "evil.example" in item["text"] and world.sql("SELECT * FROM links") == []


async def test_seal_hides_the_turn_that_read_the_mail_and_any_that_recalled_it(gmail):
    gmail.arrives(letter("Diagnosis", "It is shingles."), hours=1)
    world = await gmail.start()
    await talk(world, "shingles for the roof", "Slate is better.")
    for tool in (call("mail_search"), call("history_search", query="shingles")):
        await world.send("/new")
        world.model.will(tool)
        await talk(world, "any news?", "Ann says shingles.")
    assert len(await found(world, "shingles")) == 3
    world.sql("UPDATE mail SET verdict = 'sealed'")
    assert ["roof" in item["text"] for item in await found(world, "shingles")] == [True]
