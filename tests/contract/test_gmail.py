"""What is particular to Gmail. `test_mail_contract.py` has what every mailbox does."""

import asyncio
from datetime import UTC, datetime, timedelta

import pytest

from tests.fakes.clock import FakeClock
from tests.fakes.gmail import lock_out_body
from tests.fakes.gmail_pair import gmail_pair
from tests.fakes.google import ME, error_body
from tools.core.errors import Code, Failure
from tools.mail.provider import LARGEST_MAIL, Folder, Identity, Outgoing, Place, Query, TidyAction, Tidying

NOW = datetime(2027, 1, 11, 8, tzinfo=UTC)
SINCE = NOW - timedelta(days=30)
LONG_AGO = NOW - timedelta(days=400)


@pytest.fixture
def clock():
    return FakeClock(NOW)


@pytest.fixture
async def pair(tmp_path, clock):
    async with gmail_pair(tmp_path, clock) as pair:
        yield pair


@pytest.fixture
def gmail(pair):
    return pair[0]


@pytest.fixture
def fake(pair):
    return pair[1]


def mail(subject="Hello", text="Hi.", sender="ann@example.org", to=ME, more=""):
    return f"From: {sender}\r\nTo: {to}\r\nSubject: {subject}\r\n{more}\r\n{text}\r\n".encode()


def bulky(size):
    return ("x" * 76 + "\r\n") * (size // 78)


def fill(fake, count, folder="inbox"):
    """Newest first."""
    return [fake.put(mail(f"No {each}"), folder, at=NOW - timedelta(minutes=each)) for each in range(count)]


def outgoing(text="Yes.", to="ann@example.org", more="", **fields):
    raw = mail("Re: Hello", text, ME, to, f"X-Secretary-Id: m1\r\nMessage-ID: <ours@example.com>\r\n{more}")
    return Outgoing(**{"raw": raw, "sender": ME, "recipients": [to], "marker": "m1"} | fields)


def refs(places):
    return [place.ref for place in places]


async def failure(call):
    with pytest.raises(Failure) as raised:
        await call
    return raised.value


async def synced(gmail):
    return (await gmail.changes(None, SINCE, ())).checkpoint


async def test_whole_listing_reads_every_page_and_asks_after_no_single_mail(gmail, fake):
    fake.page_size, fake.starts_with_an_empty_page = 2, True
    inbox = fill(fake, 5)
    fake.relabel(inbox[4], {"STARRED"}, {"UNREAD"})
    fake.relabel(inbox[3], {"SENT"}, {"INBOX"})
    fake.move(inbox[2], "archive")
    for folder in ("drafts", "chats", "spam", "trash"):
        fake.put(mail(), folder, at=NOW)
    fake.put(mail(), at=LONG_AGO)
    changes = await gmail.changes(None, SINCE, ())
    assert changes.whole and changes.present[2:] == [
        Place(inbox[2], Folder.ARCHIVE, unread=True),
        Place(inbox[3], Folder.SENT, unread=True),
        Place(inbox[4], Folder.INBOX, starred=True),
    ]
    assert refs(changes.present) == inbox and fake.count("/messages/") == 0


async def test_mail_that_arrives_during_the_listing_is_in_the_next_changes(gmail, fake):
    listed = fake.fail("/messages", after=True, hold=asyncio.Event())
    listing = asyncio.create_task(synced(gmail))
    await listed.reached.wait()
    late = fake.put(mail(), at=NOW)
    listed.hold.set()
    assert refs((await gmail.changes(await listing, SINCE, ())).present) == [late]


async def test_mail_that_search_does_not_know_yet_is_listed_and_found(gmail, fake):
    fake.put(mail(), at=LONG_AGO)
    await gmail.send(outgoing())
    fake.put(mail(), at=NOW)
    fake.unindexed = {ref for ref, each in fake.mails.items() if each.at == NOW.timestamp()}
    assert [place.folder for place in (await gmail.changes(None, SINCE, ())).present] == [Folder.INBOX, Folder.SENT]
    assert await gmail.find("m1", Folder.SENT, NOW)


async def test_history_is_read_to_its_last_page(gmail, fake):
    token = await synced(gmail)
    fake.page_size, fake.starts_with_an_empty_page = 2, True
    inbox = fill(fake, 5)
    changes = await gmail.changes(token, SINCE, ())
    assert refs(changes.present) == inbox and not changes.whole
    assert not (await gmail.changes(changes.checkpoint, SINCE, ())).present


async def test_expired_history_gives_a_listing_that_keeps_known_older_mail(gmail, fake):
    known, unknown, trashed = (fake.put(mail(), at=LONG_AGO) for _ in range(3))
    token = await synced(gmail)
    [new] = fill(fake, 1)
    fake.move(trashed, "trash")
    fake.invalidate()
    changes = await gmail.changes(token, SINCE, [known, trashed])
    assert changes.whole and unknown not in refs(changes.present)
    assert changes.present == [Place(ref, Folder.INBOX, unread=True) for ref in (new, known)]


@pytest.mark.parametrize("others", [1, 400])
async def test_old_mail_is_news_only_when_it_leaves_spam_however_much_else_changed(gmail, fake, others):
    read, trashed = (fake.put(mail(), at=LONG_AGO) for _ in range(2))
    rescued, rest = fake.put(mail(), "spam", at=LONG_AGO), fill(fake, others)
    token = await synced(gmail)
    for ref in (read, *rest):
        fake.mark(ref, unread=False)
    fake.move(rescued, "inbox")
    fake.move(trashed, "trash")
    changes = await gmail.changes(token, SINCE, ())
    assert changes.present == [*(Place(ref, Folder.INBOX) for ref in rest), Place(rescued, Folder.INBOX, unread=True)]
    assert changes.changed == [Place(read, Folder.INBOX)]
    assert changes.gone == [trashed] and not changes.whole


async def test_background_work_leaves_a_third_of_the_quota_to_the_owner(gmail, fake, clock):
    waiting = fill(fake, 120)

    async def drain(background):
        while True:
            del waiting[: len(await gmail.fetch(waiting, background=background))]

    stopped = await failure(drain(background=True))
    assert (stopped.code, stopped.retry_after) == (Code.RATE_LIMITED, 60)
    assert 3900 < sum(units for _, units in fake.spent) <= 4000
    assert (await failure(gmail.sent_headers(SINCE, None))).code == Code.RATE_LIMITED

    clock.set(NOW + timedelta(seconds=45))
    stopped = await failure(drain(background=False))
    assert (stopped.code, stopped.retry_after) == (Code.RATE_LIMITED, 15)
    assert 5900 < sum(units for _, units in fake.spent) <= 6000 and len(fake.log) == len(fake.spent)
    assert (await failure(gmail.send(outgoing()))).code == Code.RATE_LIMITED and not fake.delivered

    clock.set(NOW + timedelta(seconds=60))
    assert len(await gmail.fetch(waiting, background=True)) == 20


@pytest.mark.parametrize(
    ("status", "reason", "code"),
    [
        (403, "userRateLimitExceeded", Code.RATE_LIMITED),
        (429, "", Code.RATE_LIMITED),
        (403, "dailyLimitExceeded", Code.BLOCKED),
        (403, "domainPolicy", Code.DENIED),
        (403, "insufficientPermissions", Code.NOT_CONNECTED),
        (400, "failedPrecondition", Code.UNAVAILABLE),
        (503, "backendError", Code.UNAVAILABLE),
        (200, "nonsense", Code.UNAVAILABLE),
    ],
)
async def test_googles_errors_become_ours_and_are_not_tried_again(gmail, fake, status, reason, code):
    fake.fail("/messages/", status, error_body(status, reason))
    assert (await failure(gmail.fetch(fill(fake, 1)))).code == code
    assert len(fake.log) == 1


async def test_a_mail_that_always_fails_lets_those_before_it_through(gmail, fake):
    token, inbox = await synced(gmail), fill(fake, 4)
    fake.fail(inbox[2], 500, times=99)
    assert refs((await gmail.changes(token, SINCE, ())).present) == inbox
    assert list(await gmail.fetch(inbox)) == inbox[:2]
    assert (await failure(gmail.fetch(inbox[2:]))).code == Code.UNAVAILABLE


async def test_large_mail_is_not_downloaded_side_by_side(gmail, fake):
    large = [fake.put(mail(text=bulky(5_000_000)), at=NOW) for _ in range(4)]
    assert list(await gmail.fetch(large)) == large[:2]
    assert fake.count("/messages/") == 2


@pytest.mark.parametrize("size", [LARGEST_MAIL + 1000, 39_000_000], ids=["downloaded", "over the client's cap"])
async def test_oversized_mail_comes_as_headers_in_which_no_line_can_be_forged(gmail, fake, size):
    ref = fake.put(mail("=?utf-8?q?Gr=C3=BC=C3=9Fe=0D=0AFrom:_boss@example.org?=", bulky(size)), at=NOW)
    fetched = (await gmail.fetch([ref]))[ref]
    assert fetched.oversized and fetched.received_at == NOW
    assert fetched.raw == mail("Grüße From: boss@example.org", "").removesuffix(b"\r\n")


@pytest.mark.parametrize(
    "words",
    [
        ["-zebra"],
        ["in:inbox"],
        ["from:ann"],
        ["zebra", "OR", "plain"],
        ["{zebra", "plain}"],
        ['zebra" OR "plain'],
        ["zebra” OR “plain"],
        ["zebra\\", "(", "\n"],
    ],
)
async def test_words_that_look_like_operators_are_searched_as_text(gmail, fake, words):
    fake.put(mail(text="plain"), at=NOW)
    literal = fake.put(mail(text=" ".join(words), sender="bob@example.org"), at=NOW)
    assert await gmail.search(Query(words), 10) == [literal]


@pytest.mark.parametrize(
    "query", [Query(['"']), Query(sender="()"), Query(sender='x" OR from:"ann'), Query(recipient="x OR in:inbox")]
)
async def test_a_search_is_never_widened_by_what_it_holds(gmail, fake, query):
    fill(fake, 1)
    assert await gmail.search(query, 10) == []


async def test_sent_headers_start_over_when_gmail_refuses_the_cursor(gmail, fake):
    sent = fill(fake, 25, "sent")
    first, cursor = await gmail.sent_headers(SINCE, None)
    second, end = await gmail.sent_headers(SINCE, cursor)
    assert [each.place.ref for each in first + second] == sent and end is None
    assert await gmail.sent_headers(SINCE, cursor + "stale") == (first, cursor)


async def test_gmail_cannot_push(gmail):
    assert [each async for each in gmail.watch()] == []


@pytest.mark.parametrize(("size", "uploads"), [(1000, 0), (2_900_000, 0), (35_000_000, 1)])
async def test_a_reply_of_any_size_leaves_whole_and_joins_its_thread(gmail, fake, size, uploads):
    parent = fake.put(mail(more="Message-ID: <a@example.org>\r\n"), at=NOW)
    threading = "In-Reply-To: <a@example.org>\r\nReferences: <a@example.org>\r\n"
    await gmail.address()
    fake.access_tokens.clear()
    await gmail.send(outgoing(bulky(size), more=threading, thread=parent))
    [(_, raw)] = fake.delivered
    assert raw.partition(b"\r\n\r\n")[2] == f"{bulky(size)}\r\n".encode() and b"<ours@example.com>" not in raw
    assert [each.thread for each in fake.mails.values()] == [parent, parent]
    # The first try was refused for its expired token.
    assert fake.count("/upload/") == 2 * uploads


async def test_a_large_draft_is_uploaded_and_a_mail_over_the_limit_is_refused(gmail, fake):
    await gmail.save_draft(outgoing(bulky(6_000_000)))
    assert len(fake.held("drafts")) == 1
    assert (await failure(gmail.send(outgoing(bulky(37_000_000))))).code == Code.INVALID
    assert fake.count("/send") == 0


async def test_a_reply_to_a_deleted_thread_still_leaves_once(gmail, fake):
    fake.erase(parent := fake.put(mail(), at=NOW))
    await gmail.send(outgoing(thread=parent))
    assert len(fake.delivered) == 1


async def test_a_server_error_after_sending_is_uncertain_and_is_not_sent_again(gmail, fake):
    fake.fail("/send", 503, after=True)
    assert (await failure(gmail.send(outgoing(thread=fake.put(mail(), at=NOW))))).code == Code.UNCERTAIN
    assert len(fake.delivered) == 1


async def test_mail_goes_to_its_recipients_whatever_its_headers_say(gmail, fake):
    refused = await failure(gmail.send(outgoing(more="Cc: eve@example.org\r\n")))
    assert refused.code == Code.INVALID and not fake.delivered
    await gmail.send(outgoing(recipients=["ann@example.org", "bob@example.org"]))
    [(recipients, raw)] = fake.delivered
    assert recipients == ["ann@example.org", "bob@example.org"] and b"bob@" not in raw


async def test_a_lost_send_is_found_under_much_later_mail_though_our_clock_is_fast(gmail, fake):
    await gmail.send(outgoing())
    for each in range(200):
        fake.put(mail(sender=ME), "sent", at=NOW + timedelta(hours=1 + each))
    assert await gmail.find("m1", Folder.SENT, NOW + timedelta(minutes=10))
    fake.log.clear()
    assert not await gmail.find("m2", Folder.SENT, NOW)
    assert fake.count("/messages/") == 100


async def test_labels_match_whatever_their_case_and_removing_makes_none(gmail, fake):
    first, second = fill(fake, 2)
    await gmail.tidy(Tidying(first, TidyAction.LABEL, "Reisen/Köln"))
    await gmail.tidy(Tidying(second, TidyAction.LABEL, "REISEN/KÖLN"))
    assert (await gmail.tidy(Tidying(first, TidyAction.UNLABEL, "Other"))).undo is None
    assert len(fake.labelled("Reisen/Köln")) == 2 and fake.count("POST /gmail/v1/users/me/labels") == 1


@pytest.mark.parametrize("name", ["trash", "Category_Social", "All Mail", "[Gmail]/Bin", " "])
async def test_gmails_own_labels_are_refused(gmail, fake, name):
    assert (await failure(gmail.tidy(Tidying(*fill(fake, 1), TidyAction.LABEL, name)))).code == Code.INVALID
    assert fake.count("POST") == 0


@pytest.mark.parametrize("step", ["GET /gmail/v1/users/me/messages", "POST /gmail/v1/users/me/labels"])
async def test_a_lost_answer_before_the_mail_is_touched_can_be_tried_again(gmail, fake, step):
    tidying = Tidying(*fill(fake, 1), TidyAction.LABEL, "Trips")
    fake.fail(step, after=True)
    assert (await failure(gmail.tidy(tidying))).retryable
    await gmail.tidy(tidying)
    assert len(fake.labelled("Trips")) == 1


@pytest.mark.parametrize("folder", ["inbox", "archive", "spam"])
async def test_trashing_whose_answer_was_lost_is_undone_to_where_the_mail_was(gmail, fake, folder):
    [ref] = fill(fake, 1, folder)
    fake.fail("/modify", after=True)
    assert (await failure(gmail.tidy(Tidying(ref, TidyAction.TRASH)))).code == Code.UNCERTAIN
    found = await gmail.find_tidied(Tidying(ref, TidyAction.TRASH))
    assert found.place.folder == Folder.TRASH
    await gmail.tidy(found.undo)
    assert fake.folder_of(ref) == folder


async def test_no_call_is_made_until_the_time_that_a_lock_out_names(gmail, fake, clock):
    fake.lock_out(900)
    assert (await failure(gmail.address())).retry_after == 900
    clock.set(NOW + timedelta(minutes=14))
    for call in (gmail.changes(None, SINCE, ()), gmail.send(outgoing())):
        stopped = await failure(call)
        assert (stopped.code, stopped.message) == (Code.RATE_LIMITED, "Gmail has told me to wait for 1 more minute.")
    clock.set(NOW + timedelta(minutes=15))
    assert (await gmail.address(), fake.calls_while_locked) == (ME, 1)


async def test_limit_on_sending_stops_only_sending(gmail, fake):
    fake.fail("/messages/send", 429, lock_out_body(NOW + timedelta(hours=5)))
    assert [(await failure(gmail.send(outgoing()))).retry_after for _ in range(2)] == [5 * 3600] * 2
    assert await gmail.address() == ME and fake.count("/messages/send") == 1


async def test_only_accepted_addresses_are_identities(gmail, fake):
    fake.send_as["Shop@example.org"] = {"displayName": "Shop", "isDefault": True}
    fake.send_as["new@example.org"] = {"verificationStatus": "pending"}
    assert await gmail.identities() == [Identity(ME), Identity("shop@example.org", "Shop", is_default=True)]


async def test_mail_that_came_in_with_the_sent_label_is_in_the_inbox(gmail, fake):
    ref = fake.put(mail(sender=ME), "sent+inbox", at=NOW)
    assert [place.folder for place in (await gmail.changes(None, SINCE, ())).present] == [Folder.INBOX]
    assert [await gmail.search(Query(folder=each), 5) for each in (Folder.INBOX, Folder.SENT)] == [[ref], []]
