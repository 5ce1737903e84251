"""Several Google calendar accounts at once."""

import json

import pytest

from tests.fakes.google import ME, REFRESH_TOKEN

WORK = "me@work.example"
DENTIST = {"title": "Dentist", "start": "2027-08-07T10:00", "end": "2027-08-07T11:00"}


@pytest.fixture
async def two(linked):
    linked.google.add("Dinner", "2027-01-12T19:00", "2027-01-12T21:00")
    linked.work = linked.google.add_account(WORK, "work-token")
    linked.work.add("Board", "2027-01-12T10:00", "2027-01-12T11:00")
    linked.google.grant, linked.google.device = {"refresh_token": "work-token"}, "approved"
    await linked.send("/connect_calendar")
    assert f"Google Calendar ({WORK}) is connected" in (await linked.send("/calendar_done")).text
    return linked


async def test_second_account_is_added_and_leaves_the_default_alone(two):
    await two.restart()
    assert await two.starts() == ["01-12T10:00 Board", "01-12T19:00 Dinner"]
    assert json.loads(two.token_file.read_text())["refresh_token"] == REFRESH_TOKEN
    await two.approve("calendar_create", **DENTIST)
    assert (len(two.google.writes), len(two.work.writes)) == (1, 0)
    await two.approve("calendar_create", **DENTIST | {"title": "Review", "calendar": WORK})
    assert (len(two.google.writes), len(two.work.writes)) == (1, 1)


async def test_dead_account_is_named_and_renewed_in_its_place(two):
    two.google.refresh_tokens.remove("work-token")
    two.google.access_tokens.clear()
    result = await two.tool("calendar_list", from_="2027-01-12", to="2027-01-13")
    assert [each["title"] for each in result["items"]] == ["Dinner"] and WORK in result["warnings"][0]
    [notice] = two.saying("has expired")
    assert WORK in notice.text and f"({WORK}): link expired" in (await two.send("/status")).text
    two.google.others["renewed"] = two.work
    await two.sign_in("/connect_calendar", "renewed")
    assert len(await two.starts()) == 2 and len(list(two.workspace.glob(".secretary/google-token*"))) == 2
    await two.approve("calendar_create", **DENTIST)
    assert two.work.writes == []


@pytest.mark.parametrize(("address", "left"), [(ME, "01-12T10:00 Board"), (WORK, "01-12T19:00 Dinner")])
async def test_disconnecting_one_leaves_the_other_whole(two, address, left):
    await two.tap(await two.send("/disconnect"), f"Google Calendar ({address})")
    for _ in range(2):
        assert await two.starts() == [left]
        assert "connect" not in (await two.send("/tomorrow")).text + (await two.send("/calendars")).text
        await two.restart()


async def test_what_both_accounts_hold_is_shown_and_alerted_once(two):
    two.google.add_calendar(WORK, accessRole="reader")
    two.google.put(two.work.live()[0], WORK)
    organizer = {"email": "ann@example.org"}
    for account in (two.google, two.work):
        guests = [{"email": account.address, "self": True, "responseStatus": "accepted"}]
        account.add(
            "Launch", "2027-01-11T09:00", "2027-01-11T10:00", id="launch", organizer=organizer, attendees=guests
        )
    assert (await two.send("/week")).text.count("Board") == two.last.text.count("Launch") == 1
    await two.live(minutes=55)
    assert len(two.saying("In 10 min")) == 1 and not two.saying("shared with you")
    await two.approve("calendar_create", **DENTIST | {"calendar": WORK})
    assert len(two.work.writes) == 1
