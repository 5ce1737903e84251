import pytest

from tools.core.errors import Failure
from tools.people.owner import ADDRESSES, NAME, OwnAddresses


def test_tags_and_gmails_dots_are_the_same_mailbox():
    own = OwnAddresses(["me@example.org", "first.last@gmail.com"])
    assert all(each in own for each in ("Me+hut@example.org", "firstlast+a@googlemail.com"))
    assert not any(each in own for each in ("m.e@example.org", "me@example.net", "some@example.org", ""))


@pytest.mark.parametrize(
    "typed",
    [
        "a@example.org, b@example.net",
        "A@Example.org b@example.net a@example.org",
        "a@example.org;\nb@example.net.",
        "a@example.org and mailto:b@example.net",
        '"Shop, The" <a@example.org>, My Old One <b@example.net>',
        "a@example.org Old<b@example.net>",
    ],
)
def test_addresses_are_read_as_people_type_them(typed):
    parsed = ADDRESSES.parse(typed)
    assert parsed == ("a@example.org", "b@example.net") == ADDRESSES.parse(ADDRESSES.show(parsed))


@pytest.mark.parametrize(
    ("preference", "typed", "reason"),
    [(ADDRESSES, "a@example.org, b@example", "“b@example” is no"), (NAME, "Me <me@example.org>", "name alone")],
)
def test_slip_is_named(preference, typed, reason):
    with pytest.raises(Failure, match=reason):
        preference.parse(typed)


def test_none_clears_both():
    assert (NAME.parse("none"), ADDRESSES.parse("none")) == ("", ())
