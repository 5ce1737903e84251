from tests.fakes.google import moment
from tests.letters import letter
from tests.tools.reminders.test_reminders import listed, rung


async def hang(world, number=0, **fields):
    event = world.google.add("Dentist", "2027-01-12T10:00", "2027-01-12T11:00", **fields)
    await world.jump(minutes=10)
    found = (await world.events("2027-01-11", "2027-01-31"))[number]
    assert (await world.tool("reminder_create", text="take the X-rays", event=found["id"], minutes_before=30))["ok"]
    return event


def move(world, event, start):
    times = {"start": moment(f"{start}:00", "Europe/Berlin"), "end": moment(f"{start}:45", "Europe/Berlin")}
    world.google.put(event | times)


async def test_reminder_follows_its_event_even_at_the_last_moment(linked):
    event = await hang(linked)
    move(linked, event, "2027-01-11T12")
    await linked.jump(minutes=20)
    assert (await listed(linked))[0]["next_at"] == "2027-01-11T11:30:00+01:00"
    await linked.jump(hours=2, minutes=59)
    move(linked, event, "2027-01-11T15")
    await linked.jump(minutes=1)
    assert rung(linked) == []
    await linked.jump(hours=3)
    assert rung(linked) == ["⏰ take the X-rays\nIts event: today 15:00"]


async def test_reminder_follows_a_move_of_the_whole_series(linked):
    event = await hang(linked, 1, recurrence=["RRULE:FREQ=WEEKLY"])
    move(linked, event, "2027-01-13T16")
    await linked.jump(minutes=20)
    assert (await listed(linked))[0]["next_at"] == "2027-01-20T15:30:00+01:00"


async def test_cancelled_event_is_told_once_and_the_reminder_stays(linked):
    event = await hang(linked)
    linked.google.put(event | {"status": "cancelled"})
    await linked.jump(minutes=20)
    linked.google.add("Other", "2027-01-14T10:00", "2027-01-14T11:00")
    await linked.jump(hours=25)
    [notice] = linked.saying("The reminder stays for tomorrow 09:30")
    assert notice.silent and rung(linked) == ["⏰ take the X-rays\nIts event was cancelled or removed."]
    await linked.tap(notice, "Cancel the reminder")
    assert await listed(linked) == []


async def test_reminder_on_a_mail_has_read(gmail):
    gmail.arrives(letter(subject="Lease", text="Sign page four."))
    world = await gmail.start()
    assert (await world.tool("reminder_create", text="x", in_minutes=5, mail="m_0"))["code"] == "not_found"
    await world.tool("reminder_create", text="sign", in_minutes=5, mail=await world.mail_id("Lease"))
    await world.jump(minutes=5)
    await world.tap(world.saying("⏰ sign")[0], "Read")
    assert "Sign page four." in world.last.text
