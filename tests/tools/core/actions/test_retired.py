"""Cards and buttons that were stored by a version with a tool which this one lacks."""

import pytest

EVENT = {"start": "2027-01-12T10:00", "end": "2027-01-12T11:00"}
NOTICE = "that this version can no longer carry out"


def retire(world, tool):
    world.sql("UPDATE steps SET tool = 'gone' WHERE tool = ?", tool)


@pytest.fixture
async def cards(local):
    first = await local.card("calendar_create", title="One", **EVENT)
    second = await local.card("calendar_create", title="Two", **EVENT)
    await local.card("note_write", path="/kept.md", text="Kept")
    return first, second


async def test_such_cards_are_closed_at_the_start_with_one_notice(local, cards):
    retire(local, "calendar_create")
    await local.restart()
    await local.restart()
    [notice] = local.saying(NOTICE)
    assert "2 cards" in notice.text and [card.buttons for card in cards] == [{}, {}]
    assert "kept.md" in (await local.send("/pending")).text


async def test_pending_still_lists_the_other_cards(local, cards):
    retire(local, "calendar_create")
    await local.send("/pending")
    assert "kept.md" in local.last.text and len(local.saying(NOTICE)) == 1


async def test_tap_on_such_a_card_does_nothing_but_close_it(local, cards):
    retire(local, "calendar_create")
    await local.tap(cards[0], "Add")
    assert len(local.saying(NOTICE)) == 1 and await local.events() == []


async def test_button_of_an_action_that_is_gone_says_so(local):
    await local.send("/todo paint")
    receipt = local.last
    local.sql("UPDATE buttons SET action = 'gone'")
    await local.tap(receipt, "Undo")
    assert "no longer" in local.telegram.toasts[-1]
    assert "paint" in (await local.send("/todo")).text
