"""Reading .vcf files as apps export them and as people mangle them."""

from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.cards import ANDROID, APPLE, GOOGLE, OUTLOOK, card
from tools.people.contacts import birthday, vcard
from tools.people.contacts.birthday import Birthday
from tools.people.contacts.contact import Contact, Phone
from tools.people.contacts.merging import Saved, merged

EXPORTS = {
    "apple": (
        APPLE,
        ("Dr. Jürgen Müller", ("Jogi", "JM"), ("juergen@example.org", "jm@example.net"), "Müller, Roth & Co, Einkauf"),
        [("+49 170 5550101", "mobile")],
        Birthday(3, 9),
    ),
    "google": (
        GOOGLE,
        ("Zoë Nakamura", (), ("zoe@example.com",), "Lumo"),
        [("+1 202-555-0102", "mobile")],
        Birthday(2, 29),
    ),
    "android": (
        ANDROID,
        ("Ольга Иванова", ("Olya",), ("olga@example.org",), ""),
        [("+7 900 555-01-03", "mobile"), ("555-01-13", "")],
        Birthday(7, 21, 1985),
    ),
    "outlook": (
        OUTLOOK,
        ("Łukasz Wałęsa", (), ("lukasz@example.net",), "Nordbau, Sales"),
        [("(022) 555 01 04", "work")],
        Birthday(11, 30, 1970),
    ),
}


def only(content):
    cards = vcard.parse(content if isinstance(content, bytes) else content.encode())
    assert cards.flaws == []
    [contact] = cards.contacts
    return contact


@pytest.mark.parametrize("app", EXPORTS)
def test_each_apps_export_reads(app):
    content, texts, phones, born = EXPORTS[app]
    contact = only(content)
    assert (contact.name, contact.nicknames, contact.addresses, contact.organization) == texts
    assert [(phone.number, phone.kind) for phone in contact.phones] == phones
    assert contact.birthday == born


def test_files_in_several_charsets_can_be_joined():
    parts = [APPLE, OUTLOOK, GOOGLE, ANDROID]
    assert vcard.parse(b"\xef\xbb\xbf".join(part.strip() for part in parts)).contacts == [only(each) for each in parts]


@pytest.mark.parametrize("charset", ["utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r", "\r\n", " \r\n"])
def test_however_an_editor_saved_it(charset, newline):
    assert only(GOOGLE.decode().replace("\r\n", newline).encode(charset)) == only(GOOGLE)


def test_spaces_after_a_soft_line_break_are_padding():
    assert only(ANDROID.replace(b"=\r\n", b"=  \r\n")) == only(ANDROID)


def test_label_is_not_believed_against_valid_utf8():
    assert only(OUTLOOK.decode("cp1250").encode()) == only(OUTLOOK)


def test_version_4_and_cards_without_a_full_name():
    lines = 'TEL;VALUE=uri;TYPE="voice,cell":tel:+1-202-555-0100;ext=7', "EMAIL:b@x.org", "EMAIL;PREF=1:mailto:a@x.org"
    contact = only(card("", "N:Ek;Bo;;;", *lines, version="4.0"))
    assert (contact.name, contact.addresses) == ("Bo Ek", ("a@x.org", "b@x.org"))
    assert contact.phones == (Phone("+1-202-555-0100 x7", "mobile"),)
    assert only(card("", "ORG:Garage Roth;", "TEL:5550100")).label == "Garage Roth"


@given(st.integers(1, 40))
def test_line_may_be_folded_anywhere_even_inside_a_letter(width):
    line = "FN:Ольга 山田 Müller 🙂".encode()
    folded = b"\r\n ".join(line[start : start + width] for start in range(0, len(line), width))
    assert only(b"BEGIN:VCARD\r\n" + folded + b"\r\nEND:VCARD").name == "Ольга 山田 Müller 🙂"


@given(st.binary(max_size=60), st.integers(0, len(ANDROID)))
def test_whatever_spoils_one_card_leaves_its_neighbours(junk, place):
    contacts = vcard.parse(APPLE + ANDROID[:place] + junk + b"\r\n" + OUTLOOK).contacts
    assert (contacts[0], contacts[-1]) == (only(APPLE), only(OUTLOOK))


def test_each_loss_is_named():
    cut = "BEGIN:VCARD\r\nFN:Cut Off\r\nEMAIL:cut@example.co\r\n"
    details = card("Bo Ek", "ann lee@example.org", "Bo <bo@example.org>", "BDAY:03/04/1985")
    cards = vcard.parse((cut + card("") + card("Broken", 'EMAIL;TYPE="work:x@example.org') + details).encode())
    assert [(each.name, each.addresses, each.birthday) for each in cards.contacts] == [
        ("Bo Ek", ("bo@example.org",), None)
    ]
    assert [(flaw.kind, flaw.card) for flaw in cards.flaws] == [
        ("cut_off", 1),
        ("empty", 2),
        ("broken", 3),
        ("address", 4),
        ("birthday", 4),
    ]
    assert [flaw.kind for flaw in vcard.parse(b"Name,Phone\nBo,5550100\n").flaws] == ["no_cards"]


def test_cards_beyond_the_limit_are_said(monkeypatch):
    monkeypatch.setattr(vcard, "MOST_CARDS", 2)
    cards = vcard.parse((card("Bo") * 3).encode())
    assert (len(cards.contacts), [flaw.kind for flaw in cards.flaws]) == (2, ["too_many"])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1985-03-09T00:00:00Z", Birthday(3, 9, 1985)),
        ("9.3.1985", Birthday(3, 9, 1985)),
        ("3/29/1985", Birthday(3, 29, 1985)),
        ("--03-09", Birthday(3, 9)),
        ("0000-03-09", Birthday(3, 9)),
        ("1900-03-09", Birthday(3, 9)),
        ("1985", None),
    ],
)
def test_forms_of_a_birthday(text, expected):
    assert birthday.parse(text) == expected


@given(st.dates(date(2000, 1, 1), date(2000, 12, 31)), st.sampled_from([2027, 2028, 2100]))
def test_every_birthday_falls_on_one_day_of_each_year(born, year):
    kept = Birthday(born.month, born.day)
    days = map(date.fromordinal, range(date(year, 1, 1).toordinal(), date(year + 1, 1, 1).toordinal()))
    assert [day for day in days if kept.key in birthday.keys_on(day)] == [kept.in_year(year)]


HOME = (Phone("030 5550100"),)
MAY = Birthday(5, 1)


@pytest.mark.parametrize(
    ("one", "other", "other_source", "people"),
    [
        (Contact("Ann Lee", phones=HOME), Contact("Lee, Ann", phones=(Phone("+49 30 555 0100"),)), "google", 1),
        (Contact("Ann Lee", phones=HOME), Contact("Ann Lee", addresses=("a@x.org",)), "google", 1),
        (Contact("Ann", addresses=("a@x.org",)), Contact("Ann Lee", addresses=("a@x.org",)), "files", 1),
        (Contact("Mum", phones=HOME, birthday=MAY), Contact("Eva Lee", phones=HOME, birthday=MAY), "google", 1),
        (Contact("Tim Lee", phones=HOME, birthday=MAY), Contact("Tom Lee", phones=HOME, birthday=MAY), "files", 2),
        (Contact("Ann Lee", addresses=("a@x.org",)), Contact("Bo Lee", addresses=("a@x.org",)), "google", 2),
        (Contact("Ann Lee", addresses=("a@x.org",)), Contact("Ann Lee", addresses=("b@x.org",)), "google", 2),
    ],
)
def test_two_cards_of_one_person_merge_but_families_and_namesakes_do_not(one, other, other_source, people):
    assert len(merged([Saved(one, ("files",)), Saved(other, (other_source,))])) == people
