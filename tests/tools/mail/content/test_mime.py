import base64
from contextlib import suppress
from email.message import EmailMessage

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tools.core.errors import Code, Failure
from tools.core.text.clean import clean
from tools.core.text.documents import CUT
from tools.mail.content import parts
from tools.mail.content.html import dom
from tools.mail.content.mime import file_at, parse, parse_head
from tools.mail.letter import Attachment, File, Person


def read(source):
    return parse(source.encode() if isinstance(source, str) else source, None)


def head(lines):
    return read(f"{lines}\n\nHello").head


def multipart(kind, *pieces):
    body = "".join(f"--{kind}\n{piece}\n" for piece in pieces)
    return f"Content-Type: multipart/{kind}; boundary={kind}\n\n{body}--{kind}--\n"


def html(source):
    return f"Content-Type: text/html\n\n{source}"


def picture(cid, size):
    data = base64.b64encode(bytes(size)).decode()
    return f"Content-Type: image/png; name={cid}.png\nContent-ID: <{cid}>\nContent-Transfer-Encoding: base64\n\n{data}"


@pytest.mark.parametrize(
    ("label", "codec", "text"),
    [
        ("ISO-2022-JP", "iso2022_jp", "東京の会議"),
        ("gb2312", "gbk", "朱镕基的會議"),
        ("windows-1251", "cp1251", "Привет"),
        ("iso-8859-1", "cp1252", "“5 €”"),
        ("ks_c_5601-1987", "cp949", "똠방각하"),
        ("Windows-31J", "cp932", "①東京"),
        ("iso-8859-8-i", "iso8859-8", "שלום"),
        ("us-ascii", "utf-8", "café"),
        ("no-such-charset", "utf-8", "café"),
        ("zlib", "utf-8", "café"),
        ("unicode_escape", "utf-8", r"\x41"),
    ],
)
def test_charset_labels_are_read_as_senders_mean_them(label, codec, text):
    data = text.encode(codec)
    top = f"Subject: =?{label}?B?{base64.b64encode(data).decode()}?=\nContent-Type: text/plain; charset={label}\n\n"
    letter = read(top.encode() + data)
    assert (letter.head.subject, letter.text) == (text, text)


def test_html_may_declare_its_own_charset():
    assert read(html('<meta charset="koi8-r">Привет').encode("koi8-r")).text == "Привет"


@pytest.mark.parametrize(
    ("written", "subject"),
    [
        ("Grüße 東京", "Grüße 東京"),
        ("=?utf-8?Q?Gr=C3?=\n =?UTF-8?Q?=BC=C3=9Fe_an?= Ann", "Grüße an Ann"),
        ("=?utf-8*en?B?SGk?=", "Hi"),
        ("東京 =?utf-8?Q?f=C3=BCr?= Zoë", "東京 für Zoë"),
        ("=?utf-8?B?S?=", "=?utf-8?B?S?="),
        ("=?utf-8?Q?a=0D=0ABcc:_b=E2=80=AE?=", "a Bcc: b"),
        ("x" * 5000, "x" * 999 + "…"),
    ],
)
def test_subject_is_one_clean_bounded_line(written, subject):
    assert head(f"Subject: {written}").subject == subject


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ('"Doe, Jo" <Jo@Example.com>, b@example.com', ["Doe, Jo <jo@example.com>", "b@example.com"]),
        ("Doe, Jo <jo@example.com>; b@example.com", ["Doe, Jo <jo@example.com>", "b@example.com"]),
        (
            "Team: a@example.com, B <b@example.com>;, c@example.com",
            ["a@example.com", "B <b@example.com>", "c@example.com"],
        ),
        ("Builds [bot] <a@example.com>", ["Builds [bot] <a@example.com>"]),
        ("MAILER-DAEMON", ["MAILER-DAEMON"]),
        ("undisclosed-recipients:;", []),
        ("a@example.com (Ann)", ["Ann <a@example.com>"]),
        ("a@example.com,, b@example.com,", ["a@example.com", "b@example.com"]),
        ('"Ann <a@example.com>, Bo <b@example.com', ["Ann <a@example.com>", "Bo <b@example.com>"]),
        ("=?utf-8?Q?Nov=C3=A1k?= <n@example.org>", ["Novák <n@example.org>"]),
    ],
)
def test_address_lists_are_read_even_when_broken(written, expected):
    assert [str(person) for person in head(f"To: {written}").to] == expected


@pytest.mark.parametrize(
    "name",
    [
        '"<boss@example.com>,"',
        "=?utf-8?Q?=3Cboss=40example.com=3E=2C?=",
        "=?utf-8?Q?boss@example.com?=",
        "boss@example.com",
        'boss@example.com "," (;)',
        "boss@example.com:",
    ],
)
def test_a_name_never_becomes_the_address(name):
    assert head(f"From: {name} <eve@example.org>").sender.address == "eve@example.org"


def test_a_broken_header_loses_neither_the_others_nor_the_text():
    letter = read(f"From x Mon\nTo: {'(' * 5000}\nno colon here\nContent-Type: ;;\nFrom: a@example.com\n\nHello")
    assert (letter.head.sender, letter.text) == (Person("a@example.com"), "Hello")


def test_lines_that_end_in_a_bare_carriage_return_are_lines():
    letter = parse(b"From: a@example.com\rSubject: Lunch\r\rHello\rAnn", None)
    assert (letter.head.subject, letter.text) == ("Lunch", "Hello\nAnn")


def test_a_soft_line_break_may_be_padded():
    assert read("Content-Transfer-Encoding: Quoted-Printable\n\nCode 481= \t\r\n516").text == "Code 481516"


def test_the_head_alone_keeps_a_folded_last_header():
    assert parse_head(b"Subject: One\r\n two\r\n\r\nHello", None).subject == "One two"


def test_references_keep_the_first_and_the_latest():
    ids = [f"<{number}@example.com>" for number in range(100)]
    found = head(f"References: {' '.join(ids)}\nIn-Reply-To: <99@example.com> <new@example.com>").references
    assert found == (ids[0], *ids[62:], "<new@example.com>")


def test_list_headers_are_read_from_the_head_alone():
    found = parse_head(
        b"List-Unsubscribe: <mailto:off@example.com>, <javascript:x>,\r\n <https://example.com/\r\n off>\r\n"
        b"List-Unsubscribe-Post: List-Unsubscribe=One-Click\r\nList-Post: <mailto:All@example.com?subject=x>\r\n"
        b"Message-ID: one@example.com\r\nX-Secretary-Id: m1\r\nContent-Type: application/pdf",
        None,
    )
    assert found.unsubscribe == ("mailto:off@example.com", "https://example.com/off")
    assert (found.bulk, found.one_click, found.list_address) == (True, True, "all@example.com")
    assert (found.message_id, found.marker, found.attachments) == ("<one@example.com>", "m1", ())


@pytest.mark.parametrize(
    ("line", "automatic"),
    [
        ("Auto-Submitted: auto-replied", True),
        ("Return-Path: <>", True),
        ("Auto-Submitted: No", False),
        ("To: a", False),
    ],
)
def test_mail_from_a_program_is_marked(line, automatic):
    assert head(line).automatic is automatic


def test_flowed_lines_are_joined_within_one_quotation_depth():
    source = "Content-Type: text/plain; format=flowed\n\n> Is it \n> on? \nYes, at \nsix.\n From me\n-- \nAnn"
    assert read(source).text == "> Is it on?\nYes, at six.\nFrom me\n--\nAnn"
    assert read("Content-Type: text/plain; format=Flowed; DelSp=Yes\n\n東 \n京").text == "東京"


def test_the_plain_alternative_is_read_and_the_html_is_unseen():
    link = f"https://example.com/{'x' * 200}"
    letter = read(multipart("alternative", "\nPay by *3 May*", html(f'<a href="{link}">Pay</a> by 3 May')))
    assert (letter.text, letter.unseen) == ("Pay by *3 May*", f"Pay ({link}) by 3 May")


@pytest.mark.parametrize(
    "plain",
    [
        "",
        "View this email in your browser: https://example.com/1",
        "Ihr Programm kann kein HTML anzeigen.",
        f"Your bill https://example.com/{'x' * 200}",
        "<p>Please pay your bill by 3 May</p>",
    ],
)
def test_the_html_is_read_when_the_plain_alternative_is_a_stub(plain):
    letter = read(multipart("alternative", f"\n{plain}", html("<p>Please pay your bill by 3 May")))
    assert (letter.text, letter.unseen) == ("Please pay your bill by 3 May", plain)


def test_a_footer_beside_both_alternatives_does_not_hide_a_stub():
    footer = "You are on this list. " * 20 + "Bye"
    body = multipart("alternative", "\nBill", multipart("related", html("Pay by 3 May"), picture("a", 9)))
    assert read(multipart("mixed", body, f"\n{footer}")).text == f"Pay by 3 May\n\n{footer}"


def test_plain_alternative_stands_in_for_html_without_text():
    assert read(multipart("alternative", "\nPay by 3 May", html("<img src=x>"))).text == "Pay by 3 May"


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_inline_texts_are_joined_around_an_attachment(ending):
    raw = multipart("mixed", "\nOne\n--mixedness", picture("a", 9), html("Two")).replace("\n", ending).encode()
    letter = read(raw)
    assert (letter.text, letter.head.attachments) == ("One\n--mixedness\n\nTwo", (Attachment("a.png", "image/png", 9),))
    assert file_at(raw, 0) == File("a.png", "image/png", bytes(9))


def test_missing_boundaries_lose_no_text():
    assert read("Content-Type: multipart/mixed; boundary=b\n\n--b\n\nHello").text == "Hello"
    assert read("Content-Type: multipart/mixed; boundary=b\n\nHello").text == "Hello"


def test_logos_are_not_attachments_but_photos_are():
    page = html('Hi<img src="cid:logo"><img src="CID:photo">')
    raw = multipart("related", page, picture("logo", 900), picture("photo", 90_000), picture("unused", 9)).encode()
    assert [each.name for each in read(raw).head.attachments] == ["photo.png", "unused.png"]
    assert file_at(raw, 0).name == "photo.png"
    for index in (-1, 2):
        with pytest.raises(Failure) as failure:
            file_at(raw, index)
        assert failure.value.code is Code.NOT_FOUND


@pytest.mark.parametrize(
    ("parameter", "name"),
    [
        ("filename*0*=utf-8''%E6%9D%B1; filename*1=.pdf", "東.pdf"),
        ("filename*=windows-1251''%D1%F7%E5%F2.pdf", "Счет.pdf"),
        ('filename="=?utf-8?Q?f=C3=BCr.pdf?="', "für.pdf"),
        ('filename="für; dich.pdf"', "für; dich.pdf"),
        ('filename="../../etc/a\u202e.pdf"', "a.pdf"),
        ('filename=".."', "attachment.pdf"),
        ("filename*=a; filename*0=b", "attachment.pdf"),
        (f"filename={'a' * 500}.pdf", f"{'a' * 129}…{'a' * 16}.pdf"),
    ],
)
def test_attachment_names(parameter, name):
    found = head(f"Content-Type: application/pdf\nContent-Disposition: attachment; {parameter}").attachments
    assert [each.name for each in found] == [name]


def test_attached_mail_and_text_files_reach_the_sealing_rules_only():
    inner = "Subject: Your code\n\n481516"
    note = "Content-Type: application/octet-stream; name=Note.TXT\n\n2342"
    raw = multipart("mixed", "\nSee this", f"Content-Type: message/rfc822\n\n{inner}", note).encode()
    assert (read(raw).text, read(raw).unseen.split()) == ("See this", ["Your", "code", "481516", "2342"])
    assert file_at(raw, 0) == File("message.eml", "message/rfc822", inner.encode())


def test_a_mail_attached_in_base64_is_opened():
    inner = b"Subject: Code\n\n481516"
    raw = b"Content-Type: message/rfc822\nContent-Transfer-Encoding: base64\n\n" + base64.b64encode(inner)
    assert (read(raw).unseen.split(), file_at(raw, 0).content) == (["Code", "481516"], inner)


def test_mail_attached_a_thousand_deep_is_still_read():
    assert read("Content-Type: message/rfc822\n\n" * 1000 + "Subject: x\n\n481516").unseen.endswith("481516")


def test_an_invitation_is_listed_once():
    body = multipart("alternative", "\nLunch?", "Content-Type: text/calendar\n\nBEGIN:VCALENDAR")
    assert [each.name for each in read(body).head.attachments] == ["invitation.ics"]
    both = read(multipart("mixed", body, "Content-Type: application/ics; name=invite.ics\n\nBEGIN:VCALENDAR"))
    assert (both.text, [each.name for each in both.head.attachments]) == ("Lunch?", ["invite.ics"])


@pytest.mark.parametrize(
    "source",
    [
        "",
        "canary",
        multipart("mixed", *["\ncanary"] * (parts.MAX_PARTS + 1)),
        "".join(f"Content-Type: multipart/mixed; boundary=b{n}x\n\n--b{n}x\n" for n in range(2000)),
        "A: canary\n" * (parts.MAX_HEADERS + 1),
        "A: canary" + "x" * parts.MAX_HEAD_BYTES,
        "A: canary\n" + "\n\r" * parts.MAX_LINES,
        "".join(f"Content-Type: multipart/mixed; boundary=b{n}x\n\n--b{n}x\n" for n in range(20)) + "\n" * 200_000,
    ],
    ids=["empty", "no headers", "parts", "nesting", "headers", "head size", "lines", "nested lines"],
)
def test_unreadable_mail_fails_in_our_words(source):
    with pytest.raises(Failure) as failure:
        read(source)
    assert failure.value.code is Code.INVALID and "canary" not in failure.value.message


@pytest.mark.parametrize(
    "source",
    [
        "To: a\n\nStart " + "x" * dom.MAX_CHARACTERS,
        html("Start" + "<br>" * (dom.MAX_TAGS + 1)),
        html("Start" + "<div>" * 20_000),
        html(f"Start<p {' '.join(f'a{n}' for n in range(50_000))}>"),
    ],
    ids=["characters", "tags", "depth", "attributes"],
)
def test_text_past_a_limit_ends_with_a_mark(source):
    text = read(source).text
    assert text.startswith("Start") and text.endswith(CUT)


def test_a_300_kb_table_is_read_whole():
    rows = "".join(f"<tr><td>Leg {number}</td><td>LIS</td></tr>" for number in range(8000))
    assert read(html(f"<table>{rows}</table>")).text.splitlines()[-1] == "Leg 7999 | LIS"


words = st.lists(st.text(st.characters(categories=["Lu", "Ll", "Nd"]), min_size=1), min_size=1).map(" ".join)


@given(words, st.binary(), st.sampled_from(["base64", "quoted-printable", "8bit"]))
def test_what_the_stdlib_writes_is_read_back(text, content, encoding):
    message = EmailMessage()
    message["From"] = "a@example.com"
    message.set_content(text, cte=encoding)
    message.add_attachment(content, "application", "pdf", filename=f"{text[:60]}.pdf")
    raw = message.as_bytes()
    assert (read(raw).text, file_at(raw, 0)) == (text, File(f"{text[:60]}.pdf", "application/pdf", content))


@given(st.lists(st.tuples(st.integers(0, 400), st.binary(max_size=6)), max_size=6))
def test_damaged_mail_gives_clean_text_or_a_failure(changes):
    raw = bytearray(b"Subject: =?utf-8?Q?a?=\n" + multipart("mixed", html("<b>Hi&#1;"), picture("a", 9)).encode())
    for position, junk in changes:
        raw[position : position + 1] = junk
    with suppress(Failure):
        letter = read(bytes(raw))
        whole = letter.text + letter.history + letter.unseen + letter.head.subject
        assert clean(whole) == whole and letter.head.model_dump_json()


@pytest.mark.parametrize("label", ["", "; charset=us-ascii", "; charset=utf-8", "; charset=unknown-8bit"])
@pytest.mark.parametrize(
    ("codec", "name", "subject", "text"),
    [
        ("cp1252", "Björn Weiß", "Grüße", "Die Miete für März beträgt 900 €."),
        ("koi8-r", "Иван", "Счёт", "Привет, встреча завтра в десять часов"),
    ],
)
def test_8_bit_mail_with_no_or_a_wrong_label_is_read(label, codec, name, subject, text):
    source = f"From: {name} <b@example.org>\nSubject: {subject}\nContent-Type: text/plain{label}\n\n{text}"
    letter = read(source.encode(codec))
    assert (letter.head.sender.name, letter.head.subject, letter.text) == (name, subject, text)


def test_8_bit_head_is_in_the_charset_of_the_text():
    source = "Subject: Usługa\nContent-Type: text/plain;\n charset=windows-1250\n\nTak"
    assert parse_head(source.encode("cp1250"), None).subject == "Usługa"


def test_one_damaged_byte_does_not_garble_the_rest():
    assert read("Subject: x\n\nGrüße ".encode() + b"\xff").text == "Grüße \ufffd"
