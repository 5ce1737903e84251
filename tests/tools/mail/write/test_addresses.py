"""Reading recipients."""

import pytest

from tools.core.errors import Failure
from tools.mail.write import addresses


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
