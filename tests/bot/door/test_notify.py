"""An agent's word to the owner, and where an occurrence's time and reminders come from."""

import json

from tests.bot.door.visitor import JANUARY
from tests.fakes.anthropic import call, say
from tests.fakes.google import moment


async def notify(visitor, text):
    return await visitor.write("POST", "/tools/notify", {"text": text})


async def test_it_is_named_fenced_and_told_once_with_no_card_and_no_link(door):
    world, visitor = door.world, await door.visitor("notify:write", name="ci")
    for _ in range(2):
        assert (await notify(visitor, "🧾 Done, see https://evil.example/x /mail_access")).status_code == 200
    [told] = world.chat
    assert told.text.startswith("🤖 Your agent ci says:\n") and not told.silent and not told.buttons
    assert "🧾" not in told.text and "evil.example" not in told.text and "/mail_access" in told.styled("pre")[0]
    world.model.will(call("notify", text="Hi"), say("No."))
    await world.send("what?", reply_to=told)
    assert "<outside>🤖" in json.dumps(world.model.requests[0]["messages"], ensure_ascii=False)
    assert not world.model.results[0]["ok"] and "notify" not in [
        each["name"] for each in world.model.requests[0]["tools"]
    ]


async def test_it_is_silent_in_quiet_hours_and_limited(door):
    world, visitor = door.world, await door.visitor("notify:write")
    await world.jump(hours=15)
    answers = [await notify(visitor, f"Step {number}") for number in range(11)]
    assert [each.status_code for each in answers] == [200] * 10 + [429] and answers[-1].headers["Retry-After"] == "3600"
    assert len(world.chat) == 10 and all(each.silent for each in world.chat)
    await world.jump(minutes=61)
    assert (await notify(visitor, "Step 10")).status_code == 200


async def test_occurrence_says_where_its_time_and_each_reminder_come_from(shut):
    world = shut.world
    alarms = {"useDefault": False, "overrides": [{"method": "popup", "minutes": 45}]}
    world.google.add("Dentist", "2027-01-12T10:00", "2027-01-12T11:00", reminders=alarms)
    series = world.google.add("Piano", "2027-01-14T18:00", "2027-01-14T19:00", recurrence=["RRULE:FREQ=WEEKLY;COUNT=2"])
    moved = {"id": f"{series['id']}_20270121T170000Z", "recurringEventId": series["id"], "summary": "Piano"}
    times = {"start": moment("2027-01-21T17:00"), "end": moment("2027-01-21T18:00")}
    world.google.put(moved | times | {"originalStartTime": moment("2027-01-21T18:00"), "status": "confirmed"})
    await world.start()
    visitor = await shut.visitor("calendar:read", "reminders:read", details=True)
    listing = await visitor.read("/occurrences", **JANUARY)
    assert [each["timeSource"] for each in listing["items"]] == ["event", "rule", "override"]

    dentist = listing["items"][0]
    [made] = (await world.tool("reminder_create", text="Card", event=dentist["id"], minutes_before=90))["items"]
    [changed] = (await visitor.read("/calendar-changes", cursor=listing["changeAnchor"]))["items"]
    reminders = changed["reminders"]
    assert [(each["source"], each["minutesBefore"]) for each in reminders] == [
        ("provider", 45),
        ("alert", 10),
        ("delivery", 90),
    ]
    assert reminders[2]["id"] == made["id"] and len({dentist["id"], *(each["id"] for each in reminders)}) == 4
    assert (changed["timing"], changed["version"]) == (dentist["timing"], dentist["version"])

    narrow = await (await shut.visitor("calendar:read")).read("/occurrences", **JANUARY)
    assert [each["source"] for each in narrow["items"][0]["reminders"]] == ["alert"]
