import json
import logging
from urllib.parse import parse_qs, quote, urlsplit

import pytest

from tests.fakes.anthropic import say
from tests.fakes.google import REFRESH_TOKEN, USER_CODE, error_body

CODE = "4/0AcanaryCodeCanaryCodeCanaryCode"
DENTIST = {"title": "Dentist", "start": "2027-08-07T10:00", "end": "2027-08-07T11:00"}


async def listing(world):
    return await world.tool("calendar_list", from_="2027-01-11", to="2027-01-12")


async def consent(world):
    """Start the paste flow, approve at Google, and return the address that the browser ends at."""
    world.google.client_type = "desktop"
    [url] = (await world.send("/connect_calendar")).styled("text_link")
    query = {name: value for name, [value] in parse_qs(urlsplit(url).query).items()}
    assert (query["code_challenge_method"], query["access_type"], query["prompt"]) == ("S256", "offline", "consent")
    world.google.challenge = query["code_challenge"], CODE, query["redirect_uri"]
    return f"{query['redirect_uri']}/?state={query['state']}&code={quote(CODE, safe='')}&scope=x"


async def test_device_flow_links_with_one_exchange_and_no_polling(world):
    await world.send("/connect_calendar")
    steps = await world.send("/connect_calendar")
    assert all(part in steps.text for part in ("https://www.google.com/device", USER_CODE, "30 minutes"))
    await world.live(minutes=6)
    assert world.google.count("/token") == 0
    world.google.device = "approved"
    assert "is connected" in (await world.send("/calendar_done")).text
    assert json.loads(world.token_file.read_text())["refresh_token"] == REFRESH_TOKEN
    assert world.token_file.stat().st_mode & 0o777 == 0o600 and (await listing(world))["ok"]
    assert world.sql("SELECT body FROM outbox WHERE private") == [(None,), (None,)]
    assert REFRESH_TOKEN.encode() not in world.stored() and b"dummy-device-code" not in world.stored()


@pytest.mark.parametrize(
    ("answer", "said", "kept"),
    [
        ("authorization_pending", "Not approved yet", True),
        ("slow_down", "slow down", True),
        ("access_denied", "denied", False),
        ("expired_token", "expired or was already used", False),
        ("invalid_grant", "expired or was already used", False),
        ("admin_policy_enforced", "admin_policy_enforced", True),
    ],
)
async def test_each_answer_has_its_reply_and_keeps_or_clears_the_code(world, answer, said, kept):
    await world.send("/connect_calendar")
    world.google.device = answer
    assert said in (await world.send("/calendar_done")).text
    world.google.device = "approved"
    assert ("is connected" if kept else "Nothing is pending") in (await world.send("/calendar_done")).text


@pytest.mark.parametrize("status", [None, 500])
async def test_outage_keeps_the_code(world, status):
    await world.send("/connect_calendar")
    world.google.device = "approved"
    world.google.fail("/token", status)
    assert "try again" in (await world.send("/calendar_done")).text
    assert "is connected" in (await world.send("/calendar_done")).text


async def test_code_ends_with_its_lifetime_and_with_a_restart(world):
    await world.send("/connect_calendar")
    await world.jump(minutes=30)
    assert "expired" in (await world.send("/calendar_done")).text
    await world.send("/connect_calendar")
    await world.restart()
    assert "Nothing is pending" in (await world.send("/calendar_done")).text and world.google.count("/token") == 0


@pytest.mark.parametrize(
    ("grant", "said"),
    [
        ({}, "no refresh token"),
        ({"refresh_token": "r", "scope": "openid"}, "not granted"),
        (None, "could not be saved"),
    ],
)
async def test_grant_that_is_no_use_is_named(world, grant, said):
    await world.send("/connect_calendar")
    world.google.device = "approved"
    if grant is None:
        world.token_file.mkdir()
    else:
        world.google.grant = grant
    assert said in (await world.send("/calendar_done")).text and not world.token_file.is_file()


@pytest.mark.parametrize(
    ("status", "body", "said"),
    [(400, {"error": "invalid_scope"}, "Desktop"), (403, {"error_code": "rate_limit_exceeded"}, "too many codes")],
)
async def test_refused_start_says_what_to_do(world, status, body, said):
    world.google.fail("/device/code", status, body)
    assert said in (await world.send("/connect_calendar")).text


async def test_without_a_client_linking_says_so(local):
    for command in ("/connect_calendar", "/calendar_done"):
        assert "not configured" in (await local.send(command)).text


@pytest.mark.parametrize("how", ["{}", "/calendar_done {}", "here: <{}> thanks"])
async def test_pasted_address_links_is_deleted_and_is_seen_by_nothing_else(world, caplog, how):
    caplog.set_level(logging.DEBUG, "bot")
    pasted = world.telegram.message(how.format(await consent(world)))
    await world.settle()
    assert "is connected" in world.last.text and world.telegram.deleted == [pasted["message_id"]]
    assert b"canaryCode" not in world.stored() and "canaryCode" not in caplog.text and world.model.log == []


@pytest.mark.parametrize(
    "fields",
    [
        {"text": f"localhost:8765/?code={CODE}"},
        {"text": CODE},
        {"text": f"https://app.example/cb?code={CODE[3:]}&state=1", "kind": "edited_message"},
        {"text": None, "caption": f"http://127.0.0.1:8765/?state=1&code={CODE[3:]}", "photo": [{"file_id": "p"}]},
        {"text": "this", "entities": [{"type": "text_link", "url": f"http://127.0.0.1/?code={CODE[3:]}"}]},
    ],
)
async def test_such_an_address_is_caught_even_when_nothing_is_pending(world, fields):
    assert "I deleted it" in (await world.send(**fields)).text and world.telegram.deleted
    assert b"canaryCode" not in world.stored() and world.model.log == []


async def test_ordinary_address_with_a_code_is_left_alone(world):
    world.model.will(say("A voucher."))
    assert (await world.send("https://shop.example/?state=CA&code=SAVE10")).text == "A voucher."


async def test_paste_with_another_state_or_too_late_is_not_exchanged(world):
    address = await consent(world)
    assert "does not match" in (await world.send(address.replace("state=", "state=ü"))).text
    await world.jump(minutes=15)
    assert "expired" in (await world.send(address)).text and world.google.count("/token") == 0


async def test_reply_to_the_private_code_message_gives_the_model_none_of_it(world):
    world.model.will(say("I cannot see it."))
    await world.send("what is this?", reply_to=await world.send("/connect_calendar"))
    assert "private message" in world.model.heard and USER_CODE not in json.dumps(world.model.requests)


@pytest.mark.parametrize("content", [None, "", "[]", '{"refresh_token": 5}', "\ufffe{"])
async def test_missing_or_unreadable_token_means_not_connected_until_one_is_there(world, content):
    if content is not None:
        world.token_file.write_text(content)
    for result in (await listing(world), await world.tool("calendar_create", **DENTIST)):
        assert result["code"] == "not_connected" and "/connect_calendar" in result["message"]
    world.link_google()
    assert (await listing(world))["ok"]


async def test_access_token_is_cached_and_dropped_when_refused_or_when_the_file_changes(linked):
    await listing(linked)
    assert linked.google.count("/token") == 1
    linked.google.access_tokens.clear()
    assert "status" not in await listing(linked) and linked.google.count("/token") == 2
    linked.google.refresh_tokens.add("another-refresh-token")
    linked.link_google("another-refresh-token")
    assert "status" not in await listing(linked) and linked.google.count("/token") == 3


async def test_dead_link_is_reported_once_and_never_as_an_empty_calendar(linked):
    linked.google.refresh_tokens.clear()
    linked.google.access_tokens.clear()
    assert (await listing(linked))["code"] == "not_connected"
    await linked.restart()
    assert (await listing(linked))["code"] == "not_connected"
    assert ["/connect_calendar" in each.text for each in linked.chat] == [True]
    assert "link expired" in (await linked.send("/status")).text


async def test_refresh_token_setting_seeds_only_once(unstarted, caplog):
    world = await unstarted.start(GOOGLE_REFRESH_TOKEN=REFRESH_TOKEN)
    assert (await listing(world))["ok"] and "deprecated" in caplog.text
    await world.send("/disconnect")
    await world.restart()
    assert not world.token_file.exists()


async def test_disconnect_removes_the_token_and_the_copy(linked):
    linked.google.add("Board", "2027-01-11T10:00", "2027-01-11T11:00")
    assert len((await listing(linked))["items"]) == 1
    assert "disconnected" in (await linked.send("/disconnect")).text
    assert (await listing(linked))["code"] == "not_connected" and linked.sql("SELECT * FROM calendar_events") == []


@pytest.mark.parametrize("how", ["command", "file"])
async def test_linking_another_account_voids_open_cards(linked, how):
    card = await linked.card("calendar_create", **DENTIST)
    add = card.buttons["Add"]
    linked.google.refresh_tokens.add("another-refresh-token")
    if how == "file":
        linked.link_google("another-refresh-token")
    else:
        linked.google.grant, linked.google.device = {"refresh_token": "another-refresh-token"}, "approved"
        await linked.send("/connect_calendar")
        await linked.send("/calendar_done")
        assert "account changed" in card.text
    linked.telegram.tap(card, add)
    await linked.settle()
    assert linked.google.writes == [] and card.buttons == {}


async def test_disabled_api_is_named(world):
    world.google.fail("calendarList", 403, error_body(403, "accessNotConfigured"))
    world.link_google()
    assert "enable it" in (await listing(world))["message"]


async def test_refusal_links_to_the_page_where_it_is_mended(world):
    await world.send("/connect_calendar")
    world.google.device = "admin_policy_enforced"
    refusal = await world.send("/calendar_done")
    assert refusal.text.endswith(" https://console.cloud.google.com/auth/clients") and refusal.styled("code") == []
