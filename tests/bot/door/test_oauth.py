"""How an app gets a grant, and every way in which it must not."""

import re

import pytest

from bot.backup import backup
from bot.cli.restore import restore
from bot.door.oauth import consent
from bot.redaction import Redactor
from tests.bot.door.remote import CHATGPT, CLAUDE, DOCUMENT, ISSUER, RESOURCE, answer_in
from tools.core.actions import caps
from tools.core.caller import DOOR_SCOPES


async def test_discovery_says_what_both_services_look_for(published):
    for path in ("", "/mcp"):
        resource = (await published.client.get(f"/.well-known/oauth-protected-resource{path}")).json()
        assert (resource["resource"], resource["authorization_servers"]) == (RESOURCE, [ISSUER])
        assert resource["scopes_supported"] == list(DOOR_SCOPES)
    server = (await published.client.get("/.well-known/oauth-authorization-server")).json()
    assert server["issuer"] == ISSUER and server["code_challenge_methods_supported"] == ["S256"]
    assert server["client_id_metadata_document_supported"] and server["authorization_response_iss_parameter_supported"]
    assert server["token_endpoint_auth_methods_supported"] == ["none"]


async def test_outside_the_window_nobody_registers_raises_a_card_or_causes_a_fetch(published):
    world = published.world

    async def is_shut(*queries):
        shown = len(world.chat)
        responses = [await published.register(), *[await published.browse(query) for query in queries]]
        assert all(each.status_code == 403 and "/connect_agent" in each.text for each in responses)
        assert len(world.chat) == shown and published.site.lookups == []

    await is_shut({"client_id": DOCUMENT, "redirect_uri": CHATGPT})
    query = await published.asking()
    await world.jump(minutes=10)
    await is_shut(query, query | {"client_id": DOCUMENT, "redirect_uri": CHATGPT})
    await world.send("/connect_agent")
    await world.restart()
    await is_shut(query)
    await published.connect()
    await is_shut(query)
    await world.stop()
    world.telegram.message("/connect_agent")
    world.clock.set(world.clock.now() + consent.WINDOW_LASTS)
    await world.start()
    assert world.saying("too late")
    await is_shut(query)


async def test_card_shows_the_pages_number_the_host_and_the_rights_and_only_a_tap_gives_a_code(published):
    world = published.world
    query = await published.asking(command="/connect_agent mail, Calendar:write details")
    page = await published.browse(query)
    card = world.last
    assert re.search(r"<h1>(\d{3} \d{3})</h1>", page.text)[1] in card.text
    assert "frame-ancestors 'none'" in page.headers["Content-Security-Policy"] and page.headers["Refresh"]
    assert "goes to claude.ai, where your other connectors can act on it" in card.text
    rights = ["Read your mail", "See events' places, descriptions and guests", "Propose changes to events"]
    assert re.findall("• (.*)", card.text) == rights
    assert (await published.browse(query)).text == page.text and world.last is card
    assert world.sql("SELECT body FROM outbox WHERE body LIKE '%asks to connect%'") == []
    await world.tap(card, "Refuse")
    assert answer_in(await published.browse(query)) == {
        "error": "access_denied",
        "iss": ISSUER,
        "state": query["state"],
    }
    assert world.sql("SELECT * FROM door_tokens") == []
    assert "some of these" in (await world.send("/connect_agent everything")).text


async def test_read_only_gives_no_write_and_a_missing_scope_is_named(published):
    held = await published.connect(tap="Read only", scope="mail:read mail:write offline_access")
    assert (held["scope"], held["expires_in"]) == ("mail:read", 3600)
    response = await published.rpc(held["access_token"], "tools/call", name="mail_compose", arguments={})
    assert response.status_code == 403
    assert 'scope="mail:read mail:write", error="insufficient_scope"' in response.headers["WWW-Authenticate"]
    listed = {each["name"]: each for each in (await published.rpc(held["access_token"])).json()["result"]["tools"]}
    assert listed["mail_read"]["_meta"] == {"securitySchemes": [{"type": "oauth2", "scopes": ["mail:read"]}]}


async def test_a_card_dies_with_its_window_and_a_window_gives_few_cards_and_one_grant(published):
    world, query = published.world, await published.asking()
    pages = [await published.browse(query | {"state": str(n)}) for n in range(consent.MOST_CARDS + 1)]
    assert [page.status_code for page in pages] == [200] * consent.MOST_CARDS + [429]
    assert [(await published.register()).status_code for _ in range(consent.MOST_CLIENTS)][-2:] == [201, 429]
    first, second, *_ = world.saying("asks to connect")
    await world.tap(first, "Allow")
    assert "is over" in (await world.tap(second, "Allow")).text
    assert (await published.browse(query | {"state": "1"})).status_code == 403
    await published.browse(await published.asking())
    late = world.last
    await world.restart()
    assert "is over" in (await world.tap(late, "Allow")).text


async def test_a_card_that_connects_nothing_says_so_in_the_end_and_the_others_stay(published):
    world = published.world
    await published.connect()
    connected = world.last
    await published.browse(await published.asking())
    refused = await world.tap(world.last, "Refuse")
    await published.allowed(await published.asking())
    unfinished = world.last
    await published.browse(await published.asking())
    unanswered = world.last
    await world.jump(minutes=5)
    assert "connected nothing" in unfinished.text and unanswered.buttons
    await world.restart()
    await world.jump(minutes=5)
    assert "connected nothing" in unanswered.text and not unanswered.buttons
    assert "is connected" in connected.text and "Refused" in refused.text


async def test_consent_grants_notify_unless_it_is_read_only_or_left_out(published):
    world = published.world
    for options, scope in (
        ({"command": "/connect_agent Notes, notify"}, "documents:read notify:write"),
        ({"command": "/connect_agent notes notify", "tap": "Read only"}, "documents:read"),
        ({"command": "/connect_agent notes:write", "scope": "offline_access unknown"}, "documents:write"),
    ):
        held = await published.connect(**options)
        notifies = "notify" in scope
        assert held["scope"] == scope and ("short messages" in world.last.text) == notifies
        assert (await published.tool(held["access_token"], "notify", {"text": "Done."}))[1]["ok"] == notifies
    [told] = world.saying("Your agent")
    assert told.text == "🤖 Your agent claude․ai says:\nDone."


async def test_the_owner_hears_once_that_a_grant_ran_out_and_its_name_is_free_again(published):
    world = published.world
    await published.connect()
    await published.connect(CHATGPT)
    await published.door.revoke("chatgpt.com")
    await world.jump(days=90)
    await world.restart()
    [told] = world.saying("has run out")
    assert "claude.ai" in told.text
    held = await published.connect()
    await published.door.revoke("claude.ai")
    assert not await published.works(held["access_token"])


async def test_only_the_services_redirects_and_loopback_are_taken(published):
    query = await published.asking()
    for redirect in (
        "http://other.example/cb",
        "https://other.example/cb",
        CLAUDE.replace("https", "http"),
        f"{CLAUDE}/../x",
        f"{CLAUDE}?next=x",
        f"{CLAUDE}\n",
        "https://claude.ai.other.example/api/mcp/auth_callback",
        "http://localhost@other.example/",
        "http://localhost.other.example/",
        "javascript:alert(1)",
    ):
        assert (await published.register(redirect)).json()["error"] == "invalid_redirect_uri"
        assert (await published.browse(query | {"redirect_uri": redirect})).status_code == 400
    for redirect in (
        CLAUDE.replace(".ai", ".com"),
        CHATGPT,
        "https://chatgpt.com/connector/oauth/a-1",
        "http://[::1]:7/",
    ):
        registered = await published.register(redirect, token_endpoint_auth_method="private_key_jwt")
        assert registered.json()["token_endpoint_auth_method"] == "none"
        assert (await published.browse(query | {"redirect_uri": redirect})).status_code == 400
    assert not published.world.saying("asks to connect")


async def test_faulty_request_goes_back_with_iss_and_raises_no_card(published):
    query = await published.asking(command="/connect_agent mail", state="a b&c=é")
    for change, error in (
        ({"code_challenge_method": "plain"}, "invalid_request"),
        ({"code_challenge": ""}, "invalid_request"),
        ({"response_type": "token"}, "unsupported_response_type"),
        ({"resource": "https://other.example/mcp"}, "invalid_target"),
        ({"scope": "mail:write"}, "invalid_scope"),
    ):
        answer = answer_in(await published.browse(query | change))
        assert (answer["error"], answer["iss"], answer["state"]) == (error, ISSUER, "a b&c=é")
    assert (await published.browse([*query.items(), ("redirect_uri", CHATGPT)])).status_code == 400
    assert not published.world.saying("asks to connect")


async def test_documents_come_from_the_services_alone_and_must_be_their_own(published):
    site, query = published.site, await published.asking(CHATGPT, DOCUMENT)
    good = {"client_id": DOCUMENT, "redirect_uris": [CHATGPT]}
    for url in ("https://other.example/c.json", "https://chatgpt.com.other.example/c", "http://chatgpt.com/c"):
        published.publish(url, good | {"client_id": url})
        assert (await published.browse(query | {"client_id": url})).status_code == 400
    assert site.lookups == []
    for document in (
        good | {"client_id": f"{DOCUMENT}2"},
        good | {"redirect_uris": [CLAUDE]},
        good | {"a": "a" * 70_000},
        [],
    ):
        published.publish(DOCUMENT, document)
        assert (await published.browse(query)).status_code == 400
    published.publish("https://other.example/c.json", good)
    site.redirect(DOCUMENT, "https://other.example/c.json")
    assert (await published.browse(query)).status_code == 400 and set(site.lookups) == {"chatgpt.com"}
    published.publish(DOCUMENT, good | {"redirect_uris": ["https://other.example/cb", "http://localhost/cb"]})
    assert (await published.browse(query | {"redirect_uri": "https://other.example/cb"})).status_code == 400
    assert not published.world.saying("asks to connect")
    assert (await published.browse(query | {"redirect_uri": "http://localhost:4711/cb"})).status_code == 200
    assert "(localhost) asks to connect" in published.world.last.text


async def test_code_needs_its_verifier_client_redirect_and_resource_and_works_once(published):
    form = await published.allowed(await published.asking())
    for change, error in (
        ({"code_verifier": "w" * 43}, "invalid_grant"),
        ({"code_verifier": ""}, "invalid_grant"),
        ({"code": ""}, "invalid_grant"),
        ({"client_id": DOCUMENT}, "invalid_grant"),
        ({"redirect_uri": CHATGPT}, "invalid_grant"),
        ({"resource": "https://other.example/mcp"}, "invalid_target"),
        ({"grant_type": "client_credentials"}, "unsupported_grant_type"),
        ({"client_id": "unknown"}, "invalid_client"),
    ):
        response = await published.token(form | change)
        assert (response.status_code, response.json()["error"]) == (401 if error == "invalid_client" else 400, error)
    held = (await published.token(form)).json()
    assert await published.works(held["access_token"]) and "claude.ai is connected" in published.world.last.text
    for secret in (form["code"], held["access_token"], held["refresh_token"]):
        assert Redactor()(f"code={secret}") == "code=[secret]"
        assert await published.works(secret) == (secret == held["access_token"])
    assert (await published.token(form)).json()["error"] == "invalid_grant"
    assert not await published.works(held["access_token"]) and "I disconnected" in published.world.last.text
    form = await published.allowed(await published.asking())
    await published.world.jump(minutes=5)
    assert (await published.token(form)).json()["error"] == "invalid_grant"


async def test_refresh_token_rotates_forgives_a_lost_answer_and_ends_the_grant_if_it_comes_later(published):
    world, first = published.world, await published.connect()
    await world.restart()
    await world.jump(hours=1)
    assert not await published.works(first["access_token"])
    assert (await published.refresh(first, client_id=DOCUMENT))["error"] == "invalid_grant"
    assert (await published.refresh(first, refresh_token=first["access_token"]))["error"] == "invalid_grant"
    lost = await published.refresh(first)
    await world.jump(seconds=59)
    second = await published.refresh(first)
    await world.jump(hours=1)
    third = await published.refresh(second)
    assert await published.works(third["access_token"])
    await world.jump(seconds=60)
    assert (await published.refresh(lost))["error"] == "invalid_grant" and "may have a copy" in world.last.text
    assert not await published.works(third["access_token"])
    assert (await published.refresh(third))["error"] == "invalid_grant"


async def test_grant_is_good_for_its_own_address_alone(published):
    held = await published.connect()
    del published.client.headers["Host"]
    await published.world.restart(MCP_PUBLIC_URL="https://new.example.org")
    assert not await published.works(held["access_token"])
    assert (await published.refresh(held))["error"] == "invalid_grant"
    published.world.without("MCP_PUBLIC_URL")
    await published.world.restart()
    assert not await published.works(held["access_token"])


@pytest.mark.parametrize("by", ["command line", "button", "app", "expiry"])
async def test_grant_has_a_tokens_caps_and_its_cards_die_with_it(published, monkeypatch, by):
    monkeypatch.setattr(caps, "MOST_OPEN_A_TOKEN", 1)
    world, held = published.world, await published.connect()
    await published.tool(held["access_token"], "reminder_create", {"text": "milk"})
    card, held = world.last, await published.refresh(held)
    assert (await published.tool(held["access_token"], "reminder_create", {"text": "tea"}))[1]["code"] == "rate_limited"
    if by == "command line":
        await published.door.revoke("claude.ai")
    elif by == "button":
        await world.tap(await world.send("/agents"), "Disconnect claude.ai")
    elif by == "app":
        await published.client.post("/revoke", data={"token": held["refresh_token"], "client_id": held["client_id"]})
        await world.settle()
    else:
        await world.jump(days=90)
    assert not await published.works(held["access_token"])
    assert (await published.refresh(held))["error"] == "invalid_grant"
    assert world.sql("SELECT state FROM proposals") != [("pending",)] and world.sql("SELECT * FROM reminders") == []
    assert "No app is connected" in (await world.send("/agents")).text
    assert by == "expiry" or not card.buttons


async def test_restore_ends_every_grant_and_code_even_from_a_backup_with_tokens(published):
    world, held, visitor = published.world, await published.connect(), await published.door.visitor()
    form = await published.allowed(await published.asking())
    backup(world.workspace, world.folder / "backup.zip", tokens=True)
    await world.stop()
    await restore(world.workspace, world.folder / "backup.zip", world.clock, overwrite=True)
    await world.start()
    assert await published.works(visitor.secret) and not await published.works(held["access_token"])
    assert (await published.refresh(held))["error"] == (await published.token(form)).json()["error"] == "invalid_grant"
    assert world.saying("The restore disconnected claude.ai")


async def test_what_is_dead_or_unused_is_erased_and_a_live_grant_stays(published):
    world, held = published.world, await published.connect()
    await published.connect()
    await published.door.revoke("claude.ai 2")
    await published.asking()
    await world.jump(days=31)
    assert world.sql("SELECT kind FROM oauth_secrets") == [("refresh",)]
    assert world.sql("SELECT count(*) FROM oauth_clients") == [(2,)]
    assert await published.works((await published.refresh(held))["access_token"])
