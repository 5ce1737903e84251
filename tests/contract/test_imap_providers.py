"""Hosted providers' quirks, each laid over a real Dovecot by the relay."""

from datetime import timedelta

import pytest

from tests.contract.mailboxes import NOW, OWNER, SINCE, Mirror, ago, fails, imap_with, mail, outgoing, subject
from tests.fakes.dovecot import PASSWORD
from tests.letters import letter
from tools.core.errors import Code
from tools.mail.adapters.imap.login import MailServer
from tools.mail.adapters.imap.mailbox import Imap, ImapLogin
from tools.mail.provider import Folder, Query, TidyAction, Tidying

GMAIL_REFUSAL = b"NO Some messages could not be FETCHed (Failure)"
YAHOO_REFUSAL = b"NO [UNAVAILABLE] UID FETCH Server error - Please try again later"


on_bare_server = pytest.mark.parametrize("app", ["bare_account"], indirect=True)


@pytest.fixture
async def mailbox(app, network):
    async with imap_with(app.login, imap_url=f"imap://127.0.0.1:{network.port}", authority=None) as adapter:
        yield adapter


def fetch_of(uid, item=""):
    return rf"UID FETCH (\d+,)*{uid}[, ].*{item}".encode()


@pytest.mark.parametrize(
    ("address", "url", "authority"),
    [
        (OWNER, "imaps://imap.mail.me.com:993", "*.icloud.com"),
        (OWNER, "imaps://IMAP.fastmail.com", "*.messagingengine.com"),
        (OWNER, "imaps://imap.mail.yahoo.com", "*.yahoo.com"),
        (OWNER, "imaps://imap.aol.com", "*.yahoo.com"),
        (OWNER, "imaps://imappro.zoho.eu", "mx.zohomail.eu"),
        ("owner@proton.me", "imap://127.0.0.1:1143", "mail.protonmail.ch"),
        (OWNER, "imap://127.0.0.1:1143", None),
        ("owner@proton.me", "imaps://mail.example.com", None),
        ("owner@icloud.com", "imaps://imap.mail.me.com.example.com", None),
    ],
)
def test_who_vouches_for_senders_follows_from_the_server(address, url, authority):
    assert Imap(ImapLogin(address, PASSWORD, url, None)).authority == authority


async def test_proton_bridge_is_known_by_its_greeting_and_makes_folders_in_its_own_place(app, mailbox, network):
    network.rewrites[rb"Dovecot.* ready\."] = b"Proton Mail Bridge 03.21.02 - gluon session ID 1"
    network.refusals[rb'CREATE "(?!Folders/|Labels/)'] = b"NO operation not allowed"
    for name in ("Labels/Trips", "Folders/Trips", "Labels/Urgent"):
        app.app.create_folder(name)
    for label, folder in (("trips", "Folders/Trips"), ("Urgent", "Labels/Urgent"), ("Tax", "Folders/Tax")):
        app.put(mail(label), at=NOW)
        [ref] = await mailbox.search(Query(folder=Folder.INBOX), 1)
        await mailbox.tidy(Tidying(ref, TidyAction.LABEL, label))
        assert app.held(folder) == [mail(label)]
    assert (mailbox.authority, mailbox.filing_delay) == ("mail.protonmail.ch", timedelta(minutes=1))


async def test_a_last_part_that_fits_two_folders_moves_nothing(app, mailbox):
    for name in ("2026/Tax", "2027/Tax"):
        app.app.create_folder(name)
    app.put(mail("a"), at=NOW)
    with fails(Code.INVALID, "Several folders"):
        await mailbox.tidy(Tidying(*await mailbox.search(Query(), 1), TidyAction.LABEL, "Tax"))


@pytest.mark.parametrize("app", ["imap_account", "bare_account"], indirect=True)
async def test_owners_folder_with_a_special_name_is_mirrored_beside_the_real_one(app, mailbox):
    for folder in ("spam", "trash", "drafts", "Bulk", "Bin", "Draft"):
        app.put(mail(folder), folder, at=NOW, unread=False)
    assert await Mirror(mailbox).sync() == {"Bulk": "archive", "Bin": "archive", "Draft": "archive"}


async def test_icloud_answers_an_empty_search_with_no_line_and_cannot_move(app, mailbox, network):
    network.rewrites = {rb"\* (SEARCH|SORT)\r\n": b"", rb" MOVE\b": b""}
    app.put(mail("a", "Lisbon"), at=NOW)
    app.put(mail("b", "Porto"), "sent", at=NOW)
    assert await mailbox.search(Query(["Faro"]), 10) == []
    [ref] = await mailbox.search(Query(["Lisbon"]), 10)
    await mailbox.tidy(Tidying(ref, TidyAction.ARCHIVE))
    assert (app.held("inbox"), app.held("archive")) == ([], [mail("a", "Lisbon")]) and b"MOVE" not in network.heard


@pytest.mark.parametrize(("item", "refusal"), [("", GMAIL_REFUSAL), ("", YAHOO_REFUSAL), ("BODY", GMAIL_REFUSAL)])
async def test_one_refused_mail_is_listed_and_holds_up_no_other(app, mailbox, network, item, refusal):
    for name in "abcde":
        app.put(mail(name), at=ago(hours=1), unread=name != "c")
    network.refusals[fetch_of(3, item)] = refusal
    present = (await mailbox.changes(None, SINCE, [])).present
    [broken] = [place.ref for place in present if not place.unread]
    batch = await mailbox.fetch([broken, *(place.ref for place in present if place.unread)])
    assert sorted(subject(each.raw) for each in batch.values()) == list("abde")
    with fails(Code.UNAVAILABLE, "one of the mails"):
        await mailbox.fetch([broken])
    assert len(await mailbox.search(Query(), 10)) == 5


async def test_a_known_mail_that_is_refused_is_not_taken_for_gone(app, mailbox, network):
    handle = app.put(mail("a"), at=NOW)
    mirror = Mirror(mailbox)
    await mirror.sync()
    network.refusals[fetch_of(1)] = GMAIL_REFUSAL
    app.mark(handle, unread=False)
    app.put(mail("b"), at=NOW)
    assert await mirror.sync() == {"a": "inbox", "b": "inbox unread"}
    with fails(Code.UNAVAILABLE):
        await mailbox.tidy(Tidying(mirror.ref("a"), TidyAction.TRASH))


async def test_a_refused_mail_in_sent_hinders_filing_only_if_it_is_our_copy(app, mailbox, network):
    app.put(mail("broken"), "sent", at=NOW)
    network.refusals[fetch_of(1)] = GMAIL_REFUSAL
    await mailbox.file_sent(outgoing())
    network.refusals[fetch_of(2)] = GMAIL_REFUSAL
    with fails(Code.UNAVAILABLE):
        await mailbox.file_sent(outgoing())
    assert len(app.held("sent")) == 2


@pytest.mark.parametrize(("refusal", "most"), [(b"NO [LIMIT] Slow down", 1), (YAHOO_REFUSAL, 50)])
async def test_a_server_that_refuses_every_mail_is_not_asked_for_each(app, mailbox, network, refusal, most):
    app.app.multiappend("INBOX", [mail(str(number)) for number in range(60)])
    network.refusals[b"UID FETCH"] = refusal
    with fails(Code.UNAVAILABLE):
        await mailbox.search(Query(), 100)
    assert network.heard.count(b"FETCH") <= most


async def test_owner_gets_the_other_mail_and_hears_of_the_refused_one(unstarted, app, network):
    unstarted.use_imap(app)
    for number, name in enumerate(("Lunch", "Broken", "Invoice")):
        unstarted.arrives(letter(name), minutes=number)
    network.refusals[fetch_of(2)] = GMAIL_REFUSAL
    world = await unstarted.start(IMAP_URL=f"imap://127.0.0.1:{network.port}")
    await world.live(minutes=10)
    world.arrives(letter("Later"))
    found = await world.tool("mail_search")
    assert len(found["items"]) == 3 and "could not be fetched" in str(found)
    await world.stop()


async def test_search_of_older_mail_gives_the_rest_and_says_that_one_is_missing(unstarted, app, network):
    unstarted.use_imap(app)
    for number in range(3):
        unstarted.arrives(letter(f"Invoice {number}"), days=90 + number)
    network.refusals[fetch_of(1, "BODY")] = GMAIL_REFUSAL
    world = await unstarted.start(IMAP_URL=f"imap://127.0.0.1:{network.port}")
    found = await world.tool("mail_search", query="Invoice")
    assert len(found["items"]) == 2 and "one of the mails" in str(found)
    await world.stop()


@on_bare_server
async def test_without_condstore_other_folders_take_turns_and_a_move_is_seen_at_once(app, mailbox, network):
    handles = [app.put(mail(f"m{number}"), f"Folder {number}", at=NOW) for number in range(30)]
    mirror = Mirror(mailbox)
    await mirror.sync()
    app.mark(handles[0], unread=False)
    for _ in range(10):
        network.heard.clear()
        view = await mirror.sync()
        assert len(network.heard.splitlines()) <= 16
    assert view["m0"] == "archive" and len(view) == 30
    handle = app.put(mail("new"), at=NOW)
    assert (await mirror.sync())["new"] == "inbox unread"
    app.move(handle, "Folder 0")
    assert (await mirror.sync())["new"] == "archive unread"


@pytest.mark.parametrize(
    "answer",
    [
        b"NO [ALERT] You are yet to enable IMAP for your account. Please contact your administrator (Failure)",
        b"NO [ALERT] IMAP access is disabled for your domain.",
        b"NO [ALERT] Your account is not enabled for IMAP use.",
    ],
)
async def test_imap_that_is_switched_off_is_no_wrong_password(mailbox, network, answer):
    network.answer(b"LOGIN", answer)
    with fails(Code.NOT_CONNECTED, "IMAP is switched off"):
        await mailbox.check()


def test_a_wrong_password_is_not_taken_for_that():
    server = MailServer.at("IMAP", "imaps://mail.example.com")
    assert server.switched_off("[AUTHENTICATIONFAILED] Invalid credentials (Failure)") is None


async def test_our_copy_waits_for_the_one_that_a_provider_files_itself(unstarted, app):
    """An address at Proton makes this Dovecot count as a provider's."""
    unstarted.use_imap(app)
    world = await unstarted.start(MAIL_ADDRESS="owner@proton.me")
    await world.send("/mail_access send")
    await world.send("/inbox")
    await world.approve("mail_compose", to=["ann@example.org"], subject="Lunch", body="Thursday?")
    await world.live(seconds=30)
    [(_, raw)] = app.delivered
    assert app.held("sent") == []
    world.arrives(raw, "sent")
    await world.live(minutes=1)
    assert len(app.held("sent")) == 1 and world.sql("SELECT raw FROM mail_sent") == [(None,)]
