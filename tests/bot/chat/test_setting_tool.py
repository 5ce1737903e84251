import pytest

from bot.chat.setting_tool import SettingSet
from tests.fakes.anthropic import call, say, together
from tools.core.caller import Caller, Origin
from tools.core.storage.preferences import switch


async def shown(world, name):
    return (await world.send(f"/settings {name}")).text.partition("\n")[0].partition(": ")[2]


async def test_setting_changes_at_once_takes_effect_and_is_undone(world):
    world.model.will(call("setting_set", name="brief", value="8:30am", last=True))
    receipt = await world.send("brief at half past eight")
    assert receipt.text.startswith("🧾") and receipt.text.endswith(": 08:30")
    await world.jump(minutes=31)
    assert world.last is not receipt
    await world.tap(receipt, "Undo")
    assert await shown(world, "brief") == "off"


async def test_undo_spares_a_later_change_and_the_receipt_tells_of_quiet_hours(world):
    await world.tool("setting_set", name="brief", value="6:30")
    receipt = world.last
    assert "until 07:00" in receipt.text
    await world.send("/settings brief 9:00")
    assert "changed since" in (await world.tap(receipt, "Undo")).text and await shown(world, "brief") == "09:00"


async def test_what_silences_needs_a_tap_with_outside_text_in_the_context(world):
    swayed = Caller(Origin.CHAT, "agent", world.clock.now(), outside_in_context=True)
    silencing = [("quiet", "08:00-07:59"), ("quiet", "09:00-10:00"), ("digests", "12:30"), ("nudge", "off")]
    for name, value in [*silencing, ("alert_lead", 0), ("travel_lead", "off")]:
        before = await shown(world, name)
        await world.card("setting_set", caller=swayed, name=name, value=value)
        assert await shown(world, name) == before
    for name, value in [("quiet", "23:00-06:00"), ("quiet", "off"), ("alert_lead", 30), ("working_days", "Sun-Thu")]:
        assert (await world.tool("setting_set", caller=swayed, name=name, value=value))["items"]
    await world.approve("setting_set", caller=swayed, name="digests", value="off")
    await world.tool("setting_set", name="nudge", value="off")
    assert [await shown(world, name) for name in ("digests", "nudge")] == ["off", "off"]


async def test_no_other_setting_and_no_door(world):
    for name, value in [("budget", "99"), ("addresses", "a@example.org"), ("routines", "off"), ("quiet", "soon")]:
        assert (await world.tool("setting_set", name=name, value=value))["code"] == "invalid"
    door = Caller(Origin.DOOR, "door:a#1", world.clock.now())
    assert (await world.tool("setting_set", caller=door, name="buffer", value="5"))["code"] == "denied"


async def test_a_refused_setting_is_told_although_another_was_set(world):
    calls = call("setting_set", name="quiet", value="soon"), call("setting_set", name="buffer", value="5")
    world.model.will(together(calls[0]), together(calls[1]), say("All set."))
    await world.send("quiet soon, and a buffer")
    assert world.saying("I did not change the setting.")
    assert " /pending " in world.model.requests[0]["system"][0]["text"]


@pytest.mark.parametrize(("defined", "offered"), [(["budget"], []), (["budget", "language"], ["language"])])
def test_it_offers_the_harmless_preferences_that_exist(defined, offered):
    tool = SettingSet(None, {name: switch(name, name) for name in defined})
    assert tool.schema()["properties"]["name"]["enum"] == offered
