"""Every part of a mail can seal it."""

import pytest

from tools.mail.letter import Attachment, File, Head, Letter
from tools.mail.triage.sealing import checked_text, should_seal

CODE = "Your login code is 482913"
LINK = "Continue (https://example.com/reset-password?token=Zk3Qp8Lm2Xv9)"


def letter(subject="Hello", file=None, **parts):
    files = (Attachment(file, "application/pdf", 10),) if file else ()
    return Letter(Head(subject=subject, attachments=files), **parts)


@pytest.mark.parametrize("secret", [CODE, LINK])
@pytest.mark.parametrize("part", ["subject", "text", "history", "unseen"])
def test_secret_in_any_part_seals(part, secret):
    assert should_seal(letter(**{part: secret}))


def test_code_in_an_attachment_name_seals():
    assert should_seal(letter(file="verification_code_482913.pdf"))


@pytest.mark.parametrize("part", ["text", "history", "unseen"])
def test_subject_says_what_a_bare_value_is(part):
    assert should_seal(letter("Your verification code", **{part: "482913"}))
    assert not should_seal(letter("Your order number", **{part: "482913"}))


def test_text_says_what_the_value_in_the_subject_is():
    assert should_seal(letter("482913", text="Your login code is in the subject."))


def test_booking_with_its_invoice_stays_readable():
    text = "Confirmation code: HX4K2P\nManage it (https://example.com/trips/Zk3Qp8Lm2Xv9)"
    assert not should_seal(letter("Your Lisbon booking", "invoice_482913.pdf", text=text, unseen=text))


@pytest.mark.parametrize(("text", "seals"), [(CODE, True), (LINK, True), ("Invoice 482913\nTotal 120.00", False)])
def test_attachment_text_is_judged_by_the_same_rules(text, seals):
    assert checked_text(File("a.txt", "text/plain", text.encode())) == (text, seals)
