"""/timezone with a town's name, or with a shared location."""

import gzip

import pytest

from tests.fakes.anthropic import say
from tests.tools.assist.test_trips import zone
from tools.assist import towns
from tools.assist.places import find_zone
from tools.core.errors import Failure
from tools.core.time.zones import zone_names

LISBON = {"latitude": 38.72, "longitude": -9.14}


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("Potsdam", "Europe/Berlin"),
        ("потсдам", "Europe/Berlin"),
        ("Tübingen", "Europe/Berlin"),
        ("Москва", "Europe/Moscow"),
        ("Пермь", "Asia/Yekaterinburg"),
        ("Nueva York", "America/New_York"),
        ("Mailand", "Europe/Rome"),
        ("Córdoba, Spain", "Europe/Madrid"),
    ],
)
def test_town_is_known(typed, meant):
    assert find_zone(typed).key == meant


def test_every_town_has_a_known_zone():
    with gzip.open(towns.FILE, "rt", encoding="utf-8") as file:
        credit, *rows = file
    assert "GeoNames" in credit and {row.split("\t")[3] for row in rows} <= set(zone_names().values())


async def test_namesakes_are_offered_and_none_is_guessed(local):
    with pytest.raises(Failure, match="Europe/Madrid"):
        find_zone("Valencia")
    question = await local.send("/timezone Valencia")
    assert await zone(local) == "Europe/Berlin"
    await local.tap(question, "Valencia, VE · America/Caracas")
    assert await zone(local) == "America/Caracas"


async def test_location_after_the_command_brings_its_zone_with_no_model(local):
    await local.send("/timezone Nowhereton")
    card = await local.send(None, location=LISBON)
    assert list(card.buttons) == ["Use Europe/Lisbon"] and await zone(local) == "Europe/Berlin"
    await local.tap(card, "Use Europe/Lisbon")
    assert await zone(local) == "Europe/Lisbon" and not local.model.requests


@pytest.mark.parametrize("town", ["Potsdam", "Tokyo", "Valencia"])
async def test_location_counts_after_a_named_town_too(local, town):
    await local.send(f"/timezone {town}")
    await local.jump(minutes=10)
    assert "Use Europe/Lisbon" in (await local.send(None, location=LISBON)).buttons


async def test_location_near_a_border_offers_both_zones(local):
    await local.send("/timezone")
    card = await local.send(None, location={"latitude": 42.047, "longitude": -8.645})
    assert set(card.buttons) == {"Use Europe/Madrid", "Use Europe/Lisbon"}


async def test_later_location_goes_to_the_model_unless_it_is_a_reply(local):
    asked = await local.send("/timezone")
    await local.jump(minutes=20)
    card = await local.send(None, location=LISBON, reply_to_message={"message_id": asked.id})
    assert "Use Europe/Lisbon" in card.buttons
    await local.send("/timezone")
    await local.jump(minutes=20)
    local.model.will(say("A fine place."))
    await local.send(None, location=LISBON)
    assert "latitude 38.72" in local.model.heard
