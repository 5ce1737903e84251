import asyncio
import gzip
import logging
import socket
import subprocess
import sys
import traceback

import aiohttp
import pytest
import trustme
from aiohttp.web import Response, StreamResponse
from hypothesis import given
from hypothesis import strategies as st

from tests.fakes.web import PUBLIC, PUBLIC_V6, Web
from tools.core.errors import Code, Failure
from tools.core.net.guarded_fetch import (
    DEADLINE,
    LONGEST_HEADER,
    LONGEST_URL,
    MOST_HEADERS,
    MOST_REDIRECTS,
    GuardedFetcher,
    UnfollowedRedirect,
    check,
)

HOST = "news.example.com"
SITE = f"https://{HOST}"
PAGE = f"{SITE}/canary-path"
LINK = f"{PAGE}?token=canary-query"
FORM = {"List-Unsubscribe": "One-Click"}
BODY = "List-Unsubscribe=One-Click"
NOT_PUBLIC = """
    0.0.0.0 127.0.0.1 10.0.0.7 172.16.0.7 192.168.1.7 169.254.0.7 100.64.0.7 192.0.0.100 192.0.2.7 192.88.99.7
    198.18.0.7 224.0.0.7 233.252.0.7 240.0.0.7 255.255.255.255
    :: ::1 fe80::7 fec0::7 fd00::7 ff02::1 ff0e::7 2001:db8::7 3fff::7 ::127.0.0.1 ::ffff:127.0.0.1 ::ffff:6440:7
    ::ffff:0:a00:7 64:ff9b::7f00:1 64:ff9b::10.0.0.7 64:ff9b:1::a00:7 2002:7f00:1:: 2001:0:a00:7::7
"""


@pytest.fixture
async def web(caplog):
    caplog.set_level(logging.DEBUG)
    async with Web() as web:
        yield web
    assert not any("canary" in caplog.handler.format(record) for record in caplog.get_records("call"))


@pytest.fixture
async def advance(monkeypatch):
    loop = asyncio.get_running_loop()

    def advance(seconds):
        before = loop.time
        monkeypatch.setattr(loop, "time", lambda: before() + seconds)

    return advance


async def failure_of(fetcher, url=LINK):
    """Whatever went wrong, the link is not in it."""
    with pytest.raises(Failure) as caught:
        await fetcher.post(url, FORM)
    assert "canary" not in "".join(traceback.format_exception(caught.value))
    assert caught.value.__context__ is None
    return caught.value


def seen(web):
    return [(each.method, each.url, each.body) for each in web.requests]


async def test_form_is_posted_once_to_the_checked_address(web):
    assert await web.fetcher.post(LINK, FORM) == 200
    assert seen(web) == [("POST", LINK, BODY)]
    assert web.requests[0].headers["Content-Type"] == "application/x-www-form-urlencoded"
    assert web.dialled == [(PUBLIC, 443)]


@pytest.mark.parametrize("status", [202, 304, 404, 429, 503])
async def test_status_is_handed_back_and_not_retried(web, status):
    web.answer(PAGE, status, {"Location": "/elsewhere"})
    assert await web.fetcher.post(LINK, FORM) == status
    assert len(web.requests) == 1


async def test_signed_token_arrives_as_written(web):
    await web.fetcher.post(f"{SITE}/a%2Fb/%7Ex/é?t=a%2Bb%3d+c/d&e=x%40y z#fragment", FORM)
    assert web.requests[0].url == f"{SITE}/a%2Fb/%7Ex/%C3%A9?t=a%2Bb%3d+c/d&e=x%40y%20z"


@pytest.mark.parametrize(
    ("url", "host", "dialled"),
    [
        ("HTTP://News.Example.COM", HOST, (PUBLIC, 80)),
        (f"{SITE}:443/?from=a@b.example", HOST, (PUBLIC, 443)),
        (f"{SITE}#@other.example", HOST, (PUBLIC, 443)),
        ("https://bücher.example/", "xn--bcher-kva.example", (PUBLIC, 443)),
        ("https://ｎｅｗｓ。example.com/", HOST, (PUBLIC, 443)),
        (f"https://{PUBLIC}/", PUBLIC, (PUBLIC, 443)),
        (f"https://[{PUBLIC_V6}]/", PUBLIC_V6, (PUBLIC_V6, 443)),
    ],
)
async def test_host_shown_is_the_host_contacted(web, url, host, dialled):
    web.hosts["xn--bcher-kva.example"] = [PUBLIC]
    assert check(url) == host
    assert await web.fetcher.post(url, FORM) == 200
    assert web.requests[0].headers["Host"].strip("[]") == host
    assert web.dialled == [dialled]


@pytest.mark.parametrize(
    "origin",
    [
        *("", HOST, f"//{HOST}", f"ftp://{HOST}", f"ws://{HOST}", "file://", "https://", "https://[::1"),
        *(f"{SITE}:8443", f"{SITE}:0", f"{SITE}:99999", f"{SITE}:canary"),
        *(f"https://ann@{HOST}", f"https://ann:canary@{HOST}", f"https://@{HOST}", f"{SITE}\\@other.example"),
        *(f"{SITE}\\.other.example", f"{SITE}／other.example", f"{SITE}/\r\nX: y", "https://ne\tws.example.com"),
        *("https://a b.example", "https://a..example", f"https://{'a' * 64}.example", f"https://{'a.' * 130}example"),
        *("http://localhost", "http://router", "http://a.localhost.", "http://nas.local", "http://db.internal"),
        *("http://127.1", "http://2130706433", "http://0x7f000001", "http://0x7f.0.0.0x1", "http://0177.0.0.1"),
        *("http://127.0.0.1.", "http://１２７。０。０。１", "http://%31%32%37.0.0.1", "http://0"),
        *("http://[0:0:0:0:0:FFFF:7F00:1]", f"http://[{PUBLIC_V6}%25lo]", f"{SITE}/\ud800"),
        pytest.param(f"{SITE}/{'a' * LONGEST_URL}", id="too long"),
    ],
    ids=ascii,
)
async def test_bad_link_is_blocked_without_a_look_up(web, origin):
    url = f"{origin}/canary"
    with pytest.raises(Failure):
        check(url)
    assert (await failure_of(web.fetcher, url)).code == Code.BLOCKED
    assert web.lookups == web.dialled == []


@given(st.text() | st.text("ab1x0.:[]@%\\/#?-_ 。ß１"))
def test_any_text_gives_an_ascii_host_or_is_blocked(text):
    try:
        assert check(f"https://{text}").isascii()
    except Failure as failure:
        assert failure.code == Code.BLOCKED


@pytest.mark.parametrize("address", NOT_PUBLIC.split())
async def test_address_that_is_not_public_is_never_dialled(web, address):
    literal = f"https://[{address}]/" if ":" in address else f"https://{address}/"
    web.hosts["mixed.example"] = [PUBLIC, address]
    for url in (literal, "https://mixed.example/"):
        assert (await failure_of(web.fetcher, url)).code == Code.BLOCKED
        web.redirect(PAGE, url)
        assert isinstance(await failure_of(web.fetcher), UnfollowedRedirect)
    assert web.dialled == [(PUBLIC, 443)] * 2
    assert seen(web) == [("POST", LINK, BODY)] * 2


@pytest.mark.parametrize("address", [PUBLIC_V6, f"64:ff9b::{PUBLIC}"])
async def test_public_site_is_reached_over_ipv6(web, address):
    web.hosts[HOST] = [address]
    assert await web.fetcher.post(LINK, FORM) == 200
    assert web.dialled == [(address, 443)]


async def test_name_that_turns_private_after_the_check_gains_nothing(web):
    answers = iter([[PUBLIC], ["10.0.0.7"]])

    async def rebinding(_):
        return next(answers)

    web.redirect(PAGE, "/next")
    assert isinstance(await failure_of(GuardedFetcher(rebinding, web.connector)), UnfollowedRedirect)
    assert web.dialled == [(PUBLIC, 443)]


async def test_with_no_arguments_it_checks_what_the_system_resolves(web, monkeypatch):
    def getaddrinfo(host, *_):
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (each, 0)) for each in web.hosts[host]]

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    monkeypatch.setattr(aiohttp, "TCPConnector", web.connector)
    assert await GuardedFetcher().post(LINK, FORM) == 200
    web.hosts[HOST] = [PUBLIC, "10.0.0.7"]
    assert (await failure_of(GuardedFetcher())).code == Code.BLOCKED


@pytest.mark.parametrize(
    ("status", "method", "body"),
    [(301, "GET", ""), (302, "GET", ""), (303, "GET", ""), (307, "POST", BODY), (308, "POST", BODY)],
)
async def test_only_307_and_308_carry_the_post_on(web, status, method, body):
    web.redirect(PAGE, "done?t=a%2Fb", status)
    web.answer(f"{SITE}/done", 202)
    assert await web.fetcher.post(LINK, FORM) == 202
    assert seen(web) == [("POST", LINK, BODY), (method, f"{SITE}/done?t=a%2Fb", body)]


async def test_post_does_not_come_back_after_it_became_a_get(web):
    web.redirect(PAGE, "/second", 303)
    web.redirect(f"{SITE}/second", "/third", 307)
    await web.fetcher.post(LINK, FORM)
    assert [each.method for each in web.requests] == ["POST", "GET", "GET"]


async def test_page_may_redirect_a_post_to_a_get_of_itself(web):
    web.fail("POST", 303, headers={"Location": LINK})
    assert await web.fetcher.post(LINK, FORM) == 200


async def test_http_may_move_up_to_https(web):
    web.redirect(f"http://{HOST}/", LINK, 308)
    assert await web.fetcher.post(f"http://{HOST}/", FORM) == 200
    assert web.dialled == [(PUBLIC, 80), (PUBLIC, 443)]


@pytest.mark.parametrize(
    "location",
    [
        *(f"http://{HOST}/", f"{SITE}:8443/", f"https://ann@{HOST}/", "//127.1/", "mailto:a@example.com"),
        *("https://unknown.example/", "https://[canary", "", LINK, f"{SITE}:443/canary-path?token=canary-query#x"),
    ],
)
async def test_redirect_that_is_not_followed_is_told_apart_and_not_retryable(web, location):
    web.redirect(PAGE, location, 307)
    failure = await failure_of(web.fetcher)
    assert isinstance(failure, UnfollowedRedirect)
    assert (failure.code, failure.retryable, failure.is_answer_lost) == (Code.UNCERTAIN, False, False)
    assert len(web.dialled) == 1


async def test_redirects_are_bounded(web):
    for step in range(MOST_REDIRECTS + 1):
        web.redirect(f"{SITE}/{step}", f"/{step + 1}")
    assert isinstance(await failure_of(web.fetcher, f"{SITE}/0"), UnfollowedRedirect)
    assert len(web.requests) == MOST_REDIRECTS + 1
    assert await web.fetcher.post(f"{SITE}/1", FORM) == 200


async def test_no_cookie_referrer_proxy_or_netrc_is_used(web, monkeypatch, tmp_path):
    (tmp_path / "netrc").write_text("default login ann password invented\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    monkeypatch.setenv("https_proxy", web.url)
    web.answer(PAGE, 302, [("Location", "/next"), ("Set-Cookie", "id=7"), ("Set-Cookie", "canary,bad=7")])
    await web.fetcher.post(LINK, FORM)
    await web.fetcher.post(LINK, FORM)
    assert web.dialled == [(PUBLIC, 443)] * 4
    assert not any({"Cookie", "Authorization", "Referer"} & each.headers.keys() for each in web.requests)


@pytest.mark.parametrize("trouble", ["unknown name", "no address", "refused", "forged", "another's certificate"])
async def test_failure_before_sending_may_be_retried(web, trouble):
    match trouble:
        case "unknown name":
            web.hosts.clear()
        case "no address":
            web.hosts[HOST] = []
        case "refused":
            web.refusing = True
        case "forged":
            web.certificates[HOST] = trustme.CA().issue_cert(HOST)
        case _:
            web.certificates[HOST] = web.authority.issue_cert("other.example")
    assert (await failure_of(web.fetcher)).code == Code.UNAVAILABLE
    assert web.requests == []


async def test_post_whose_answer_is_lost_is_uncertain_and_not_sent_again(web):
    web.hosts[HOST] = [PUBLIC, PUBLIC_V6]
    web.fail("POST")
    failure = await failure_of(web.fetcher)
    assert (type(failure), failure.code) == (Failure, Code.UNCERTAIN)
    assert len(web.requests) == 1


async def test_get_whose_answer_is_lost_is_not_sent_again(web):
    web.redirect(PAGE, "/confirm")
    web.fail("GET")
    assert (await failure_of(web.fetcher)).is_answer_lost
    assert web.count("GET") == 1


@pytest.mark.parametrize(
    "answer",
    [
        b"canary is not HTTP\r\n\r\n",
        b"HTTP/1.1 200 OK\r\nX: " + b"a" * (LONGEST_HEADER + 1) + b"\r\n\r\n",
        b"HTTP/1.1 200 OK\r\n" + b"X: a\r\n" * (MOST_HEADERS + 1) + b"\r\n",
    ],
    ids=["not HTTP", "long header", "many headers"],
)
async def test_unreadable_or_oversized_answer_is_uncertain(web, answer):
    async def page(request):
        request.transport.write(answer)
        await asyncio.Event().wait()

    web.pages[PAGE] = page
    assert (await failure_of(web.fetcher)).code == Code.UNCERTAIN


async def test_body_is_not_waited_for(web):
    async def endless(request):
        response = StreamResponse()
        await response.prepare(request)
        await response.write(b"a" * 1000)
        await asyncio.Event().wait()

    web.pages[PAGE] = endless
    assert await web.fetcher.post(LINK, FORM) == 200


def serve(web, body, headers=None):
    async def page(_):
        return Response(body=body, headers=headers)

    web.pages[PAGE] = page


async def test_get_gives_the_last_page_and_sends_no_cookie_or_referrer(web):
    web.answer(f"{SITE}/start", 302, {"Location": LINK, "Set-Cookie": "id=7"})
    serve(web, b"caf\xe9", {"Content-Type": "Text/HTML; charset=latin-1"})
    page = await web.fetcher.get(f"{SITE}/start", 4)
    assert (page.url, page.status, page.media_type, page.charset) == (LINK, 200, "text/html", "latin-1")
    assert (page.content, page.is_cut) == (b"caf\xe9", False)
    assert [each.method for each in web.requests] == ["GET", "GET"]
    assert not any({"Cookie", "Referer"} & each.headers.keys() for each in web.requests)


async def test_get_can_forbid_redirects(web):
    web.redirect(PAGE, "/next")
    page = await web.fetcher.get(LINK, 100, follow_redirects=False)
    assert (page.url, page.status, len(web.requests)) == (LINK, 302, 1)


async def test_get_is_guarded_at_each_step(web):
    web.hosts["inside.example"] = ["10.0.0.7"]
    web.redirect(PAGE, "https://inside.example/")
    for url, code in (("https://inside.example/", Code.BLOCKED), (LINK, Code.UNCERTAIN)):
        with pytest.raises(Failure) as caught:
            await web.fetcher.get(url, 100)
        assert caught.value.code == code
    assert web.dialled == [(PUBLIC, 443)]


async def test_get_stops_reading_at_its_limit(web):
    async def endless(request):
        response = StreamResponse()
        await response.prepare(request)
        await response.write(b"a" * 101)
        await asyncio.Event().wait()

    web.pages[PAGE] = endless
    page = await web.fetcher.get(LINK, 100)
    assert (page.content, page.is_cut) == (b"a" * 100, True)


@pytest.mark.parametrize(("size", "is_cut"), [(50_000, False), (50_001, True), (10_000_000, True)])
async def test_limit_counts_what_a_compressed_answer_unpacks_to(web, size, is_cut):
    serve(web, gzip.compress(b"a" * size), {"Content-Encoding": "gzip"})
    page = await web.fetcher.get(LINK, 50_000)
    assert (page.content, page.is_cut) == (b"a" * 50_000, is_cut)


@pytest.mark.parametrize("encoding", ["gzip", "br"])
async def test_body_that_cannot_be_unpacked_is_a_lost_answer(web, encoding):
    serve(web, b"not packed at all", {"Content-Encoding": encoding})
    with pytest.raises(Failure) as caught:
        await web.fetcher.get(LINK, 100)
    assert (caught.value.code, len(web.requests)) == (Code.UNCERTAIN, 1)


async def test_look_up_that_hangs_is_a_timeout(web, advance):
    async def hanging(_):
        advance(DEADLINE)
        await asyncio.Event().wait()

    assert (await failure_of(GuardedFetcher(hanging, web.connector))).code == Code.TIMEOUT


async def test_silence_after_the_post_is_uncertain(web, advance):
    async def silent(_):
        advance(DEADLINE)
        await asyncio.Event().wait()

    web.pages[PAGE] = silent
    assert (await failure_of(web.fetcher)).code == Code.UNCERTAIN
    assert len(web.requests) == 1


async def test_redirects_share_one_deadline(web, advance):
    async def slow(request):
        advance(DEADLINE * 0.6)
        return Response(status=302, headers={"Location": f"{request.path}/on"})

    web.pages[PAGE] = web.pages[f"{PAGE}/on"] = slow
    assert isinstance(await failure_of(web.fetcher), UnfollowedRedirect)
    assert len(web.requests) == 2


def test_aiohttp_is_not_loaded_until_something_is_fetched(pytestconfig):
    program = (
        "import sys, tools.core.net.guarded_fetch as guard;"
        f"guard.GuardedFetcher(); guard.check('{SITE}'); sys.exit('aiohttp' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], cwd=pytestconfig.rootpath, check=True)
