"""Two Gmail accounts and a real Dovecot, together in the real program."""

import re

from tests.fakes.anthropic import call
from tests.letters import OWNER, letter, read
from tests.world import until

WORK, ALIAS, CLUB = "me@work.example", "sales@work.example", "me@club.example"


def mailboxes_in(inbox):
    return dict(re.findall(r": (\w+).* · (\S+@\S+)", inbox.text))


async def test_reading_replying_from_an_alias_an_outage_and_a_disconnect(real, imap_account):
    real.link_gmail()
    work, club = real.add_gmail(WORK), real.add_imap(imap_account, CLUB)
    work.send_as[ALIAS] = {}
    real.settings["MAIL_TRIAGE"] = "rules"
    real.arrives(letter("Dinner"), hours=3)
    real.arrives(letter("Quote", "Can you send a price?", to=ALIAS), into=work, hours=2)
    real.arrives(letter("Regatta", "Will you sail?", to=CLUB), into=club, hours=1)
    await real.start()
    await until(lambda: len(real.saying("Mail is ready")) == 3)

    async def answer_to(text, words):
        said = len(real.saying(words))
        real.telegram.message(text)
        return (await until(lambda: real.saying(words)[said:]))[0]

    inbox = await answer_to("/inbox", "Inbox")
    assert mailboxes_in(inbox) == {"Regatta": CLUB, "Quote": WORK, "Dinner": OWNER}

    async def reply_in(address):
        await answer_to(f"/mail_access send {address}", "Mail access is “send”")
        [(mail,)] = real.sql("SELECT id FROM mail WHERE account = ?", address)
        real.model.will(call("mail_compose", reply_to=mail, body="Yes.", last=True))
        card = await answer_to("say yes", "Subject: Re:")
        real.telegram.tap(card, card.buttons["Send"])
        await until(lambda: "Sent" in card.text)

    await reply_in(WORK)
    assert [read(each)["From"] for each in work.held("sent")] == [ALIAS]

    work.fail("GET", 503, times=9999)
    real.arrives(letter("Tickets"))
    inbox = await answer_to("/inbox", "Inbox")
    assert "Tickets" in inbox.text and f"{WORK}: Gmail is not answering" in inbox.text
    await reply_in(CLUB)
    assert len(club.delivered) == len(work.delivered) == 1 and real.gmail.delivered == []

    accounts = await answer_to("/accounts", "Accounts")
    assert accounts.text.count("Working") == 2 and accounts.text.count("not answering") == 1
    real.telegram.tap(accounts, accounts.buttons[f"Disconnect mail {OWNER}"])
    await real.hear("is disconnected")
    work.faults.clear()
    await real.stop()
    await real.start()
    inbox = await answer_to("/inbox", "Inbox")
    assert mailboxes_in(inbox) == {"Regatta": CLUB, "Quote": WORK} and "⚠️" not in inbox.text
    assert not real.mail_token_file.exists() and " ERROR " not in real.log.read_text()
