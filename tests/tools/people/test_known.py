"""Whom an unknown address could be taken for."""

import random

import pytest

from tools.people.known import Doubt, KnownPeople, Suspicion
from tools.people.likeness import one_slip, party

KNOWN = KnownPeople(
    [
        ("ann@example.org", "Ann Lee"),
        ("bo@gmail.com", "Bo"),
        ("help@telco.example", "Telco"),
        ("desk@bmw.example", "Support"),
    ]
)


@pytest.mark.parametrize(
    "domain",
    ["examp1e.org", "exarnple.org", "exmaple.org", "example.org.mail.test", "xn--exmple-4nf.org", "a.examp1e.org"],
)
def test_look_alike_of_a_known_domain_is_named(domain):
    assert KNOWN.of_sender(f"jo@{domain}", "Jo") == Suspicion(Doubt.LOOKALIKE, "example.org")
    assert KNOWN.of_recipient(f"jo@{domain}") == Suspicion(Doubt.LOOKALIKE, "example.org")


@pytest.mark.parametrize(
    ("address", "name", "known"),
    [
        ("x@evil.test", "Ann Lee", "ann@example.org"),
        ("x@evil.test", "LEE, Ann", "ann@example.org"),
        ("x@evil.test", "Dr. Ann M. Lee - Accounts", "ann@example.org"),
        ("x@evil.test", "Аnn Lее", "ann@example.org"),
        ("x@evil.test", "ann@example.org", "ann@example.org"),
        ("ann@example.net", "", "ann@example.org"),
        ("billing@evil.test", "Telco", "help@telco.example"),
    ],
)
def test_known_name_on_another_address_is_a_namesake(address, name, known):
    assert KNOWN.of_sender(address, name) == Suspicion(Doubt.NAMESAKE, known)


@pytest.mark.parametrize(
    ("address", "name"),
    [
        ("ann@example.org", "Anyone"),
        ("jo@example.org", "Jo"),
        ("a.lee@mail.example.org", "Ann Lee"),
        ("jo@sample.org", "Jo"),
        ("jo@ymail.com", "Jo"),
        ("jo@bmj.example", "Jo"),
        ("bo@other.test", "Bo"),
        ("hi@other.test", "Support"),
        ("billing@telco.example", "Telco"),
        ("", ""),
        ("jo@example.org.uk", "Jo"),
    ],
)
def test_ordinary_sender_raises_no_doubt(address, name):
    assert KNOWN.of_sender(address, name) is None


def test_slip_in_a_public_domain_counts_for_a_recipient():
    assert KNOWN.of_recipient("jo@gmial.com") == Suspicion(Doubt.LOOKALIKE, "gmail.com")


def test_one_party_has_many_addresses():
    assert party("a@x.flood.test") == party("b@y.flood.test") != party("a@other.test")
    assert party("j.o+1@gmail.com") == party("jo@gmail.com") != party("bo@gmail.com")
    assert party("a@shop.co.uk") != party("a@bank.co.uk")


def test_any_single_slip_is_one():
    chance = random.Random(1)
    for _ in range(500):
        word = "".join(chance.choices("abcdef", k=chance.randint(3, 9)))
        at = chance.randrange(len(word) - 1)
        swapped = word[:at] + word[at + 1] + word[at] + word[at + 2 :]
        for other in (word[:at] + word[at + 1 :], f"{word[:at]}x{word[at + 1 :]}", swapped):
            assert one_slip(word, other) and one_slip(other, word)
        assert not one_slip(word, f"xy{word[2:]}z")


def test_verified_program_of_a_service_or_of_a_known_firm_raises_no_doubt():
    assert KNOWN.of_sender("notifications@github.com", "Ann Lee", by_program=True) is None
    assert KNOWN.of_sender("no-reply@telco-mail.test", "Telco", by_program=True) is None
    assert KNOWN.of_sender("no-reply@evil.test", "Ann Lee", by_program=True).doubt == Doubt.NAMESAKE
    assert KNOWN.of_sender("jo@telco-billing.test", "Jo") == Suspicion(Doubt.LOOKALIKE, "telco.example")
