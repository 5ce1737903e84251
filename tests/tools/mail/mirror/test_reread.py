"""Mail that an earlier release stored unopened is read again after the upgrade."""

import sqlite3
from contextlib import closing
from importlib.resources import files

from tests.letters import letter
from tests.tools.mail.content.test_envelopes import winmail


async def test_stored_winmail_is_fetched_again_and_other_mail_is_not(gmail, tmp_path):
    packed = winmail(("plan.txt", b"At noon."))
    gmail.arrives(letter("Packed", files=[("winmail.dat", "application/ms-tnef", packed)]), hours=1)
    other = gmail.arrives(letter("Plain"), hours=2)
    await gmail.start()
    await gmail.stop()
    gmail.gmail.log.clear()
    [path] = tmp_path.glob("**/secretary.db")
    with closing(sqlite3.connect(path)) as db:
        db.executescript(
            "DROP TABLE mail_identities; UPDATE mail_texts SET head = replace(head, 'plan.txt', 'winmail.dat');"
            + (files("tools.core") / "schema/019_owner.sql").read_text()
        )
    await gmail.start()
    assert [each.get("attachments") for each in await gmail.mails()] == [["<outside>plan.txt</outside>"], None]
    assert gmail.gmail.count(f"/messages/{other}") == 0
