"""Every part of a mail can seal it."""

import pytest

from tests import letters
from tools.core.privacy.sealing.assessment import Assessment
from tools.mail.content.mime import parse
from tools.mail.letter import Attachment, File, Head, Letter, Person
from tools.mail.triage.files import checked_text
from tools.mail.triage.sealing import assess_letter, blanked_letter

CODE = "Your login code is 482913"
LINK = "Continue (https://example.com/reset-password?token=Zk3Qp8Lm2Xv9)"


def letter(subject="Hello", file=None, **parts):
    files = (Attachment(file, "application/pdf", 10),) if file else ()
    return Letter(Head(subject=subject, attachments=files), **parts)


def should_seal(letter):
    return assess_letter(letter).sure


@pytest.mark.parametrize("secret", [CODE, LINK])
@pytest.mark.parametrize("part", ["subject", "text", "history", "unseen"])
def test_secret_in_any_part_seals(part, secret):
    assert should_seal(letter(**{part: secret}))


def test_code_in_an_attachment_name_seals():
    assert should_seal(letter(file="verification_code_482913.pdf"))


@pytest.mark.parametrize("part", ["text", "history", "unseen"])
def test_subject_says_what_a_bare_value_is(part):
    assert should_seal(letter("Your verification code", **{part: "482913"}))
    assert assess_letter(letter("Your order number", **{part: "482913"})) == Assessment()


def test_text_says_what_the_value_in_the_subject_is():
    assert should_seal(letter("482913", text="Your login code is in the subject."))


def test_booking_with_its_invoice_stays_readable():
    text = "Confirmation code: HX4K2P\nManage it (https://example.com/trips/Zk3Qp8Lm2Xv9)"
    assert assess_letter(letter("Your Lisbon booking", "invoice_482913.pdf", text=text, unseen=text)) == Assessment()


@pytest.mark.parametrize(("text", "seals"), [(CODE, True), (LINK, True), ("Invoice 482913\nTotal 120.00", False)])
def test_attachment_text_is_judged_by_the_same_rules(text, seals):
    checked = checked_text(File("a.txt", "text/plain", text.encode()))
    assert (checked.text, checked.found) == (text, Assessment(sure=seals))


def test_suspect_value_is_blanked_in_every_part():
    whole = letter("730164", "730164.txt", text="Tunnus:\n\n730164", history="> 730 164", unseen="730164")
    left = blanked_letter(whole, assess_letter(whole).suspects)
    assert "164" not in repr(left) and left.text == "Tunnus:\n\n[hidden]"


@pytest.mark.parametrize(
    ("sender", "suspects"),
    [
        (Person("posti@lumo.example", "Lumo"), ("Wd81Kq03ZpLx7v",)),
        (Person("no-reply@lumo.example", "Aino Virta"), ("Wd81Kq03ZpLx7v",)),
        (Person("aino.virta@example.net", "Aino Virta"), ()),
        (Person("kettu77@gmail.com", "Aino Virta"), ()),
    ],
)
def test_opaque_link_is_suspect_from_a_program_and_not_from_a_person(sender, suspects):
    mail = Letter(Head(subject="Tässä", sender=sender), "Avaa tästä: https://lumo.example/x/Wd81Kq03ZpLx7v")
    assert assess_letter(mail) == Assessment(suspects=suspects)


def test_mail_servers_error_number_is_no_code():
    status = "5.1.2\nDiagnostic-Code: smtp; 5590217 lookup of example.invalid answered with code NXDOMAIN 5590217"
    report = letters.bounce(letters.own("Seeds"), "jo@example.invalid", status=status)
    assert assess_letter(parse(report, None)) == Assessment()
