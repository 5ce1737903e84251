"""What is particular to IMAP: its folders, its numbering, and writes whose answer is lost."""

import subprocess
import sys
from dataclasses import replace

import pytest

from tests.contract.mailboxes import (
    NOW,
    Mirror,
    ago,
    fails,
    imap_with,
    mail,
    message_id,
    outgoing,
    subject,
    subjects,
)
from tests.fakes.dovecot import PASSWORD, running_dovecot
from tests.fakes.mail_servers import account_on, need_dovecot
from tools.core.errors import Code
from tools.mail.adapters.imap.mailbox import Imap, ImapLogin
from tools.mail.provider import Folder, Query, TidyAction, Tidying

on_bare_server = pytest.mark.parametrize("app", ["bare_account"], indirect=True)


@pytest.fixture
async def mailbox(app, network):
    async with imap_with(app.login, imap_url=f"imap://127.0.0.1:{network.port}") as adapter:
        yield adapter


async def one_mail(app, mailbox):
    handle = app.put(mail("a"), at=NOW)
    return handle, (await mailbox.search(Query(), 1))[0]


def test_making_the_adapter_loads_no_mail_library():
    program = (
        "import sys; from tools.mail.adapters.imap.mailbox import Imap, ImapLogin;"
        "Imap(ImapLogin('a@example.com', 'dummy', 'imap://127.0.0.1:1', None)).connection_id();"
        "sys.exit('imapclient' in sys.modules or 'aiosmtplib' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_login_hides_its_password_and_the_link_follows_it():
    login = ImapLogin("Owner@example.com", PASSWORD, "imaps://imap.gmail.com", None)
    assert PASSWORD not in repr(login)
    assert (
        Imap(login).connection_id()
        == Imap(login).connection_id()
        != Imap(replace(login, password="another")).connection_id()
    )
    assert Imap(login).authority == "mx.google.com"
    assert Imap(replace(login, imap_url="imaps://mail.example.com")).authority is None


@pytest.mark.parametrize("url", ["mail.example.com", "https://mail.example.com", "imaps://", "imaps://host:port"])
def test_a_malformed_address_names_its_setting(url):
    with fails(Code.NOT_CONNECTED, "IMAP_URL"):
        Imap(ImapLogin("owner@example.com", PASSWORD, url, None))


@on_bare_server
async def test_own_folders_are_mirrored_but_not_those_under_trash_or_with_a_name_for_junk(app, mailbox):
    for folder in ("Reisen/東京 2027", "2026", "Trash", "Trash/Old project", "Spam", "Deleted Items", "Sent Messages"):
        app.put(mail(folder), folder, at=NOW, unread=False)
    assert await Mirror(mailbox).sync() == {"Reisen/東京 2027": "archive", "2026": "archive", "Sent Messages": "sent"}


async def test_folders_are_known_by_their_flags_and_virtual_or_shared_ones_are_left_out():
    need_dovecot()
    folders = {"Lähetetyt": "\\Sent", "Roskaposti": "\\Junk", "Kaikki": "\\All", "Tähdet": "\\Flagged"}
    team = "namespace team {\ntype = public\nseparator = /\nprefix = Team/\nlocation = maildir:~/Team\n}"
    with running_dovecot(folders=folders, extra=team) as dovecot, account_on(dovecot) as app:
        app.app.create_folder("Team/Sales")
        for folder in (*folders, "Team/Sales", "INBOX"):
            app.app.append(folder, mail(folder))
        async with imap_with(app.login) as mailbox:
            refs = await mailbox.search(Query(), 10)
            assert sorted(await subjects(mailbox, refs)) == ["INBOX", "Lähetetyt"]
            await mailbox.file_sent(outgoing())
            assert [subject(raw) for raw in app.held("Lähetetyt")] == ["Lähetetyt", "m1"]
            for label in ("Roskaposti", "Kaikki", "Team/Sales", "Roskaposti/More", "../up", "a\r\nb", "*"):
                with fails(Code.INVALID):
                    await mailbox.tidy(Tidying(refs[0], TidyAction.LABEL, label))


async def test_a_deleted_folder_takes_its_mail_along(app, mailbox):
    app.put(mail("a"), "Trips", at=NOW)
    mirror = Mirror(mailbox)
    await mirror.sync()
    ref = mirror.ref("a")
    app.app.unselect_folder()
    app.app.delete_folder("Trips")
    assert await mailbox.fetch([ref, "no ref"]) == {ref: None, "no ref": None}
    assert await mirror.sync() == {}


async def test_an_own_folder_that_will_not_open_does_not_stop_the_rest_but_the_inbox_does(app, mailbox, network):
    app.put(mail("a"), at=NOW)
    app.put(mail("b"), "Trips", at=NOW)
    mirror = Mirror(mailbox)
    for folder, answer in ((b"INBOX", b"NO [NOPERM] No"), (b"Trips", b"NO [INUSE] Locked")):
        network.answer(b'EXAMINE "' + folder, answer)
        with fails(Code.UNAVAILABLE):
            await mirror.sync()
    network.answer(b'EXAMINE "Trips', b"NO [NOPERM] No")
    assert list(await mirror.sync()) == ["a"]
    assert sorted(await mirror.sync()) == ["a", "b"]


async def test_mail_that_has_just_grown_old_is_still_followed_unasked(app, mailbox):
    handle = app.put(mail("a"), at=ago(days=29))
    checkpoint = (await mailbox.changes(None, ago(days=30), [])).checkpoint
    checkpoint = (await mailbox.changes(checkpoint, ago(days=28), [])).checkpoint
    app.erase(handle)
    assert len((await mailbox.changes(checkpoint, ago(days=28), [])).gone) == 1


async def test_mail_marked_as_deleted_is_gone(app, mailbox):
    handle, ref = await one_mail(app, mailbox)
    mirror = Mirror(mailbox)
    await mirror.sync()
    app.flag(handle, "\\Deleted")
    assert await mirror.sync() == {}
    assert await mailbox.fetch([ref]) == {ref: None}
    assert await mailbox.search(Query(), 10) == []


async def test_an_unchanged_mailbox_opens_no_folder(app, mailbox, network):
    for folder in ("inbox", "sent", "Büro", "2026"):
        app.put(mail(folder), folder, at=NOW)
    mirror = Mirror(mailbox)
    await mirror.sync()
    await mirror.sync()
    network.heard.clear()
    await mirror.sync()
    assert [line.split()[1] for line in network.heard.splitlines()] == [b"NOOP", b"NAMESPACE", b"LIST", b"LIST"]


async def test_a_ref_from_before_a_new_uidvalidity_touches_no_mail(app, mailbox):
    handle, ref = await one_mail(app, mailbox)
    app.invalidate()
    assert await mailbox.fetch([ref]) == {ref: None}
    with fails(Code.NOT_FOUND):
        await mailbox.tidy(Tidying(ref, TidyAction.TRASH))
    assert app.folder_of(handle) == "inbox"


@on_bare_server
async def test_moving_without_move_spares_what_another_app_marked_as_deleted(app, mailbox, network):
    _, ref = await one_mail(app, mailbox)
    app.flag(app.put(mail("marked"), at=NOW), "\\Deleted")
    await mailbox.tidy(Tidying(ref, TidyAction.ARCHIVE))
    await mailbox.check()
    assert b"UID COPY" in network.heard
    assert (app.held("inbox"), app.held("archive")) == ([mail("marked")], [mail("a")])


@on_bare_server
async def test_a_move_that_stops_halfway_is_uncertain_and_loses_nothing(app, mailbox, network):
    _, ref = await one_mail(app, mailbox)
    network.answer(b"STORE", b"NO Not now")
    with fails(Code.UNCERTAIN):
        await mailbox.tidy(Tidying(ref, TidyAction.ARCHIVE))
    assert app.held("inbox") == app.held("archive") == [mail("a")]
    # Or it would be copied once more.
    with fails(Code.UNCERTAIN):
        await mailbox.find_tidied(Tidying(ref, TidyAction.ARCHIVE, message_id=message_id("a")))


@pytest.mark.parametrize("done", [True, False])
async def test_a_move_whose_answer_is_lost_is_looked_up(app, mailbox, network, done):
    handle, ref = await one_mail(app, mailbox)
    tidying = Tidying(ref, TidyAction.TRASH, message_id=message_id("a"))
    network.drop_at(b"MOVE", after=done)
    with fails(Code.UNCERTAIN):
        await mailbox.tidy(tidying)
    found = await mailbox.find_tidied(tidying)
    assert network.heard.count(b"MOVE") == 1
    assert (found is not None, app.folder_of(handle)) == (done, "trash" if done else "inbox")
    if found:
        await mailbox.tidy(found.undo)
        assert app.folder_of(handle) == "inbox"


async def test_a_write_that_surely_did_not_happen_is_not_uncertain(app, mailbox, network):
    _, ref = await one_mail(app, mailbox)
    network.drop_at(b" SELECT", after=False)
    with fails(Code.UNAVAILABLE):
        await mailbox.tidy(Tidying(ref, TidyAction.TRASH))
    network.answer(b"APPEND", b"NO [OVERQUOTA] Full")
    with fails(Code.BLOCKED, "full"):
        await mailbox.save_draft(outgoing())


async def test_a_sent_copy_whose_answer_is_lost_is_not_filed_again(app, mailbox, network):
    network.drop_at(b"APPEND", after=True)
    with fails(Code.UNCERTAIN):
        await mailbox.file_sent(outgoing())
    for number in range(35):
        app.put(mail(f"later{number}"), "sent", at=ago(minutes=1))
    await mailbox.file_sent(outgoing())
    assert app.held("sent").count(outgoing().raw) == 1
    assert await mailbox.find("m1", Folder.SENT, NOW)


async def test_what_gmail_sent_is_left_for_gmail_to_file(app):
    async with imap_with(app.login, smtp_url="smtps://smtp.gmail.com") as mailbox:
        await mailbox.file_sent(outgoing())
    assert app.held("sent") == []
