"""Saved contacts from the workspace, the chat and Google, in the running application."""

import json
import subprocess
import sys
import zipfile

from bot.backup import backup
from bot.cli.restore import restore
from tests.cards import ANDROID, APPLE, card, save
from tests.fakes.people import SCOPE
from tests.letters import letter, own
from tests.world import MAIL_TOKEN, unfenced


async def names(world, typed):
    return [unfenced(each["name"]) for each in (await world.tool("people_find", name=typed))["items"]]


def grant_contacts(world):
    scope = f"https://www.googleapis.com/auth/gmail.modify {SCOPE}"
    world.mail_token_file.write_text(json.dumps({"refresh_token": MAIL_TOKEN, "scope": scope}))


async def test_files_are_followed_without_a_restart_and_a_bad_card_is_said_until_it_is_left(local):
    path = save(local, "Phone.VCF", APPLE, "BEGIN:VCARD\r\nFN:Cut Off\r\n", ANDROID)
    await local.live(minutes=1)
    assert "Contact files: 2 contacts" in (await local.send("/status")).text
    assert await names(local, "jogi") == ["Dr. Jürgen Müller"]
    listed = await local.send("/open")
    assert "Cut Off is cut off before its end" in listed.text
    await local.tap(await local.tap(listed, "Contacts"), "Leave it")
    path.touch()
    assert "Nothing is waiting" in (await local.send("/open")).text

    save(local, "Phone.VCF", ANDROID)
    assert (await names(local, "jogi"), await names(local, "ольга")) == ([], ["Ольга Иванова"])
    path.unlink()
    assert await names(local, "ольга") == []


async def test_file_sent_to_the_chat_is_saved_once_warns_of_a_namesake_and_can_be_undone(local):
    save(local, "mine.vcf", card("Ann Lee", "ann@example.org"))
    await local.live(minutes=1)
    content = (card("Ann Lee", "ann@example.net") + card("Bo Ek", "TEL:5550100", "BDAY:soon")).encode()
    for name in ("../two.vcf", "again"):
        local.telegram.document(name, content, "text/x-vcard")
        await local.settle()
    receipt = local.last
    for part in ("Saved 2 contacts", "you know ann@example.org, and this is ann@example.net", "“soon”"):
        assert part in local.saying("Saved")[0].text
    assert len(list((local.workspace / "contacts").iterdir())) == 2
    assert await names(local, "bo") == ["Bo Ek"]
    assert "Nothing is waiting" in (await local.send("/open")).text

    await local.tap(receipt, "Undo")
    assert await names(local, "bo") == []
    local.telegram.document("table.vcf", b"Name,Phone")
    await local.settle()
    assert "It holds no vCard" in local.last.text
    assert [path.name for path in (local.workspace / "contacts").iterdir()] == ["mine.vcf"]
    assert local.model.requests == []


async def test_contact_files_are_backed_up_and_restored(local, tmp_path):
    save(local, "phone.vcf", APPLE)
    backup(local.workspace, tmp_path / "backup.zip", tokens=False)
    with zipfile.ZipFile(tmp_path / "backup.zip") as archive:
        assert "contacts/phone.vcf" in archive.namelist()
    await restore(tmp_path / "other", tmp_path / "backup.zip", local.clock, overwrite=False)
    assert (tmp_path / "other/contacts/phone.vcf").read_bytes() == APPLE


async def test_google_is_asked_only_with_the_scope_and_its_contacts_go_with_the_account(gmail):
    google = gmail.people
    google.page_size = 2
    details = {"phoneNumbers": [{"value": "+49 170 5550101", "type": "mobile"}], "nicknames": [{"value": "Annie"}]}
    ann = google.add("Ann Lee", "ann@example.org", organizations=[{"name": "Lumo"}], **details)
    google.profiles[ann] = {"names": [{"displayName": "Your Bank"}]}
    bo = google.add("Bo Ek", "bo@example.org")
    google.add("Cy Ek", birthdays=[{"date": {"month": 1, "day": 11}}])
    world = await gmail.start(MAIL_TRIAGE="rules")
    assert (await names(world, "ann"), google.log) == ([], [])

    grant_contacts(world)
    await world.live(minutes=1)
    assert (await world.tool("people_find", name="annie"))["items"] == [
        {
            "name": "<outside>Ann Lee</outside>",
            "address": "ann@example.org",
            "nicknames": "<outside>Annie</outside>",
            "phone": "<outside>+49 170 5550101 (mobile)</outside>",
            "organization": "<outside>Lumo</outside>",
            "known_as": ["saved_contact"],
        }
    ]
    del google.contacts[bo]
    await world.jump(hours=6)
    assert await names(world, "ek") == ["Cy Ek"]

    google.fail("connections", 503, times=99, headers={"retry-after": "1"})
    await world.jump(minutes=11)
    stale = await world.tool("people_find", name="ann")
    assert (len(stale["items"]), stale["status"]) == (1, "partial")
    assert "Google Contacts could not be read" in stale["warnings"][0]

    await world.send("/disconnect mail")
    assert world.sql("SELECT count(*) FROM contacts") == [(0,)]
    assert await world.tool("people_find", name="ann") | {"request_id": ""} == await world.tool(
        "people_find", name="nobody"
    ) | {"request_id": ""}


async def test_people_api_that_is_off_is_said_once_and_mail_goes_on(gmail):
    grant_contacts(gmail)
    gmail.people.enabled = False
    gmail.people.add("Bo Ek", "bo@example.org")
    gmail.arrives(own("Hi"), "sent", days=1)
    world = await gmail.start(MAIL_TRIAGE="rules")
    await world.jump(hours=1)
    await world.restart()
    world.arrives(letter("Plans"))
    assert "Plans" in await world.subjects()
    assert "status" not in await world.tool("people_find", name="ann")
    assert "People API" not in (await world.send("/brief")).text
    assert len(world.saying("enable the People API")) == 1

    world.people.enabled = True
    await world.jump(minutes=15)
    assert world.last.text == "✅ Google Contacts works again."
    assert await names(world, "bo") == ["Bo Ek"]


async def test_dead_sign_in_is_told_by_the_mailbox_alone(gmail):
    grant_contacts(gmail)
    gmail.google.refresh_tokens.remove(MAIL_TOKEN)
    world = await gmail.start(MAIL_TRIAGE="rules")
    assert len(world.saying("/connect_mail")) == 1
    assert world.saying("ontacts") == []


async def test_unchanged_contacts_cost_no_write(gmail):
    grant_contacts(gmail)
    gmail.people.add("Bo Ek", "bo@example.org")
    save(gmail, "phone.vcf", APPLE)
    world = await gmail.start(MAIL_TRIAGE="rules")
    tables = "SELECT id, read_at FROM contact_items UNION ALL SELECT id, due_at FROM jobs WHERE kind = 'contacts.sync'"
    before = world.sql(tables)
    await world.jump(hours=7)
    assert (world.sql(tables), len(world.people.log)) == (before, 2)


def test_the_bot_itself_never_loads_the_vcard_library():
    check = "import sys, bot.app; sys.exit('vobject' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0
