"""How hosted CalDAV servers log in, point elsewhere and mark what is shared, on respx."""

from hashlib import md5
from urllib.request import parse_http_list, parse_keqv_list

import httpx
import pytest

from tools.calendar.adapters.caldav import CalDav
from tools.calendar.adapters.dav import Dav, DavLogin
from tools.core.errors import Failure, LoginRefused
from tools.core.net.http import Http

URL = "https://dav.example.com/"
DIGEST = 'Digest realm="BaikalDAV",qop="auth",nonce="n1",opaque="o1"'


@pytest.fixture
async def http():
    client = Http()
    yield client
    await client.close()


def by_digest(request):
    def digest(*parts):
        return md5(":".join(parts).encode()).hexdigest()

    scheme, _, rest = request.headers.get("authorization", "").partition(" ")
    if scheme == "Digest":
        given = parse_keqv_list(parse_http_list(rest))
        secret, asked = digest("owner", "BaikalDAV", "dummy"), digest(request.method, given["uri"])
        if given["response"] == digest(secret, "n1", given["nc"], given["cnonce"], "auth", asked):
            return httpx.Response(200, content=request.content)
    return httpx.Response(401, headers={"www-authenticate": DIGEST})


async def test_digest_is_used_from_the_first_challenge_on(respx_mock, http):
    route = respx_mock.route(url=URL).mock(side_effect=by_digest)
    dav = Dav(DavLogin(URL, "owner", "dummy"), http)
    await dav.send("OPTIONS", URL, {})
    route.calls.clear()
    assert (await dav.send("PUT", URL, {}, b"event", writes=True)).content == b"event" and route.call_count == 1
    with pytest.raises(LoginRefused):
        await Dav(DavLogin(URL, "owner", "wrong"), http).send("OPTIONS", URL, {})


@pytest.mark.parametrize("challenge", ['Basic realm="Nextcloud"', f'{DIGEST}, Basic realm="a"'])
async def test_a_refused_password_costs_one_request(respx_mock, http, challenge):
    route = respx_mock.route().respond(401, headers={"www-authenticate": challenge})
    with pytest.raises(LoginRefused):
        await CalDav(DavLogin(URL, "owner", "wrong"), http, None, None, []).calendars()
    assert route.call_count == 1


async def test_password_follows_icloud_to_china_and_to_no_look_alike(respx_mock, http):
    route = respx_mock.route().respond(200)
    dav = Dav(DavLogin("https://caldav.icloud.com.cn", "owner", "dummy"), http)
    await dav.send("OPTIONS", "https://p201-caldav.icloud.com.cn/1/", {})
    with pytest.raises(Failure, match="another host"):
        await dav.send("OPTIONS", "https://caldav.icloud.com.example.com/1/", {})
    assert route.call_count == 1


@pytest.mark.parametrize(("access", "own"), [("read-write", False), ("shared-owner", True), ("not-shared", True)])
async def test_calendar_that_is_shared_with_the_owner_is_not_theirs_whoever_it_names(respx_mock, http, access, own):
    answer = f"""<multistatus xmlns="DAV:"><response><href>/</href><propstat><prop>
    <resourcetype><calendar xmlns="urn:ietf:params:xml:ns:caldav"/></resourcetype>
    <current-user-principal><href>/me/</href></current-user-principal><owner><href>/me/</href></owner>
    <share-access><{access}/></share-access></prop><status>HTTP/1.1 200 OK</status>
    </propstat></response></multistatus>"""
    route = respx_mock.route().respond(207, text=answer)
    [calendar] = await CalDav(DavLogin(URL, "owner", "dummy"), http, None, None, []).calendars()
    assert (calendar.own, calendar.writable) == (own, True) and b"share-access" in route.calls.last.request.content
