"""Mail that the rules are unsure of: readable once the small model has cleared it, but never with its suspect value."""

import json

import pytest

from tests.bot.capture.samples import pdf
from tests.letters import LOGIN, letter, read
from tests.world import ics
from tools.core.errors import Failure
from tools.core.privacy.sealing.assessment import Assessment
from tools.mail.content import mime
from tools.mail.letter import File
from tools.mail.triage.blank_files import blanked_data, blanked_file
from tools.mail.triage.sealing import assess_letter

VALUE = "730164"
LUMO = "Lumo <posti@lumo.example>"
TEXT = f"Tässä tunnuksesi, Robin:\n\n{VALUE}\n\nTerveisin Lumo"


def unsure(text=TEXT, **options):
    return letter(f"Tunnus {VALUE}", text, sender=LUMO, **options)


async def forward(world):
    await world.send("/mail_access send")
    card = await world.card("mail_compose", forward=await world.mail_id("tunnuksesi"), to=["b@example.net"], body="FYI")
    return await world.tap(card, "Send")


async def test_cleared_mail_stays_blanked_for_every_model_and_whole_for_the_owner(gmail):
    first = unsure(files=[("note.txt", "text/plain", f"Muista {VALUE} nyt".encode())])
    gmail.arrives(first, hours=2)
    gmail.arrives(
        letter("Re: this", f"Was {VALUE} for me?\n\nOn Monday, Lumo wrote:\n> Se on {VALUE} nyt", parent=first)
    )
    world = await gmail.start()
    reply, mail = await world.mails()
    results = [
        [reply, mail],
        await world.tool("mail_read", id=mail["id"]),
        await world.tool("mail_read", id=mail["id"], attachment="note.txt"),
        await world.tool("mail_read", id=reply["id"], attachment="quoted"),
    ]
    for result in map(json.dumps, results):
        assert "[hidden]" in result and VALUE not in result
    assert await world.mails(query=VALUE[:4]) == []
    assert "[hidden]" in world.model.everything and VALUE not in world.model.everything

    assert VALUE in (await world.send("/codes")).text
    await world.tool("mail_show", id=mail["id"])
    assert TEXT in world.last.text
    await world.tap_under_more(await world.open_mail("tunnuksesi"), "Show to assistant")
    assert len(await world.mails(query=VALUE)) == 2
    assert VALUE in json.dumps(await world.tool("mail_read", id=mail["id"]))


async def test_small_model_seals_it_by_the_words_that_are_left(gmail):
    gmail.model.judge = lambda text: {"sealed": "tunnuksesi" in text}
    gmail.arrives(unsure())
    world = await gmail.start()
    assert await world.mails() == [] and VALUE not in world.model.everything


async def test_with_no_checker_unsure_means_sealed(gmail):
    gmail.model.error(529, "overloaded_error", times=float("inf"))
    gmail.arrives(unsure(), hours=1)
    gmail.arrives(letter("Lunch"), hours=2)
    world = await gmail.start()
    await world.restart(MAIL_TRIAGE="rules")
    world.arrives(unsure())
    assert await world.subjects() == ["Lunch"]
    assert world.sql("SELECT verdict FROM mail WHERE blanked") == [("sealed",), ("sealed",)]


async def test_mail_that_was_open_stays_open_when_it_is_fetched_again(gmail):
    gmail.arrives(unsure())
    world = await gmail.start()
    world.gmail.invalidate()
    world.sql("UPDATE mail_places SET mail = NULL")
    await world.restart(MAIL_TRIAGE="rules")
    assert await world.subjects() == ["Tunnus [hidden]"]


@pytest.mark.parametrize("padding", ["", "\n\nLorem ipsum." * 2000], ids=["inline", "as a file"])
async def test_forward_carries_the_blank(gmail, padding):
    files = [("note.txt", "text/plain", f"Muista {VALUE} nyt".encode()), ("map.pdf", "application/pdf", pdf("Kartta"))]
    gmail.arrives(unsure(f"Tässä tunnuksesi ja koodi:\n\n{VALUE}\n\nLumo{padding}", files=files))
    world = await gmail.start()
    await forward(world)
    sent = read(world.gmail.delivered[-1][1])
    assert sent["Subject"] == "Fwd: Tunnus [hidden]"
    if padding:
        [whole] = sent.iter_attachments()
        sent = read(whole.get_payload(decode=True))
    assert "[hidden]" in sent.get_body().get_content() and VALUE not in sent.get_body().get_content()
    carried = [part.get_payload(decode=True) for part in sent.iter_attachments()]
    assert carried == [b"Muista [hidden] nyt", files[1][2]]


async def test_document_that_holds_the_value_is_not_forwarded_until_the_owner_unseals(gmail):
    gmail.arrives(unsure(files=[("a.pdf", "application/pdf", pdf(f"Kirje {VALUE}"))]))
    world = await gmail.start()
    assert "Show to assistant" in (await forward(world)).text and world.gmail.delivered == []
    assert VALUE not in json.dumps(await world.mails(query="kirje"))
    await world.tap_under_more(await world.open_mail("tunnuksesi"), "Show to assistant")
    await forward(world)
    assert len(world.gmail.delivered) == 1


async def test_blanks_are_erased_with_their_mail(gmail):
    gmail.arrives(unsure(files=[("a.pdf", "application/pdf", pdf("Kirje"))]))
    world = await gmail.start()
    assert world.sql("SELECT value FROM mail_blanks") == [(VALUE,)]
    await world.jump(days=40)
    assert world.sql("SELECT * FROM mail_blanks") == world.sql("SELECT * FROM mail_file_texts") == []


def test_data_for_bookings_is_blanked():
    page = f'<script type="application/ld+json">{{"a": [{{"pin": {VALUE}}}, "x {VALUE}"], "seats": 2}}</script>Hi'
    calendar = b"BEGIN:VCALENDAR\r\nX-NOTE:730\r\n 164\r\nEND:VCALENDAR\r\n"
    data = blanked_data(unsure(html=page, files=[("a.ics", "text/calendar", calendar)]), [VALUE])
    assert data.linked_data == [{"a": [{"pin": "[hidden]"}, "x [hidden]"], "seats": 2}]
    assert b"X-NOTE:[hidden]" in data.calendars[0]


def test_text_file_keeps_its_charset_or_is_refused():
    western = File("a.csv", "text/csv; charset=cp1252", f"Grüße;{VALUE}".encode("cp1252"))
    assert blanked_file(western, [VALUE]).content == "Grüße;[hidden]".encode("cp1252")
    with pytest.raises(Failure, match="Show to assistant"):
        blanked_file(File("a.csv", "text/csv", f"Grüße;{VALUE}".encode("utf-16")), [VALUE])


async def test_reply_warns_of_its_blank_and_lists_blank_the_senders_name(gmail):
    gmail.arrives(letter(f"Tunnus {VALUE}", TEXT, sender=f"Lumo {VALUE} <posti@lumo.example>"), hours=1)
    world = await gmail.start()
    card = await world.card("mail_compose", reply_to=await world.mail_id("tunnuksesi"), body="Kiitos")
    assert "[hidden] stands for what may be a login code" in card.text
    listed = await world.send("/inbox")
    assert "Lumo" in listed.text and VALUE not in f"{listed.text} {listed.buttons}"


async def test_mail_of_an_earlier_release_is_blanked_or_sealed_by_todays_rules(gmail):
    gmail.arrives(unsure(), days=2)
    gmail.arrives(letter("Sign in", LOGIN), days=3)
    world = await gmail.start()
    world.sql("DELETE FROM mail_blanks")
    world.sql("UPDATE mail SET blanked = 0, verdict = 'open'")
    world.sql("INSERT INTO mail_to_reindex SELECT key FROM mail")
    await world.restart()
    assert await world.subjects() == ["Tunnus [hidden]"]


VISIT = "UID:4f9a71c2\nDTSTAMP:20270101T000000Z\nSUMMARY:Check-up\nDTSTART:20270114T090000Z\nDTEND:20270114T100000Z"


@pytest.mark.parametrize(
    ("name", "content", "suspects"),
    [
        ("visit.ics", ics(VISIT), ()),
        ("visit.ics", "BEGIN:VEVENT\r\nDESCRIPTION;LANGUAGE=fi:Tunnuksesi:\\n\\n730\r\n 164\\n\\nLumo\r\n", (VALUE,)),
        ("lumo.vcf", "BEGIN:VCARD\r\nVERSION:3.0\r\nFN:Lumo\r\nREV:20270101T000000Z\r\nEND:VCARD\r\n", ()),
    ],
)
def test_only_the_prose_of_a_calendar_or_a_card_is_judged(name, content, suspects):
    raw = letter("Aikasi", "Hei, aikasi on varattu.", sender=LUMO, files=[(name, "text/calendar", content.encode())])
    assert assess_letter(mime.parse(raw, None)) == Assessment(suspects=suspects)


def test_blanks_spare_what_tells_bookings_apart():
    data = {"@type": "LodgingReservation", "reservationNumber": "4f9a71c2", "name": "Room 4f9a71c2"}
    html = f'<script type="application/ld+json">{json.dumps(data)}</script>'
    calendar = ics(f"{VISIT}\nLOCATION:Room 4f9a71c2").encode()
    found = blanked_data(unsure(html=html, files=[("visit.ics", "text/calendar", calendar)]), ["4f9a71c2"])
    assert found.linked_data == [data | {"name": "Room [hidden]"}]
    assert b"UID:4f9a71c2" in found.calendars[0] and b"LOCATION:Room [hidden]" in found.calendars[0]
