"""Reading recipients, and noticing a domain that only looks familiar."""

import pytest

from tools.core.errors import Failure
from tools.mail.write import addresses


@pytest.mark.parametrize(
    "domain", ["examp1e.org", "exarnple.org", "exmaple.org", "example.org.mail.test", "xn--exmple-4nf.org"]
)
def test_look_alike_of_a_known_domain_is_named(domain):
    assert addresses.imitated(domain, ["other.test", "example.org"]) == "example.org"


@pytest.mark.parametrize("domain", ["example.org", "example.net", "sample.org"])
def test_known_or_plainly_other_domain_is_no_look_alike(domain):
    assert addresses.imitated(domain, ["example.org"]) is None


@pytest.mark.parametrize("subject", ["Hi\r\nBcc: eve@example.net", "Hi\u2028there", "Hi \u202eereht"])
def test_header_takes_one_plain_line(subject):
    with pytest.raises(Failure, match="one line"):
        addresses.header_text(subject, "subject")


@pytest.mark.parametrize(
    "recipient",
    ["ann@example.org\nBcc: eve@example.net", "eve@example.net, Ann <ann@example.org>", "ann@straße.example", "Ann"],
)
def test_recipient_is_exactly_one_address(recipient):
    with pytest.raises(Failure, match="must be one"):
        addresses.parse(recipient, "to")
