"""The real program, cut off at each step of a send: never two mails, and never a false “sent”."""

import asyncio

from tests.fakes.anthropic import call
from tests.fakes.smtp import STAGES
from tests.letters import ANN, read
from tests.world import until

LEFT = ("accepted", "quit")


async def tap_send(real, subject):
    real.model.will(call("mail_compose", to=[ANN], subject=subject, body="Hello.", last=True))
    real.telegram.message("write to Ann")
    card = await real.hear(f"Subject: {subject}")
    await until(lambda: not real.sql("SELECT 1 FROM outbox WHERE state = 'waiting'"))
    real.telegram.tap(card, card.buttons["Send"])


async def start(real):
    real.settings["MAIL_TRIAGE"] = "rules"
    await real.start()
    real.telegram.message("/mail_access send")
    await real.hear("Mail access is “send”")


async def outcomes(real, subjects):
    """What the owner was told of each, once all have ended."""

    def told(subject):
        texts = [each.text for each in real.saying(subject) if each.text.startswith("🧾")]
        return texts and ("sent" if texts[-1].startswith("🧾 Sent to") else texts[-1].split("\n")[0])

    await until(lambda: all(map(told, subjects)))
    return {subject: told(subject) for subject in subjects}


def delivered(real):
    return sorted(read(raw)["Subject"] for _, raw in real.mailbox.delivered)


async def test_killed_at_each_step_of_smtp(real, imap_account):
    real.use_imap(imap_account)
    await start(real)
    for stage in STAGES:
        hold = imap_account.hold_next_send(stage)
        await tap_send(real, f"At-{stage}")
        await hold.wait()
        await real.stop()
        await real.start()
        hold.release()
    told = await outcomes(real, [f"At-{stage}" for stage in STAGES])
    assert delivered(real) == [f"At-{stage}" for stage in LEFT]
    for subject, outcome in told.items():
        assert outcome == "🧾 ❓ Outcome unknown" or (outcome == "sent" and subject in delivered(real))


async def test_killed_before_and_after_gmail_takes_the_mail(real):
    real.link_gmail()
    await start(real)
    for subject, after in (("Too-early", False), ("Just-after", True)):
        held = real.gmail.fail("/messages/send", hold=asyncio.Event(), after=after)
        await tap_send(real, subject)
        await held.reached.wait()
        await real.stop()
        await real.start()
    assert await outcomes(real, ["Too-early", "Just-after"]) == {
        "Too-early": "🧾 ❓ Outcome unknown",
        "Just-after": "sent",
    }
    assert delivered(real) == ["Just-after"]
