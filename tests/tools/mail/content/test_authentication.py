import pytest

from tools.mail.authority import usual_server
from tools.mail.content.authentication import Stamp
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


# Each provider's id, the headers that it writes above its DMARC result, and the server that writes that one.
SPREAD = [
    ("*.icloud.com", ["bimi.icloud.com; bimi=none", "arc.icloud.com; arc=none"], "dmarc.icloud.com"),
    (
        "*.messagingengine.com",
        [f"mx-01.messagingengine.com; {each}=none" for each in ("x-csa", "bimi", "arc")],
        "mx-01.messagingengine.com",
    ),
    ("mail.protonmail.ch", [f"mail.protonmail.ch; {each}=none" for each in ("spf", "dkim")], "mail.protonmail.ch"),
]


@pytest.mark.parametrize(("authority", "above", "server"), SPREAD)
def test_results_in_several_headers_are_read_down_to_the_first_for_dmarc(authority, above, server):
    def below(*results):
        return verdict(*above, *results, authority=authority)

    passed = f"{server}; {PASS}"
    assert below(passed) == "pass"
    assert below(f"{server}; dmarc=fail header.from=example.com", passed) == "fail"
    assert below(f"{server}; dmarc=none", passed) == "unknown"
    assert below(f"{server}; dkim=pass header.d=example.com") == "unknown"
    assert below("example.net; none", passed) == "unknown"
    assert below(f"{server}; spf=none (never closed", passed) == "unknown"
    assert below(f"{server}; spf=none\r\nReceived: from example.net", passed) == "unknown"
    assert verdict("example.net; none", *above, passed, authority=authority) == "unknown"


def test_one_of_the_providers_hosts_stands_for_all_but_another_providers_for_none():
    _, above, server = SPREAD[0]
    assert verdict(*above, f"{server}; {PASS}", authority="bimi.icloud.com") == "pass"
    assert verdict(*above, f"{server}; {PASS}", authority="*.messagingengine.com") == "unknown"


@pytest.mark.parametrize(("authority", "server"), [("*.yahoo.com", "atlas1.mail.yahoo.com"), ("gmx.net", "gmx.net")])
def test_a_provider_that_writes_one_header_gets_no_second(authority, server):
    assert verdict(f"{server}; dmarc=pass(p=REJECT) header.from=example.com;", authority=authority) == "pass"
    assert verdict(f"{server}; dkim=none", f"{server}; {PASS}", authority=authority) == "unknown"


def test_a_server_is_suggested_only_if_it_tops_nearly_all_mail_from_many_domains():
    def suggested(server, domains, unstamped=0):
        stamps = [Stamp(server, f"{number % domains}.example") for number in range(20)]
        return usual_server(stamps + [Stamp(None, "example.org")] * unstamped, "owner@example.com")

    assert suggested("mx.example.net", 8, unstamped=1) == "mx.example.net"
    assert suggested("mx.example.net", 8, unstamped=5) is None
    assert suggested("mx.example.net", 2) is None
    assert suggested("example.com", 8) is None
