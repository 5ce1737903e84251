"""What is particular to Gmail over IMAP: labels, and what Undo needs of them."""

import pytest

from tests.contract.mailboxes import NOW, fails, imap_with, mail, message_id
from tests.fakes.gmail_imap import ALL_MAIL
from tests.fakes.relay import Relay
from tests.letters import letter
from tools.core.errors import Code
from tools.mail.provider import Query, TidyAction, Tidying


@pytest.fixture
async def network(gmail_imap):
    async with Relay(gmail_imap.port) as relay:
        yield relay


@pytest.fixture
async def mailbox(gmail_imap, network):
    async with imap_with(gmail_imap.login, imap_url=f"imap://127.0.0.1:{network.port}") as adapter:
        yield adapter


async def labelled_mail(gmail, mailbox, folder="inbox"):
    handle = gmail.put(mail("a"), folder, at=NOW)
    gmail.label(handle, "IMPORTANT", "2026", 'Büro/"Reisen" (alt)')
    [ref] = await mailbox.search(Query(), 10)
    return gmail.mails[handle], ref


@pytest.mark.parametrize("folder", ["inbox", "archive", "sent"])
@pytest.mark.parametrize(
    ("action", "label"),
    [
        (TidyAction.TRASH, None),
        (TidyAction.SPAM, None),
        (TidyAction.LABEL, "Tax"),
        (TidyAction.UNLABEL, "2026"),
    ],
)
async def test_undo_leaves_a_mail_with_the_very_labels_that_it_had(gmail_imap, mailbox, folder, action, label):
    stored, ref = await labelled_mail(gmail_imap, mailbox, folder)
    before = set(stored.labels)
    tidied = await mailbox.tidy(Tidying(ref, action, label))
    assert stored.labels != before
    await mailbox.tidy(tidied.undo)
    assert stored.labels == before


async def test_a_label_that_is_there_already_has_no_undo_to_take_it_off(gmail_imap, mailbox):
    _, ref = await labelled_mail(gmail_imap, mailbox)
    assert (await mailbox.tidy(Tidying(ref, TidyAction.LABEL, "2026"))).undo is None


async def test_no_label_reaches_gmails_own(gmail_imap, mailbox):
    _, ref = await labelled_mail(gmail_imap, mailbox)
    for label in ("\\Trash", "\\Inbox", "^k", "[Gmail]/Trash", "[Gmail]/New", "Starred", "All Mail", ALL_MAIL):
        with fails(Code.INVALID):
            await mailbox.tidy(Tidying(ref, TidyAction.LABEL, label))


async def test_labels_survive_a_lost_answer_on_the_way_to_trash_and_on_the_way_back(gmail_imap, mailbox, network):
    stored, ref = await labelled_mail(gmail_imap, mailbox)
    before = set(stored.labels)
    trash = Tidying(ref, TidyAction.TRASH, message_id=message_id("a"))
    network.drop_at(b"MOVE", after=True)
    with fails(Code.UNCERTAIN):
        await mailbox.tidy(trash)
    undo = (await mailbox.find_tidied(trash)).undo
    network.drop_at(b"STORE", after=False)
    with fails(Code.UNCERTAIN):
        await mailbox.tidy(undo)
    assert await mailbox.find_tidied(undo) is None
    [ref] = await mailbox.search(Query(), 10)
    await mailbox.tidy(Tidying(ref, undo.action, undo.label))
    assert stored.labels == before


async def test_hidden_all_mail_is_warned_of(gmail_imap, mailbox):
    assert await mailbox.warning() is None
    gmail_imap.hidden.add(ALL_MAIL)
    assert "All Mail" in await mailbox.warning()


async def test_owner_labels_archives_and_trashes_and_undoes_each_after_a_restart(unstarted, gmail_imap):
    unstarted.use_imap(gmail_imap)
    handle = unstarted.arrives(letter("Lunch"), hours=2)
    gmail_imap.label(handle, "Friends")
    world = await unstarted.start()
    steps = [
        ({"action": "label", "label": "Účty"}, "Labelled “Účty”", {"INBOX", "Friends", "Účty"}),
        ({"action": "archive"}, "Archived", {"Friends"}),
        ({"action": "trash"}, "Moved to Trash", {"TRASH"}),
    ]
    for arguments, said, labels in steps:
        card = await world.approve("mail_organize", ids=[await world.mail_id("Lunch")], **arguments)
        assert said in card.text and gmail_imap.mails[handle].labels == {"UNREAD", *labels}
        await world.restart()
        await world.tap(card, "Undo")
        assert gmail_imap.mails[handle].labels == {"UNREAD", "INBOX", "Friends"}
        assert await world.subjects(folder="inbox") == ["Lunch"]
    await world.stop()
