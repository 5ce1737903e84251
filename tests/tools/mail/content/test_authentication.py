import pytest

from tools.mail.content.mime import parse, parse_head

PASS = "dmarc=pass header.from=example.com"


def verdict(*results, sender="Ann <ann@example.com>", authority="mx.example.org"):
    raw = ("".join(f"Authentication-Results: {each}\r\n" for each in results) + f"From: {sender}\r\n\r\nHi").encode()
    found = parse(raw, authority).head.authentication
    assert parse_head(raw, authority).authentication is found
    return found


@pytest.mark.parametrize(
    ("results", "expected"),
    [
        ("spf=pass (a; b (c)) smtp.mailfrom=a=b@example.com;\r\n DMARC=Pass (p=NONE) header.from=Example.COM", "pass"),
        ('dkim=fail header.d=example.com; dkim/1 = pass header.d="example.com" header.b=ab/c=', "pass"),
        ("dkim=pass header.i=@example.com", "pass"),
        ("dkim=pass header.d=example.com; dmarc=fail header.from=example.com", "fail"),
        ("dmarc=fail header.from=example.net", "unknown"),
        ("dmarc=pass header.from=example.net", "unknown"),
        ("dmarc=pass", "unknown"),
        ("spf=pass smtp.mailfrom=example.com", "unknown"),
        ("dkim=pass header.d=example.net header.i=@example.com", "unknown"),
        ("dkim=pass header.d=example.net header.d=example.com", "unknown"),
        ("dkim=pass header.i=example.com@example.net", "unknown"),
        (f"arc=pass (i=1; {PASS} )", "unknown"),
        (f"spf=none (a \\); {PASS} )", "unknown"),
        (f"spf=none (never closed; {PASS}", "unknown"),
        (f'spf=pass smtp.mailfrom="; {PASS} "@example.net', "unknown"),
        ('dkim=pass reason=" header.d=example.com "', "unknown"),
    ],
)
def test_results_are_parsed_not_searched(results, expected):
    assert verdict(f"mx.example.org; {results}") == expected


@pytest.mark.parametrize(
    ("signer", "domain", "expected"),
    [
        ("example.com", "news.example.com", "pass"),
        ("example.co.uk", "news.example.co.uk", "pass"),
        ("co.uk", "example.co.uk", "unknown"),
        ("com", "example.com", "unknown"),
        ("ample.com", "example.com", "unknown"),
        ("a.example.com", "b.example.com", "unknown"),
        ("tenant.example.com", "example.com", "unknown"),
    ],
)
def test_a_signer_vouches_for_itself_and_what_is_below(signer, domain, expected):
    assert verdict(f"mx.example.org; dkim=pass header.d={signer}", sender=f"a@{domain}") == expected


@pytest.mark.parametrize(
    ("server", "authority", "expected"),
    [
        ("MX.example.org 1", "mx.Example.org", "pass"),
        ("mx7.example.org", "*.example.org", "pass"),
        ("badexample.org", "*.example.org", "unknown"),
        ("mx.example.org.example.net", "mx.example.org", "unknown"),
        ("(mx.example.org) example.net", "mx.example.org", "unknown"),
        ("mx.example.org", None, "unknown"),
    ],
)
def test_only_the_owners_server_counts(server, authority, expected):
    assert verdict(f"{server}; {PASS}", authority=authority) == expected


@pytest.mark.parametrize("top", ["mx.example.org; none", f"example.net; {PASS}", ""])
def test_a_lower_header_counts_for_nothing(top):
    assert verdict(top, f"mx.example.org; {PASS}") == "unknown"


@pytest.mark.parametrize(
    "sender",
    [
        "ann@example.com\r\nFROM : eve@example.net",
        "ann@example.com\r\nbroken line\r\nFrom: eve@example.net",
        "ann@example.com\r\r\nFrom: eve@example.net",
        "ann@example.com, bo@example.com",
        "eve@example.net <ann@example.com>",
        '"ann@example.com" <eve@example.net>',
        "",
    ],
)
def test_a_doubtful_sender_is_unknown(sender):
    assert verdict(f"mx.example.org; {PASS}", sender=sender) == "unknown"
