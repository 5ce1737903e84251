"""The buttons that lead from the inbox to tidying."""

import pytest

from tests.letters import letter, newsletter


@pytest.mark.parametrize(("label", "folder"), [("Spam", "spam"), ("Trash", "trash")])
async def test_act_under_more_is_the_tap_and_can_be_undone(either, label, folder):
    handle = either.arrives(letter("Prize"), hours=1)
    world = await either.start()
    receipt = await world.tap_under_more(await world.open_mail(), label)
    assert world.mailbox.folder_of(handle) == folder
    await world.tap(receipt, "Undo")
    assert world.mailbox.folder_of(handle) == "inbox"


async def test_unsubscribe_under_more_brings_a_card(gmail):
    gmail.arrives(letter("Sale", list_unsubscribe="<mailto:leave@example.org>"), hours=1)
    world = await gmail.start()
    await world.send("/mail_access send")
    await world.tap_under_more(await world.open_mail("sale"), "Unsubscribe")
    assert "leave@example" in world.last.text and "Cancel" in world.last.buttons
    assert world.model.requests == []


async def test_archive_all_takes_the_bulk_mail_that_is_in_view(gmail):
    gmail.model.judge = lambda text: {"kind": "bulk" if "Offer" in text else "fyi"}
    offers = [gmail.arrives(newsletter("Shop", f"Offer {n}"), minutes=n + 1) for n in range(5)]
    snoozed = gmail.arrives(newsletter("Club", "Offer to keep"), hours=1)
    personal = gmail.arrives(letter("Plan"), hours=1)
    world = await gmail.start()
    await world.tap(await world.open_mail("keep"), "Snooze")
    await world.tap(await world.send("/inbox"), "📰 Bulk")
    await world.tap(world.last, "Archive all…")
    assert {world.gmail.folder_of(each) for each in offers} == {"inbox"}
    await world.tap(world.last, "Archive (5)")
    assert {world.gmail.folder_of(each) for each in offers} == {"archive"}
    assert world.gmail.folder_of(snoozed) == world.gmail.folder_of(personal) == "inbox"
    assert world.model.requests == []
