import random
from datetime import timedelta
from zoneinfo import ZoneInfo

import pytest

from tests.fakes.google import moment
from tests.tools.reminders.test_reminders import listed
from tests.world import BERLIN, START
from tools.assist.places import destination_in
from tools.calendar.read import trips
from tools.core.time.zones import Trip, Whereabouts

NEW_YORK = "America/New_York"


async def zone(world):
    return (await world.send("/timezone")).text.partition(",")[0]


def flight(world, title, start, start_zone, end, end_zone, **fields):
    event = world.google.add(title, start, end, zone=start_zone, **fields)
    world.google.put(event | {"end": moment(end, end_zone)})


async def test_trip_entered_ahead_takes_the_chosen_reminders_along_and_brings_them_home(world):
    await world.send("/remind every day 9:00 pills")
    await world.send("/remind every day 18:00 call mum")
    await world.approve("timezone_set", zone=NEW_YORK, from_="2027-01-13T05:00", until="2027-01-14")
    offer = world.last
    await world.tap(await world.tap(offer, "1 pills"), "Done")
    assert await zone(world) == "Europe/Berlin"
    await world.jump(days=2, hours=2)
    await world.restart(down_for=timedelta(hours=2))
    assert await zone(world) == NEW_YORK and len(world.saying("Move to the same")) == 0
    # The pills of the 13th have rung in Berlin, and do not come again.
    assert [each["next_at"][8:] for each in await listed(world)] == ["13T12:00:00-05:00", "14T09:00:00-05:00"]
    await world.send("/remind every day 21:00 floss")
    await world.jump(days=1, hours=19)
    assert await zone(world) == "Europe/Berlin"
    assert [each["next_at"][11:] for each in await listed(world)] == [f"{h}:00:00+01:00" for h in ("09", "18", "21")]


async def test_trip_ahead_is_all_that_its_receipt_names_and_asks_nothing_of_what_ends_before(world):
    await world.tool("reminder_create", text="antibiotic", cron="0 9 * * *", until="2027-01-13")
    card = await world.approve("timezone_set", zone=NEW_YORK, from_="2027-01-21", until="2027-01-24")
    assert card.text.startswith("🧾 Trip entered\nTime zone America/New_York from") and world.last is card


@pytest.mark.parametrize(
    ("times", "start"),
    [
        ({"start": "2027-01-21T10:00", "end": "2027-01-21T13:05", "end_zone": NEW_YORK}, "10:00 Berlin"),
        ({"start": "2027-01-21T19:00", "end": "2027-01-21T20:00"}, "19:00–20:00 New York"),
        ({"start": "2027-01-23T10:00", "end": "2027-01-23T11:00", "end_zone": NEW_YORK}, "10:00–11:00 New York"),
    ],
)
async def test_journey_to_a_trip_leaves_on_the_home_clock(linked, times, start):
    await linked.approve("timezone_set", zone=NEW_YORK, from_="2027-01-21", until="2027-01-24")
    assert start in (await linked.card("calendar_create", title="Away", **times)).text


async def test_second_trip_keeps_the_first_and_can_be_called_off(world):
    await world.approve("timezone_set", zone="Asia/Tokyo", until="2027-01-15")
    await world.approve("timezone_set", zone=NEW_YORK, from_="2027-01-20", until="2027-01-22")
    [made] = (await world.tool("reminder_create", text="bagel", at="2027-01-21T09:00"))["items"]
    assert made["next_at"] == "2027-01-21T23:00:00+09:00"
    receipt = await world.tap(await world.send("/timezone"), "Call off New York, Wed 20 Jan")
    assert "Asia/Tokyo" in receipt.text and NEW_YORK not in receipt.text
    assert NEW_YORK in (await world.tap(receipt, "Undo")).text
    assert not (await world.tool("timezone_set", zone=NEW_YORK, from_="2027-02-02", until="2027-02-01"))["ok"]


async def test_time_that_has_passed_further_east_is_named_or_rings_if_it_insists(world):
    await world.send("/remind every day 9:00 stretch")
    await world.tool("reminder_create", text="pills", cron="0 9 * * *", insist_minutes=10)
    await world.approve("timezone_set", zone="Asia/Tokyo", until="2027-01-15")
    receipt = await world.tap(world.last, "Move to Tokyo")
    assert "stretch: travels with you · Tue 12 Jan 09:00 · Mon 11 Jan 09:00 has passed" in receipt.text
    assert [each.text.split("\n")[0] for each in world.saying("⏰")] == ["⏰ pills"]


async def test_trip_that_the_first_release_stored_still_ends(world):
    until = START.timestamp() + 3600
    world.sql("INSERT INTO marks VALUES ('zone', ?)", f'{{"trip": "Asia/Tokyo", "until": {until}}}')
    world.sql("INSERT INTO jobs (kind, key, due_at) VALUES ('trip.ends', '', ?)", until + 1)
    assert await zone(world) == "Asia/Tokyo"
    await world.restart(down_for=timedelta(hours=2))
    assert world.saying("back on Berlin time")


async def test_landing_offers_the_switch_once_until_the_flight_home(linked):
    flight(linked, "BA 981", "2027-01-11T15:00", "Europe/Berlin", "2027-01-11T16:00", "Europe/London")
    flight(linked, "BA 183", "2027-01-11T18:00", "Europe/London", "2027-01-11T20:00", NEW_YORK)
    flight(linked, "LH 405", "2027-01-13T22:00", NEW_YORK, "2027-01-14T11:00", "Europe/Berlin")
    await linked.jump(hours=10)
    assert not linked.saying("landed")
    await linked.jump(hours=8)
    await linked.restart()
    [offer] = linked.saying("✈️ Your flight has landed. Use New York time until Thursday?")
    await linked.tap(offer, "Switch")
    assert await zone(linked) == NEW_YORK
    await linked.jump(days=2, hours=9)
    await linked.jump(minutes=1)
    assert await zone(linked) == "Europe/Berlin" and not linked.saying("landed") and linked.model.log == []


@pytest.mark.parametrize("why", ["switched off", "a stranger's invitation", "entered ahead"])
async def test_landing_offers_nothing(linked, why):
    fields = {}
    if why == "switched off":
        await linked.send("/settings trip_offers off")
    elif why == "entered ahead":
        await linked.approve("timezone_set", zone=NEW_YORK, from_="2027-01-11T09:00", until="2027-01-14")
    else:
        me = {"email": linked.google.address, "self": True, "responseStatus": "needsAction"}
        fields = {"organizer": {"email": "x@example.org"}, "attendees": [me]}
    flight(linked, "Flight", "2027-01-11T10:00", "Europe/Berlin", "2027-01-11T13:00", NEW_YORK, **fields)
    await linked.jump(hours=12)
    assert not linked.saying("landed")


@pytest.mark.parametrize(
    ("title", "found"),
    [
        ("Flight to New York (LH 400)", NEW_YORK),
        ("✈️ Berlin → São Paulo", "America/Sao_Paulo"),
        ("Flug nach Tokyo, Terminal 1", "Asia/Tokyo"),
        ("Flight from Tokyo", None),
        ("Flight to see Ann", None),
    ],
)
def test_destination_by_title(title, found):
    assert destination_in(title) == (found and ZoneInfo(found))


def test_stays_agree_with_the_zone_at_every_moment():
    chance = random.Random(17)
    zones = [BERLIN, *map(ZoneInfo, (NEW_YORK, "Asia/Tokyo", "Asia/Kolkata"))]
    now = START.astimezone(ZoneInfo("UTC"))
    for _ in range(200):
        where = Whereabouts(BERLIN)
        for _ in range(4):
            start = now + timedelta(hours=chance.randrange(1, 200))
            until = chance.choice([None, *[start + timedelta(hours=chance.randrange(1, 90), seconds=-1)] * 3])
            where = where.with_trip(Trip(zone=chance.choice(zones), start=start, until=until), now)
        stays = trips.stays(where, now)
        lived = where
        for hour in range(300):
            at = now + timedelta(hours=hour)
            lived = lived.as_of(at)
            [stay] = [each for each in stays if each.start <= at < each.end]
            assert stay.zone == where.at(at) == lived.at(at)
