"""Every mailbox behaves alike: Gmail by its API and by IMAP, a server of today, and one with hardly any extension."""

import asyncio
import sys
from contextlib import aclosing
from dataclasses import replace
from datetime import timedelta

import pytest

from tests.contract.mailboxes import (
    ANN,
    BOB,
    NOW,
    OWNER,
    SINCE,
    Mirror,
    ago,
    fails,
    fetched,
    mail,
    message_id,
    outgoing,
    subject,
    subjects,
)
from tests.fakes.clock import FakeClock
from tests.fakes.gmail_pair import gmail_pair
from tests.fakes.other_servers import CYRUS, CyrusAccount
from tools.core.errors import Code
from tools.mail.adapters.imap.mailbox import Imap
from tools.mail.provider import Folder, Query, TidyAction, Tidying


@pytest.fixture(params=["gmail", "gmail_imap", "imap_account", "bare_account", *(["cyrus_account"] if CYRUS else [])])
def server(request):
    return None if request.param == "gmail" else request.getfixturevalue(request.param)


@pytest.fixture
async def pair(server, tmp_path):
    if server:
        yield (adapter := Imap(server.login)), server
        await adapter.close()
    else:
        async with gmail_pair(tmp_path, FakeClock(NOW)) as (adapter, fake):
            yield adapter, fake
            await adapter.close()


@pytest.fixture
def mailbox(pair):
    return pair[0]


@pytest.fixture
def app(pair):
    """The owner's other mail app."""
    return pair[1]


@pytest.fixture
def mirror(mailbox):
    return Mirror(mailbox)


def limit(monkeypatch, name, value):
    """Small limits spare the tests from moving megabytes."""
    for module in list(sys.modules):
        if module.startswith("tools.mail.adapters.") and hasattr(sys.modules[module], name):
            monkeypatch.setattr(sys.modules[module], name, value)


async def only_ref(mailbox, folder=None):
    [ref] = await mailbox.search(Query(folder=folder), 10)
    return ref


async def test_a_linked_mailbox_knows_whose_it_is(mailbox):
    assert await mailbox.address() == OWNER
    assert mailbox.connection_id() and mailbox.connection_id() == mailbox.connection_id()
    assert mailbox.authority == "mx.google.com"


async def test_first_listing_has_recent_kept_mail_newest_first(mailbox, app):
    for hours, folder in enumerate(["sent", "spam", "inbox", "trash", "archive", "drafts"]):
        app.put(mail(folder), folder, at=ago(hours=hours), unread=folder == "inbox")
    app.put(mail("old"), at=ago(days=40))
    changes = await mailbox.changes(None, SINCE, [])
    assert changes.whole
    assert await subjects(mailbox, [place.ref for place in changes.present]) == ["sent", "inbox", "archive"]
    places = [(place.folder, place.unread) for place in changes.present]
    assert places == [(Folder.SENT, False), (Folder.INBOX, True), (Folder.ARCHIVE, False)]


async def test_an_unchanged_mailbox_reports_nothing(mailbox, app, mirror):
    app.put(mail("a"), at=ago(hours=1))
    await mirror.sync()
    changes = await mailbox.changes(mirror.checkpoint, SINCE + timedelta(minutes=1), [])
    assert not (changes.whole or changes.present or changes.changed or changes.gone)


async def test_what_is_done_in_another_app_is_followed(app, mirror):
    a, b, c = (app.put(mail(name), at=ago(hours=1), unread=name != "b") for name in "abc")
    assert await mirror.sync() == {"a": "inbox unread", "b": "inbox", "c": "inbox unread"}
    # Together these leave every count as it was.
    app.mark(a, unread=False)
    app.mark(b, unread=True)
    assert await mirror.sync() == {"a": "inbox", "b": "inbox unread", "c": "inbox unread"}
    app.move(a, "archive")
    app.move(b, "spam")
    app.erase(c)
    app.put(mail("d"), at=NOW)
    app.put(mail("junk"), "spam", at=NOW)
    assert await mirror.sync() == {"a": "archive", "d": "inbox unread"}
    app.move(b, "inbox")
    assert await mirror.sync() == {"a": "archive", "b": "inbox unread", "d": "inbox unread"}


async def test_asking_again_with_the_same_token_loses_nothing(mailbox, app, mirror):
    first = app.put(mail("a"), at=ago(hours=1))
    await mirror.sync()
    app.erase(first)
    app.put(mail("b"), at=NOW)
    await mailbox.changes(mirror.checkpoint, SINCE, [])
    assert await mirror.sync() == {"b": "inbox unread"}


async def test_a_token_that_is_no_use_gives_a_whole_listing(mailbox, app):
    app.put(mail("a"), at=NOW)
    changes = await mailbox.changes("from another time", SINCE, [])
    assert changes.whole and len(changes.present) == 1


async def test_the_mirror_survives_the_provider_forgetting_its_numbering(app, mirror):
    a, b = (app.put(mail(name), at=ago(hours=1)) for name in "ab")
    await mirror.sync()
    app.erase(a)
    app.mark(b, unread=False)
    app.put(mail("c"), at=NOW)
    app.invalidate()
    assert await mirror.sync() == {"b": "inbox", "c": "inbox unread"}


async def test_older_mail_that_a_search_found_is_followed_too(mailbox, app, mirror):
    a, b = (app.put(mail(name, "Lisbon"), at=ago(days=90)) for name in "ab")
    app.put(mail("never found"), at=ago(days=90))
    assert await mirror.sync() == {}
    await mirror.learn(await mailbox.search(Query(["Lisbon"]), 10))
    app.mark(a, unread=False)
    app.erase(b)
    assert await mirror.sync() == {"a": "inbox"}
    mirror.checkpoint = None
    assert await mirror.sync() == {"a": "inbox"}


async def test_mail_that_grows_old_is_not_gone(app, mirror):
    handle = app.put(mail("a"), at=ago(days=29))
    await mirror.sync()
    mirror.since += timedelta(days=5)
    app.put(mail("b"), at=NOW)
    assert await mirror.sync() == {"a": "inbox unread", "b": "inbox unread"}
    app.erase(handle)
    assert await mirror.sync() == {"b": "inbox unread"}


async def test_a_change_that_takes_back_our_own_is_seen(mailbox, app, mirror):
    handle = app.put(mail("a"), at=NOW)
    await mirror.sync()
    tidied = await mailbox.tidy(Tidying(mirror.ref("a"), TidyAction.READ))
    mirror.places[tidied.place.ref] = tidied.place
    app.mark(handle, unread=True)
    assert await mirror.sync() == {"a": "inbox unread"}


async def test_watching_says_that_it_listens_and_then_that_mail_came_or_else_ends(mailbox, app):
    async with asyncio.timeout(20), aclosing(mailbox.watch()) as signals:
        if await anext(signals, "ended") != "ended":
            app.put(mail("a"), at=NOW)
            await anext(signals)


async def test_fetching_gives_the_very_bytes_and_leaves_mail_unread(mailbox, app):
    raw = mail("a", "Grüße aus 東京\r\n.\r\n)")
    handle = app.put(raw, at=ago(minutes=5))
    ref = await only_ref(mailbox)
    found = (await mailbox.fetch([ref], background=True))[ref]
    assert (found.raw, found.received_at, found.oversized) == (raw, ago(minutes=5), False)
    assert (found.place.ref, found.place.folder, found.place.unread) == (ref, Folder.INBOX, True)
    assert app.flags(handle) == {"unread"}


async def test_a_mail_that_is_gone_is_none_and_cannot_be_tidied(mailbox, app):
    app.put(mail("stays"), at=ago(hours=1))
    handle = app.put(mail("goes"), at=NOW)
    refs = await mailbox.search(Query(), 10)
    app.erase(handle)
    gone, stays = await fetched(mailbox, refs)
    assert gone is None and subject(stays.raw) == "stays"
    for action in (TidyAction.READ, TidyAction.TRASH):
        with fails(Code.NOT_FOUND):
            await mailbox.tidy(Tidying(refs[0], action))
        assert await mailbox.find_tidied(Tidying(refs[0], action, message_id=message_id("goes"))) is None


async def test_a_batch_is_bounded_but_never_empty(mailbox, app, monkeypatch):
    limit(monkeypatch, "BATCH_BYTES", 1000)
    for hours, name in enumerate("abc"):
        app.put(mail(name, "word " * 300), at=ago(hours=hours))
    refs = await mailbox.search(Query(), 10)
    assert list(await mailbox.fetch(refs)) == refs[:1]


async def test_an_oversized_mail_comes_as_headers_alone(mailbox, app, monkeypatch):
    limit(monkeypatch, "LARGEST_MAIL", 1000)
    app.put(mail("large", "word " * 300), at=NOW)
    app.put(mail("small"), at=ago(hours=1))
    large, small = await fetched(mailbox, await mailbox.search(Query(), 10))
    assert large.oversized and subject(large.raw) == "large" and b"word" not in large.raw
    assert not small.oversized and small.raw == mail("small")


async def test_search_is_newest_first_across_folders_and_keeps_to_its_terms(mailbox, app):
    app.put(mail("reply", "Lisbon it is", sender=OWNER, to=BOB), "sent", at=ago(days=50))
    app.put(mail("hotel", "Lisbon booking"), "archive", at=ago(days=10))
    app.put(mail("flight", "booking to Lisbon", headers=[f"Cc: {BOB}"]), at=ago(days=20))
    app.put(mail("ancient", "Lisbon", sender=BOB), at=ago(days=400))
    app.put(mail("other", "Grüße aus 東京"), at=NOW)
    for folder in ("spam", "trash", "drafts"):
        app.put(mail(folder, "Lisbon booking"), folder, at=NOW)
    every = await mailbox.search(Query(), 10)
    every += await mailbox.search(Query(folder=Folder.SPAM), 10)
    names = dict(zip(every, await subjects(mailbox, every), strict=True))

    async def search(*words, most=10, **terms):
        return [names[ref] for ref in await mailbox.search(Query(words, **terms), most)]

    assert await search("lisbon") == ["hotel", "flight", "reply", "ancient"]
    assert await search("lisbon", most=2) == ["hotel", "flight"]
    assert await search("Lisbon", "booking") == ["hotel", "flight"]
    assert await search("Grüße", "東京") == ["other"]
    assert await search(sender=BOB) == ["ancient"]
    assert await search(recipient=BOB) == ["flight", "reply"]
    assert await search(after=ago(days=60), before=ago(days=15)) == ["flight", "reply"]
    assert await search("Lisbon", folder=Folder.INBOX) == ["flight", "ancient"]
    assert await search(folder=Folder.ARCHIVE) == ["hotel"]
    assert await search(folder=Folder.SPAM) == ["spam"]


async def test_anyones_text_stays_text_in_a_search(mailbox, app):
    handle = app.put(mail("a", 'She wrote "fine" (twice)'), at=NOW)
    app.put(mail("b"), "spam", at=NOW)
    odd = ['x" OR "a', "nil) OR (ALL", "nil)", "{5}", "nil\\", "in:spam", "-nil", "nil*", "é\r\nnil", "\ud800z", "\r\n"]
    for text in [*odd, "x\r\nA1 STORE 1 +FLAGS (\\Seen)\r\n", "nil\x00"]:
        assert await mailbox.search(Query([text]), 10) == [], text
        assert await mailbox.search(Query(sender=text, recipient=text), 10) == [], text
    assert await subjects(mailbox, await mailbox.search(Query(['"fine"', "(twice)"]), 10)) == ["a"]
    assert app.flags(handle) == {"unread"}


async def test_sent_headers_come_in_pages_newest_first(mailbox, app, monkeypatch):
    limit(monkeypatch, "PAGE", 2)
    limit(monkeypatch, "_BATCH", 2)
    for days in (900, 500, 400, 300, 200, 100):
        app.put(mail(f"{days}", "Private words", sender=OWNER, to=BOB), "sent", at=ago(days=days))
    app.put(mail("received"), at=NOW)
    found, cursor = await mailbox.sent_headers(ago(days=730), None)
    assert len(found) == 2
    while cursor:
        page, cursor = await mailbox.sent_headers(ago(days=730), cursor)
        found += page
    assert [subject(each.raw) for each in found] == ["100", "200", "300", "400", "500"]
    assert all(BOB.encode() in each.raw and b"Private" not in each.raw for each in found)


async def test_a_mail_leaves_once_and_is_filed_once(mailbox, app):
    text = "Grüße\r\n.\r\n..two dots"
    letter = outgoing("m12", text, to=(ANN, BOB))
    assert not await mailbox.find("m12", Folder.SENT, NOW)
    assert await mailbox.send(letter) == []
    await asyncio.gather(mailbox.file_sent(letter), mailbox.file_sent(letter))
    [(recipients, raw)] = app.delivered
    assert recipients == [ANN, BOB] and raw.endswith(f"\r\n\r\n{text}\r\n".encode())
    assert [subject(raw) for raw in app.held("sent")] == ["m12"]
    assert await mailbox.find("m12", Folder.SENT, NOW)
    assert not await mailbox.find("m1", Folder.SENT, NOW)
    assert not await mailbox.find("m12", Folder.DRAFTS, NOW)
    [copy] = await fetched(mailbox, [await only_ref(mailbox, Folder.SENT)])
    assert not copy.place.unread


@pytest.mark.parametrize("accepted", [True, False])
async def test_a_send_whose_answer_is_lost_is_uncertain_and_not_repeated(mailbox, app, accepted):
    app.drop_next_send(after=accepted)
    with fails(Code.UNCERTAIN):
        await mailbox.send(outgoing())
    assert len(app.delivered) == accepted
    assert accepted or not await mailbox.find("m1", Folder.SENT, NOW)


async def test_a_draft_is_saved_and_neither_sent_nor_mirrored(mailbox, app, mirror):
    await mailbox.save_draft(outgoing())
    assert [subject(raw) for raw in app.held("drafts")] == ["m1"]
    assert await mailbox.find("m1", Folder.DRAFTS, NOW)
    assert not await mailbox.find("m1", Folder.SENT, NOW)
    assert app.delivered == [] and await mirror.sync() == {}


async def test_a_draft_keeps_its_bcc_and_only_that_draft_is_removed(mailbox, app):
    blind = replace(outgoing("m2"), recipients=[*outgoing().recipients, "cy@example.net"], blind=["cy@example.net"])
    first, second = [await mailbox.save_draft(each) for each in (outgoing(), blind)]
    assert await mailbox.has_draft(first)
    for _ in range(2):
        await mailbox.remove_draft(first)
    assert not await mailbox.has_draft(first) and await mailbox.has_draft(second)
    [kept] = app.held("drafts")
    assert b"Bcc: cy@example.net\r\n" in kept


@pytest.mark.parametrize(
    ("start", "unread", "action", "folder", "flags"),
    [
        ("inbox", True, TidyAction.ARCHIVE, "archive", {"unread"}),
        ("inbox", True, TidyAction.SPAM, "spam", {"unread"}),
        ("archive", False, TidyAction.TRASH, "trash", set()),
        ("spam", True, TidyAction.INBOX, "inbox", {"unread"}),
        ("inbox", True, TidyAction.READ, "inbox", set()),
        ("inbox", False, TidyAction.UNREAD, "inbox", {"unread"}),
        ("inbox", False, TidyAction.STAR, "inbox", {"starred"}),
    ],
)
async def test_tidying_is_done_can_be_looked_up_and_is_undone(mailbox, app, start, unread, action, folder, flags):
    handle = app.put(mail("a"), start, at=NOW, unread=unread)
    before = start, app.flags(handle)
    tidying = Tidying(await only_ref(mailbox, Folder(start)), action, message_id=message_id("a"))
    assert await mailbox.find_tidied(tidying) is None

    tidied = await mailbox.tidy(tidying)
    assert (app.folder_of(handle), app.flags(handle)) == (folder, flags)
    assert (tidied.place.folder, tidied.place.unread) == (folder, "unread" in flags)
    assert (await fetched(mailbox, [tidied.place.ref]))[0].place == tidied.place
    assert (await mailbox.find_tidied(tidying)).place == tidied.place
    assert (await mailbox.tidy(Tidying(tidied.place.ref, action))).undo is None

    undone = await mailbox.tidy(tidied.undo)
    assert (app.folder_of(handle), app.flags(handle)) == before
    assert undone.place.folder == start
    assert sum(len(app.held(each)) for each in {start, folder}) == 1


@pytest.mark.parametrize("action", [TidyAction.ARCHIVE, TidyAction.TRASH, TidyAction.READ])
async def test_many_are_tidied_together_each_with_its_own_result_and_way_back(mailbox, app, mirror, action):
    names = "abcdefgh"
    handles = [app.put(mail(name), at=NOW) for name in names]
    await mirror.sync()
    tidyings = [Tidying(mirror.ref(name), action, message_id=message_id(name)) for name in names]
    app.erase(handles.pop(2))
    assert await mailbox.find_all_tidied(tidyings) == [None] * 8

    results = list(await mailbox.tidy_all(tidyings))
    assert results.pop(2).code == Code.NOT_FOUND
    now = await fetched(mailbox, [each.place.ref for each in results])
    assert [(each.raw, each.place) for each in now] == [
        (mail(name), result.place) for name, result in zip("abdefgh", results, strict=True)
    ]
    assert [each.place for each in await mailbox.find_all_tidied(tidyings) if each] == [each.place for each in now]
    assert all((app.folder_of(each), app.flags(each)) != ("inbox", {"unread"}) for each in handles)

    await mailbox.tidy_all([each.undo for each in results])
    assert all((app.folder_of(each), app.flags(each)) == ("inbox", {"unread"}) for each in handles)


async def test_a_label_is_made_once_and_can_be_taken_off(mailbox, app, mirror):
    first, _ = (app.put(mail(name), at=NOW) for name in "ab")
    await mirror.sync()
    label = 'Büro & "Reisen"'
    if isinstance(app, CyrusAccount):
        with fails(Code.INVALID, "without punctuation"):
            await mailbox.tidy(Tidying(mirror.ref("a"), TidyAction.LABEL, label))
        label = label.replace('"', "")
    one = await mailbox.tidy(Tidying(mirror.ref("a"), TidyAction.LABEL, label))
    two = await mailbox.tidy(Tidying(mirror.ref("b"), TidyAction.LABEL, label.lower()))
    assert sorted(app.labelled(label)) == [mail("a"), mail("b")]
    place = "archive unread" if mailbox.labels_are_folders else "inbox unread"
    assert await mirror.sync() == {"a": place, "b": place}
    await mailbox.tidy(one.undo)
    await mailbox.tidy(Tidying(two.place.ref, TidyAction.UNLABEL, label))
    assert app.labelled(label) == [] and app.folder_of(first) == "inbox"
    assert await mirror.sync() == {"a": "inbox unread", "b": place}


async def test_a_special_folder_is_no_label(mailbox, app):
    handle = app.put(mail("a"), at=NOW)
    ref = await only_ref(mailbox)
    for label in ("Trash", "trash", "Spam", "Sent", "Drafts", "inbox", " ", None):
        with fails(Code.INVALID):
            await mailbox.tidy(Tidying(ref, TidyAction.LABEL, label))
    assert app.folder_of(handle) == "inbox"
