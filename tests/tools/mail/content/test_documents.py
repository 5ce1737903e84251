import zipfile
from io import BytesIO

import docx
import pytest
from icalendar.timezone import tzp
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from tools.core.errors import Code, Failure
from tools.core.text import documents
from tools.mail.content.documents import text_of
from tools.mail.content.mime import file_at
from tools.mail.letter import File


def named(**entries):
    return DictionaryObject({NameObject(f"/{name}"): value for name, value in entries.items()})


def pdf(*pages, password=None):
    writer, out = PdfWriter(), BytesIO()
    for text in pages:
        page, stream = writer.add_blank_page(200, 200), DecodedStreamObject()
        font = named(Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
        page[NameObject("/Resources")] = named(Font=named(F=font))
        stream.set_data(f"BT /F 9 Tf ({text}) Tj ET".encode())
        page.replace_contents(stream.flate_encode())
    if password is not None:
        writer.encrypt(password, "owner")
    writer.write(out)
    return out.getvalue()


def packed(xml):
    out = BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", xml)
    return out.getvalue()


def read(name, content, media_type="application/octet-stream"):
    return text_of(File(name, media_type, content))


def test_pdf_is_known_by_suffix_or_type():
    assert read("A.PDF", pdf("Gate 4", "Seat 9")) == "Gate 4\n\nSeat 9"
    assert read("a", pdf("Gate 4", password=""), "Application/PDF") == "Gate 4"


def test_a_scanned_page_among_others_is_named():
    assert read("a.pdf", pdf("Gate 4", "")) == "Gate 4\n\n[Page 2 has no text. It may be a scan.]"


@pytest.mark.parametrize(("limit", "value"), [("MAX_PAGES", 2), ("MAX_INSTRUCTIONS", 9)])
def test_a_long_pdf_ends_with_a_mark(monkeypatch, limit, value):
    monkeypatch.setattr(documents, limit, value)
    assert read("a.pdf", pdf("a", "b", "c")) == f"a\n\nb\n\n{documents.CUT}"


def test_word_file_is_read_in_order_with_tables_and_without_hidden_text():
    document, out = docx.Document(), BytesIO()
    document.sections[0].header.paragraphs[0].text = "Example Ltd"
    document.add_paragraph("Invoice").add_run("secret").font.hidden = True
    for cell, text in zip(document.add_table(1, 2).rows[0].cells, ["Total", "5 €"], strict=True):
        cell.text = text
    document.add_paragraph("Thanks")
    document.save(out)
    assert read("a.Docx", out.getvalue()) == "Example Ltd\n\nInvoice\nTotal | 5 €\nThanks"


def test_tracked_changes_are_read_as_accepted():
    xml = "<d xmlns='w'><p><del><r><t>May</t></r></del><ins><r><t>June</t></r></ins></p></d>"
    assert read("a.docx", packed(xml)) == "June"


def test_text_attachment_is_read_in_its_declared_charset():
    raw = "Content-Type: text/csv; charset=windows-1251; name=a.csv\n\nИтого;5\r\nб;6".encode("cp1251")
    assert text_of(file_at(raw, 0)) == "Итого;5\nб;6"


def test_html_and_mail_attachments_lose_their_hidden_text():
    page = b"<p>Hello<p hidden>secret"
    assert read("a.HTM", page) == "Hello"
    mail = b"From: a@example.com\nSubject: Hi\nDate: 4 May 2026\nContent-Type: text/html\n\n" + page
    assert read("a.eml", mail) == "From: a@example.com\nSubject: Hi\nDate: 4 May 2026\n\nHello"


def test_invitation_reads_as_events():
    source = (
        "BEGIN:VCALENDAR\nMETHOD:REQUEST\nBEGIN:VEVENT\nSUMMARY:Lunch\\, late\nLOCATION:Café\n"
        "DTSTART;TZID=Europe/Lisbon:20260504T130000\nDURATION:PT1H\nRRULE:FREQ=WEEKLY\nEXDATE:20260511T120000Z\n"
        "ATTENDEE;CN=Ann;PARTSTAT=ACCEPTED:mailto:ann@example.com\nEND:VEVENT\nBEGIN:VEVENT\nSUMMARY:Trip\n"
        "DTSTART;VALUE=DATE:20260505\nDTEND;VALUE=DATE:20260507\nEND:VEVENT\nEND:VCALENDAR\n"
    )
    assert read("a.ics", source.encode()) == (
        "An invitation.\n\nEvent: Lunch, late\nStarts: Mon 2026-05-04 13:00 (Europe/Lisbon)\nLasts: 1:00:00\n"
        "Repeats: FREQ=WEEKLY\nExcept on: Mon 2026-05-11 12:00 (UTC)\nGuest: Ann <ann@example.com> (accepted)\n"
        "Where: Café\n\nEvent: Trip\nStarts: Tue 2026-05-05 (all day)\nEnds: Wed 2026-05-06 (all day)"
    )


@pytest.mark.parametrize(
    ("name", "make", "reason"),
    [
        ("a.pptx", lambda: b"canary", "kind of file"),
        ("a.pdf", lambda: pdf("canary", password="x"), "password"),
        ("a.pdf", lambda: pdf(""), "scan"),
        ("a.pdf", lambda: b"canary", "broken"),
        ("a.pdf", lambda: pdf("x" * documents.MAX_STREAM_BYTES), "too large"),
        ("a.docx", lambda: b"\xd0\xcf\x11\xe0canary", "password"),
        ("a.docx", lambda: packed("<canary"), "broken"),
        ("a.docx", lambda: packed(" " * (documents.MAX_XML_BYTES + 1)), "too large"),
        ("a.docx", lambda: packed(f"<d>{'<r/>' * documents.MAX_XML_TAGS}</d>"), "too large"),
        ("a.txt", lambda: b"", "is empty"),
        ("a.txt", lambda: bytes(range(256)) * 4, "charset"),
        ("a.ics", lambda: b"canary", "broken"),
        ("a.ics", lambda: b"BEGIN:VCALENDAR\nEND:VCALENDAR", "no events"),
    ],
)
def test_unreadable_file_says_why_and_leaks_nothing(name, make, reason, caplog):
    with pytest.raises(Failure, match=reason) as failure:
        read(name, make())
    assert failure.value.code is Code.INVALID
    assert "canar" not in failure.value.message + caplog.text


def test_a_strangers_time_zone_is_resolved_but_not_remembered():
    source = (
        "BEGIN:VCALENDAR\nBEGIN:VTIMEZONE\nTZID:Theirs\nBEGIN:STANDARD\nDTSTART:19700101T000000\nTZOFFSETFROM:+0300\n"
        "TZOFFSETTO:+0300\nEND:STANDARD\nEND:VTIMEZONE\nBEGIN:VEVENT\nDTSTART;TZID=Theirs:20260504T130000\n"
        "END:VEVENT\nEND:VCALENDAR\n"
    )
    assert read("a.ics", source.encode()).endswith(
        "Starts: Mon 2026-05-04 13:00 (Theirs: UTC+03:00, as in Asia/Riyadh)"
    )
    assert tzp.timezone("Theirs") is None
    undefined = source.replace("TZID=Theirs", "TZID=Other")
    assert read("a.ics", undefined.encode()).endswith("13:00 (Other, an unknown time zone)")


@pytest.mark.parametrize(
    ("line", "told"),
    [
        ('ATTENDEE;CN=Jo "J" Doe:mailto:jo@example.org', "Guest: jo@example.org"),
        ("ORGANIZER;CN=Doe; Jo:mailto:jo@example.org", "Organizer: jo@example.org"),
        ("LOCATION;foo:Room 2", "Where: Room 2"),
    ],
)
def test_malformed_line_in_a_bare_event_costs_only_its_parameters(line, told):
    event = f"BEGIN:VEVENT\r\nSUMMARY:Review\r\nDTSTART:20270114T090000Z\r\n{line}\r\nEND:VEVENT\r\n"
    text = text_of(File("invite.ics", "text/calendar", event.encode()))
    assert text == f"Event: Review\nStarts: Thu 2027-01-14 09:00 (UTC)\n{told}"
