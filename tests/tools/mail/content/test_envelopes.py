"""Signed mail, winmail.dat and reactions."""

import base64
import struct

import pytest
from asn1crypto import cms

from tests.letters import LOGIN, letter
from tools.core.errors import Failure
from tools.mail.content.documents import text_of
from tools.mail.content.html.original import original
from tools.mail.content.mime import file_at, parse
from tools.mail.triage.sealing import assess_letter

SMIME = "application/pkcs7-mime; smime-type=signed-data; name=smime.p7m"


def entity(content_type, content):
    return f"Content-Type: {content_type}\r\nContent-Transfer-Encoding: base64\r\n\r\n".encode() + base64.encodebytes(
        content
    )


def multipart(kind, *parts):
    body = b"".join(b"--cut\r\n" + part + b"\r\n" for part in parts)
    return f"Content-Type: multipart/{kind}; boundary=cut\r\n\r\n".encode() + body + b"--cut--\r\n"


def signed(content, content_type=SMIME):
    wrapped = {"content_type": "data", "content": content}
    data = {"version": "v1", "digest_algorithms": [], "encap_content_info": wrapped, "signer_infos": []}
    return entity(content_type, cms.ContentInfo({"content_type": "signed_data", "content": data}).dump())


def winmail(*files, body=None):
    def attribute(level, name, data):
        return struct.pack("<BII", level, name, len(data)) + data + struct.pack("<H", sum(data) % 65536)

    packed = struct.pack("<IH", 0x223E9F78, 1) + attribute(1, 0x69007, struct.pack("<II", 1252, 0))
    if body:
        packed += attribute(1, 0x2800C, body.encode("cp1252") + b"\0")
    for name, content in files:
        packed += attribute(2, 0x69002, bytes(14)) + attribute(2, 0x18010, name.encode("cp1252") + b"\0")
        packed += attribute(2, 0x6800F, content)
    return packed


def names(raw):
    return [each.name for each in parse(raw, None).head.attachments]


@pytest.mark.parametrize(
    "content_type", [SMIME, "application/x-pkcs7-mime", "application/octet-stream; name=smime.p7m"]
)
def test_mail_signed_as_one_blob_has_its_text_and_files(content_type):
    inner = letter("Inner", "The deed is ready.", files=[("fees.csv", "text/csv", b"Stamp;40")])
    raw = b"From: desk@example.org\r\nSubject: Deed\r\n" + signed(inner, content_type)
    read = parse(raw, None)
    assert (read.head.sender.address, read.head.subject, read.text) == (
        "desk@example.org",
        "Deed",
        "The deed is ready.",
    )
    assert names(raw) == ["fees.csv"] and text_of(file_at(raw, 0)) == "Stamp;40"
    assert b"The deed is ready." in original(raw)


def test_signed_document_and_what_cannot_be_opened_stay_attachments():
    assert names(signed(b"%PDF", "application/pkcs7-mime; name=deed.pdf.p7m")) == ["deed.pdf.p7m"]
    assert names(signed(b"no mail")) == names(entity(SMIME, b"broken")) == names(signed(None)) == ["smime.p7m"]
    assert names(entity("application/ms-tnef; name=winmail.dat", b"broken")) == ["winmail.dat"]


def test_detached_signature_is_no_attachment():
    raw = multipart("signed", entity("text/plain", b"Agreed."), entity("application/pkcs7-signature; name=a.p7s", b"x"))
    assert (parse(raw, None).text, names(raw)) == ("Agreed.", [])


@pytest.mark.parametrize(
    "raw", [entity(SMIME.replace("signed", "enveloped"), b"x"), multipart("encrypted", entity("text/plain", b"x"))]
)
def test_encrypted_mail_is_named_as_such(raw):
    with pytest.raises(Failure, match="encrypted"):
        parse(raw, None)


def test_files_in_winmail_are_the_mails_attachments():
    packed = winmail(("Menü.txt", "Käse für zwei".encode("cp1252")), ("map.pdf", b"%PDF"), body="Both are attached.")
    files = [("winmail.dat", "application/ms-tnef", packed), ("last.txt", "text/plain", b"Last")]
    raw = letter("Dinner", "Both are attached.", files=files)
    assert (parse(raw, None).text, names(raw)) == ("Both are attached.", ["Menü.txt", "map.pdf", "last.txt"])
    assert text_of(file_at(raw, 0)) == "Käse für zwei"
    assert (file_at(raw, 1).media_type, file_at(raw, 1).content) == ("application/pdf", b"%PDF")


def test_text_in_winmail_is_read_where_the_mail_has_no_other():
    raw = letter("Dinner", "", files=[("WINMAIL.DAT", "application/octet-stream", winmail(body="Grüße vom See"))])
    assert (parse(raw, None).text, names(raw)) == ("Grüße vom See", [])


@pytest.mark.parametrize(
    "raw",
    [
        signed(letter("Inner", LOGIN)),
        letter("Hi", files=[("winmail.dat", "application/ms-tnef", winmail(body=LOGIN))]),
        letter("Hi", files=[("winmail.dat", "application/ms-tnef", winmail(("a.txt", LOGIN.encode("utf-16"))))]),
    ],
    ids=["signed", "winmail text", "winmail file"],
)
def test_code_inside_an_envelope_seals(raw):
    assert assess_letter(parse(raw, None)).sure


@pytest.mark.parametrize(
    "raw",
    [
        multipart(
            "alternative",
            entity("text/plain", "👍".encode()),
            entity("text/vnd.google.email-reaction+json", '{"version": 1, "emoji": "👍"}'.encode()),
        ),
        b"Content-Disposition: reaction\r\n" + entity("text/plain", "👍".encode()),
    ],
    ids=["Gmail", "RFC 9078"],
)
def test_reaction_is_automatic_and_has_no_attachment(raw):
    read = parse(raw, None)
    assert (read.text, read.head.automatic, read.head.attachments) == ("👍", True, ())
