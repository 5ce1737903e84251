"""Tidying by a search: one card that counts, one tap, one Undo."""

import asyncio
import json
from dataclasses import replace

import pytest

from tests.fakes.anthropic import call, say, together
from tests.letters import CODE, LOGIN, letter, newsletter, own
from tests.world import until
from tools.core.caller import Caller, Origin
from tools.mail import store
from tools.mail.provider import TidyAction

BULK = {"folder": "inbox", "kind": "bulk"}
SHOPS = ("Acme", "Books", "Cinema", "Daily", "Errands", "Flights", "Garden", "Hotels")


def fill(world, number, shops=SHOPS, **ago):
    ago = ago or {"hours": 1}
    return [world.arrives(newsletter(shops[n % len(shops)], f"Issue {n}"), **ago) for n in range(number)]


def folders(world, handles):
    return {world.mailbox.folder_of(each) for each in handles}


async def test_64_newsletters_take_one_call_one_tap_and_one_screen(either):
    either.gmail.quota = None
    fill(either, 64, days=10)
    either.arrives(letter("Lunch"), hours=1)
    await either.start()
    await either.jump(minutes=2)
    before = len(either.chat)
    either.model.will(call("mail_organize", search=BULK, action="archive", last=True))
    card = await either.send("archive the newsletters")
    assert card.text.startswith("Archive 64 mails from 8 senders\n8 × ")
    assert len(card.text.splitlines()) <= 12 and len(card.text) < 500
    assert list(card.buttons) == ["Archive (64)", "Always", "Show all", "Cancel"]
    assert len(either.mailbox.held("inbox")) == 65

    await either.tap(card, "Archive (64)")
    assert card.text == "🧾 Archived 64 mails from 8 senders" and either.chat[before:] == [card]
    assert len(either.model.requests) == 1 and len(either.mailbox.held("inbox")) == 1
    await either.tap(card, "Undo")
    assert card.text == "🧾 Restored 64 mails from 8 senders" and len(either.mailbox.held("inbox")) == 65
    assert (await either.card("mail_organize", search=BULK, action="archive")).text.startswith("Archive 64 ")


async def test_the_most_go_in_batches_and_the_rest_is_said(gmail, monkeypatch):
    monkeypatch.setattr("tools.mail.tidy.selection.MOST", 24)
    monkeypatch.setattr("tools.core.actions.execution.LARGEST_BATCH", 8)
    monkeypatch.setattr("tools.core.actions.execution.MOST_REPORTED", 8)
    oldest = fill(gmail, 3, days=11)
    newest = fill(gmail, 24, days=10)
    await gmail.start()
    card = await gmail.card("mail_organize", search=BULK, action="archive")
    assert "These are the newest 24. 3 more fit" in card.text
    gmail.gmail.log.clear()
    await gmail.tap(card, "Archive (24)")
    assert (folders(gmail, oldest), folders(gmail, newest)) == ({"inbox"}, {"archive"})
    assert (gmail.gmail.count("batchModify"), gmail.gmail.count("/modify")) == (3, 0)
    gmail.model.will(say("Yes."))
    await gmail.send("done?")
    assert '[{"tool": "mail_organize", "status": "done", "count": "24"}]' in gmail.model.heard


@pytest.mark.parametrize("has_left", [False, True])
async def test_killed_in_a_batch_it_shows_progress_goes_on_and_can_be_undone(gmail, monkeypatch, has_left):
    monkeypatch.setattr("tools.core.actions.execution.LARGEST_BATCH", 8)
    handles = fill(gmail, 24, days=10)
    await gmail.start()
    card = await gmail.card("mail_organize", search=BULK, action="archive")
    first = gmail.gmail.fail("batchModify", hold=asyncio.Event())
    gmail.telegram.tap(card, card.buttons["Archive (24)"])
    await first.reached.wait()
    second = gmail.gmail.fail("batchModify", hold=asyncio.Event(), after=has_left)
    first.hold.set()
    await second.reached.wait()
    await until(lambda: "8 of 24 done" in card.text)
    assert card.buttons == {}
    await gmail.restart()
    assert card.text == "🧾 Archived 24 mails from 8 senders" and folders(gmail, handles) == {"archive"}
    await gmail.tap(card, "Undo")
    assert folders(gmail, handles) == {"inbox"}


async def test_outage_in_the_middle_is_waited_out(gmail):
    handles = fill(gmail, 8, days=10)
    await gmail.start()
    card = await gmail.card("mail_organize", search=BULK, action="archive")
    gmail.gmail.fail("batchModify", 429)
    await gmail.tap(card, "Archive (8)")
    assert "slow down" in card.text and "Cancel" in card.buttons
    await gmail.live(seconds=5)
    assert card.text.startswith("🧾 Archived 8") and folders(gmail, handles) == {"archive"}


@pytest.mark.parametrize("action", ["read", "trash", "spam", "label"])
async def test_each_action_counts_its_outcomes_and_undo_takes_back_what_changed(either, action):
    handles = fill(either, 8, days=10)
    await either.start()
    card = await either.card("mail_organize", search={"kind": "bulk"}, action=action, label="News")
    either.mailbox.erase(handles.pop())
    either.mailbox.mark(handles[0], unread=False)
    await either.tap(card, next(iter(card.buttons)))
    assert ("6 mails" if action == "read" else "7 mails") in card.text and card.text.count("Not done") == 1
    if action == "read":
        assert "Marked read already: 1 mail" in card.text
        assert [either.mailbox.flags(each) for each in handles] == [set()] * 7
    elif action == "label":
        assert len(either.mailbox.labelled("News")) == 7
    else:
        assert folders(either, handles) == {action}
    await either.tap(card, "Undo")
    assert folders(either, handles) == {"inbox"} and either.mailbox.labelled("News") == []
    assert [either.mailbox.flags(each) for each in handles] == [set()] + [{"unread"}] * 6


async def test_exceptions_are_named_and_can_be_spared(gmail):
    gmail.model.judge = lambda text: {"kind": "needs_reply"} if "Thursday" in text else {}
    news = fill(gmail, 6)
    people = [gmail.arrives(letter("Lunch", "Thursday?")), gmail.arrives(letter("Photos", sender="Bo <bo@b.example>"))]
    await gmail.start()
    card = await gmail.card("mail_organize", search={"folder": "inbox"}, action="archive")
    rows = card.text.splitlines()
    assert rows[-2].startswith("↩️ Unanswered: Ann Lee") and rows[-1].startswith("👤 From a person: Bo")
    await gmail.tap(card, "Show all")
    assert [f"Issue {n}" in gmail.last.text for n in range(6)] == [True] * 6
    await gmail.tap(card, "Without those 2")
    await gmail.tap(gmail.last, "Archive (6)")
    assert (folders(gmail, news), folders(gmail, people)) == ({"archive"}, {"inbox"})


async def test_two_actions_on_the_same_mail_share_a_card(either):
    handles = fill(either, 7, days=10)
    await either.start()
    either.model.will(
        together(*(call("mail_organize", search=BULK, action=each, last=True) for each in ("archive", "read")))
    )
    card = await either.send("put the newsletters away")
    assert card.text.startswith("Archive 7 mails from 7 senders\nMark 7 mails from 7 senders read\n1 × ")
    await either.tap(card, "Do all (14)")
    assert folders(either, handles) == {"archive"} and either.mailbox.flags(handles[0]) == set()


async def test_search_takes_no_sealed_mail_and_says_so(gmail):
    [plain] = fill(gmail, 1, ["Acme"])
    sealed = gmail.arrives(letter("Sign in", LOGIN, sender="Acme <news@acme.example>"))
    await gmail.start()
    card = await gmail.card("mail_organize", search={"from": "news@acme.example"}, action="trash")
    assert "1 sealed or unreadable mail is left out" in card.text
    await gmail.tap(card, "Move to Trash")
    assert (gmail.gmail.folder_of(plain), gmail.gmail.folder_of(sealed)) == ("trash", "inbox")


async def test_mail_that_was_sealed_or_trashed_since_the_card_is_left_alone(gmail):
    handles = fill(gmail, 3, days=10)
    await gmail.start()
    card = await gmail.card("mail_organize", search=BULK, action="archive")
    gmail.gmail.move(handles[1], "trash")
    await gmail.jump(minutes=2)
    gmail.sql("UPDATE mail SET verdict = 'sealed' WHERE key = (SELECT key FROM mail_texts WHERE head LIKE '%Issue 0%')")
    await gmail.tap(card, "Archive (3)")
    assert [gmail.gmail.folder_of(each) for each in handles] == ["inbox", "trash", "archive"]


async def test_words_are_no_oracle_on_hidden_mail(gmail):
    gmail.arrives(letter("Sign in", LOGIN, sender="Acme <login@acme.example>"))
    gmail.arrives(letter("Unchecked", "Walnut."), days=10)
    gmail.arrives(letter("Guesses", "verification walnut hazelnut"))
    await gmail.start()
    gmail.model.error(400, "invalid_request_error", times=100)

    async def answer(words):
        return await gmail.tool("mail_organize", search={"query": words}, action="trash") | {"request_id": ""}

    assert await answer(CODE) == await answer("111111") == await answer("unchecked")
    assert await answer("verification") == await answer("walnut") == await answer("hazelnut")
    assert gmail.last.text.count("Move to Trash") == 1 and "Sealed or unchecked mail is left out" in gmail.last.text


async def test_model_learns_nothing_of_unchecked_mail_that_a_search_took_in(gmail):
    gmail.arrives(newsletter("Acme", "Walnut"), days=10)
    await gmail.start()
    card = await gmail.card("mail_organize", search=BULK, action="archive")
    assert "Walnut" in card.text
    told = [await gmail.tool("pending"), await gmail.tool("open_items")]
    for message in (card, await gmail.tap(card, "Archive")):
        gmail.model.will(say("Yes."))
        await gmail.send("this one?", reply_to=message)
    [(mail_id,)] = gmail.sql("SELECT id FROM mail")
    assert [each for each in ("Walnut", "Acme", mail_id) if each in json.dumps(told) + gmail.model.everything] == []


async def test_door_needs_to_read_mail_for_a_search_and_gets_no_unchecked_mail(gmail):
    fill(gmail, 2, days=10)
    await gmail.start()
    gmail.model.error(400, "invalid_request_error", times=100)
    door = Caller(Origin.DOOR, "door:laptop#1", gmail.clock.now(), scopes=frozenset({"mail:write"}))
    assert (await gmail.tool("mail_organize", door, search=BULK, action="archive"))["code"] == "denied"
    door = replace(door, scopes=frozenset({"mail:write", "mail:read"}))
    assert (await gmail.tool("mail_organize", door, search=BULK, action="archive"))["code"] == "not_found"


async def test_older_mail_is_fetched_for_a_sender_and_else_said_to_be_left_out(gmail):
    handles = [*fill(gmail, 2, ["Acme"]), *fill(gmail, 2, ["Acme"], days=90)]
    await gmail.start()
    assert "older than 30 days is left out" in (await gmail.card("mail_organize", search=BULK, action="archive")).text
    card = await gmail.card("mail_organize", search={"from": "acme"}, action="archive")
    assert "left out" not in card.text
    await gmail.tap(card, "Archive (4)")
    assert folders(gmail, handles) == {"archive"}


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        ({}, "either ids or search"),
        ({"ids": ["m_1"], "search": BULK}, "either ids or search"),
        ({"search": {}}, "at least one filter"),
        ({"search": {"sender": "acme"}}, "search.sender"),
        ({"search": {"folder": "spam"}}, "folder must be"),
        ({"search": BULK | {"cursor": "x"}}, "no cursor"),
    ],
)
async def test_unclear_search_is_refused_with_its_cause(gmail, arguments, hint):
    await gmail.start()
    result = await gmail.tool("mail_organize", action="archive", **arguments)
    assert result["code"] == "invalid" and hint in result["message"]


async def test_spam_has_undo_and_is_not_for_own_mail(either):
    handle = either.arrives(letter("Offer"))
    either.arrives(own("Mine"), "sent")
    await either.start()
    assert (await either.tool("mail_organize", ids=[await either.mail_id("Mine")], action="spam"))["code"] == "invalid"
    card = await either.approve("mail_organize", ids=[await either.mail_id("Offer")], action="spam")
    assert either.mailbox.folder_of(handle) == "spam" and await either.subjects(query="Offer") == []
    await either.tap(card, "Undo")
    assert card.text.startswith("🧾 Restored from spam") and await either.subjects(folder="inbox") == ["Offer"]


async def test_owners_own_button_takes_hidden_mail_and_does_not_name_it(gmail):
    handles = [gmail.arrives(letter("Walnut", LOGIN)), gmail.arrives(letter("Hazelnut"), days=10)]
    await gmail.start()
    organize = gmail.app.dispatcher._toolbox.get("mail_organize")
    plan = await organize.plan_for_owner(
        await store.select(gmail.app.db.read, store.Audience.OWNER, "true"), TidyAction.ARCHIVE
    )
    async with gmail.app.db.write() as tx:
        await gmail.app.dispatcher._approvals.run_at_once(tx, plan, "archive")
    await gmail.settle()
    assert gmail.last.text.count("Archived") == 2 and "nut" not in gmail.last.text and "Ann" not in gmail.last.text
    assert folders(gmail, handles) == {"archive"}
