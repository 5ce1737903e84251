"""The real program, with input that is made to stall it."""

import re
from pathlib import Path

from tests import hostile
from tests.fakes.anthropic import media, say
from tests.letters import letter
from tests.world import until


def peak_mebibytes(real):
    status = Path(f"/proc/{real.process.pid}/status")
    return int(re.search(r"VmHWM:\s*(\d+)", status.read_text())[1]) / 1024 if status.exists() else 0


async def test_chat_and_reminders_go_on_and_the_owner_gets_one_sentence(real):
    real.link_gmail()
    real.link_google()
    real.model.otherwise = say("A white picture.")
    await real.start()
    await real.hear("Mail is ready")
    real.arrives(letter("Visit", files=[("invite.ics", "text/calendar", hostile.invitation_with_blank_lines())]))
    real.telegram.message("/inbox")
    await real.hear("Eye test")

    real.telegram.document("slow.pdf", hostile.slow_pdf(), "application/pdf")
    real.telegram.message("/remind 0.02m tea")
    await real.hear("⏰ tea")
    assert not real.saying("slow.pdf") and not real.saying("Late")
    told = await until(lambda: real.saying("slow.pdf"), 90)
    assert [each.text for each in told] == [
        "slow.pdf\nIt takes too much time or memory to read, so I have set it aside."
        " I can still attach it to a mail, or keep it with a note."
    ]

    real.telegram.document("huge.png", hostile.huge_png(), "image/png")
    await real.hear("A white picture.")
    assert [kind for kind, _ in media(real.model.requests[-1])] == ["image/jpeg"]
    assert peak_mebibytes(real) < 400 and "Traceback" not in real.log.read_text()
