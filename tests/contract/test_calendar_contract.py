"""What every calendar provider must do. Each test runs on Google's fake, on local files and on a real Radicale."""

import pytest

from tests.contract.conftest import CALDAV_SERVERS, GoogleApp
from tests.fakes.anthropic import call, together
from tests.tools.calendar.test_scheduling import hold
from tools.calendar import api
from tools.calendar.mirror.agenda import family
from tools.calendar.model.events import Patch
from tools.calendar.provider import Target
from tools.core.errors import Failure

BOARD = ("board", "Board", "2027-03-15T10:00", "2027-03-15T11:00")
# Sundays. The clocks change on the second.
YOGA = ("yogas", "Yoga", "2027-03-21T10:00", "2027-03-21T11:00", "FREQ=WEEKLY;COUNT=4")
SUNDAYS = ["03-21T10:00 Yoga", "03-28T10:00 Yoga", "04-04T10:00 Yoga", "04-11T10:00 Yoga"]


async def named(world, index):
    event = (await world.events())[index]
    return {"id": event["id"], "version": event["version"]}


async def calendars(world):
    return {each["calendar"] for each in await world.events()}


async def test_changes_made_elsewhere_are_followed(world, elsewhere):
    assert await world.starts() == []
    await elsewhere.put(*BOARD)
    await elsewhere.put("trips", "Trip", "2027-03-16", "2027-03-18")
    assert await world.starts() == ["03-15T10:00 Board", "03-16 Trip"]
    await elsewhere.put("board", "Moved", "2027-03-19T10:00", "2027-03-19T11:00")
    await elsewhere.remove("trips")
    assert await world.starts() == ["03-19T10:00 Moved"]


async def test_created_event_reads_back_whole_and_undo_removes_it(world):
    texts = {"location": "Room 1, left; ü", "description": "a\\b\nEND:VEVENT\n東京" + "é" * 90}
    zones = {"zone": "Europe/Lisbon", "end_zone": "America/New_York"}
    receipt = await world.approve(
        "calendar_create", title="Flight", start="2027-03-15T10:00", end="2027-03-15T14:00", **texts, **zones
    )
    [event] = await world.events()
    assert (event["timing"]["start"], event["timing"]["end"]) == (
        "2027-03-15T11:00:00+01:00",
        "2027-03-15T19:00:00+01:00",
    )
    [whole] = (await world.tool("calendar_get", id=event["id"], fields=list(texts)))["items"]
    assert all(whole[name] == f"<outside>{text}</outside>" for name, text in texts.items())
    await world.tap(receipt, "Undo")
    assert await world.events() == []


async def test_created_series_keeps_its_clock_time_and_its_last_day(world):
    await world.approve("calendar_create", title="Yoga", start=YOGA[2], end=YOGA[3], rrule="FREQ=WEEKLY;UNTIL=20270411")
    await world.approve("calendar_create", title="Rent", start_date="2027-10-31", rrule="FREQ=MONTHLY")
    assert await world.starts("2027-01-01", "2028-01-01") == [*SUNDAYS, "10-31 Rent", "12-31 Rent"]


async def test_update_keeps_what_we_do_not_model_and_undo_takes_it_back(world, elsewhere):
    await elsewhere.put(*BOARD)
    receipt = await world.approve("calendar_update", **await named(world, 0), title="Away", start_date="2027-03-16")
    assert await world.starts() == ["03-16 Away"] and await elsewhere.colours() == 1
    await world.tap(receipt, "Undo")
    assert await world.starts() == ["03-15T10:00 Board"]


async def test_moved_occurrence_keeps_its_id_and_shows_its_original_time(world, elsewhere):
    await elsewhere.put(*YOGA)
    second = await named(world, 1)
    for start in ("2027-03-29T18:00", "2027-05-01T09:00"):
        current = next(each for each in await world.events() if each["id"] == second["id"])
        await world.approve("calendar_update", id=second["id"], version=current["version"], start=start)
    *others, moved = await world.events()
    assert (moved["id"], moved["original_start"]) == (second["id"], "2027-03-28T10:00:00+02:00")
    assert moved["timing"]["end"] == "2027-05-01T10:00:00+02:00" and len(others) == 3
    assert await world.events("2027-03-28", "2027-03-30") == [] and await elsewhere.colours() == 2


@pytest.mark.parametrize(
    ("index", "scope", "left"), [(1, "this", [0, 2, 3]), (1, "following", [0]), (0, "following", []), (2, "all", [])]
)
async def test_delete_takes_its_scope_and_undo_brings_it_back(world, elsewhere, index, scope, left):
    await elsewhere.put(*YOGA)
    receipt = await world.approve("calendar_delete", **await named(world, index), scope=scope)
    assert await world.starts() == [SUNDAYS[n] for n in left]
    await world.tap(receipt, "Undo")
    assert await world.starts() == SUNDAYS and await elsewhere.colours() >= 1


async def test_change_from_here_on_leaves_the_past_and_revives_nothing(world, elsewhere):
    await elsewhere.put(*YOGA)
    await world.approve("calendar_delete", **await named(world, 2))
    receipt = await world.approve(
        "calendar_update", **await named(world, 1), scope="following", start="2027-03-29T07:00"
    )
    assert (
        await world.starts() == [SUNDAYS[0], "03-29T07:00 Yoga", "04-12T07:00 Yoga"] and await elsewhere.colours() == 2
    )
    await world.tap(receipt, "Undo")
    assert await world.starts() == [SUNDAYS[n] for n in (0, 1, 3)]


async def test_change_to_all_moves_the_series_and_keeps_its_gaps(world, elsewhere):
    await elsewhere.put(*YOGA[:4], "FREQ=WEEKLY;UNTIL=20270411T080000Z")
    await world.approve("calendar_delete", **await named(world, 2))
    await world.approve("calendar_update", **await named(world, 1), scope="all", start="2027-03-28T18:00", title="Late")
    assert await world.starts() == ["03-21T18:00 Late", "03-28T18:00 Late", "04-11T18:00 Late"]


async def test_several_changes_share_one_card_and_one_tap(world, elsewhere):
    await elsewhere.put(*YOGA)
    first, second, third = [await named(world, n) for n in range(3)]
    moves = (
        call("calendar_update", **second, start="2027-03-28T12:00"),
        call("calendar_update", **third, title="Last", last=True),
    )
    world.model.will(together(call("calendar_delete", **first), *moves))
    await world.tap(await world.send("tidy up"), "Save")
    assert await world.starts() == ["03-28T12:00 Yoga", "04-04T10:00 Last", SUNDAYS[3]] and len(world.chat) == 1


async def test_conflict_overwrites_nothing_and_brings_a_fresh_card(world, elsewhere):
    await elsewhere.put(*BOARD)
    stale = await named(world, 0)
    card = await world.card("calendar_update", **stale, start="2027-03-15T15:00")
    await elsewhere.put("board", "Renamed", *BOARD[2:])
    assert "Not done" in (await world.tap(card, "Save")).text and await world.starts() == ["03-15T10:00 Renamed"]
    assert (await world.tool("calendar_delete", **stale))["code"] == "version_conflict"
    assert "Renamed" in world.last.text
    await world.tap(world.last, "Save")
    assert await world.starts() == ["03-15T15:00 Renamed"]


async def test_what_is_already_so_counts_as_done(world, elsewhere):
    await elsewhere.put(*BOARD)
    rename = await world.card("calendar_update", **await named(world, 0), title="Renamed")
    delete = await world.card("calendar_delete", **await named(world, 0))
    await elsewhere.put("board", "Renamed", *BOARD[2:])
    assert "already so" in (await world.tap(rename, "Save")).text
    await elsewhere.remove("board")
    assert "already so" in (await world.tap(delete, "Delete")).text and len(world.chat) == 2


async def test_invitation_is_answered_and_never_edited(world, elsewhere):
    await elsewhere.put(*YOGA, invited=True)
    second = await named(world, 1)
    for tool, more in (("calendar_update", {"title": "Mine"}), ("calendar_delete", {})):
        assert "accept or decline" in (await world.tool(tool, **second, **more))["message"]
    await world.approve("calendar_rsvp", id=second["id"], response="accepted", scope="all")
    await world.approve("calendar_rsvp", id=second["id"], response="declined")
    assert [each["status"] for each in await world.events()] == ["confirmed", "declined", "confirmed", "confirmed"]
    [whole] = (await world.tool("calendar_get", id=second["id"], fields=["guests"]))["items"]
    assert [guest["response"] for guest in whole["guests"]] == ["accepted", "declined"]
    assert whole["title"] == "<outside>Yoga</outside>"


async def test_provider_checks_the_version_itself_and_makes_one_event_of_a_key(world, elsewhere, monkeypatch):
    """Below the tools, where a change can slip in between the sync and the write."""
    await elsewhere.put(*BOARD)
    handed_over = []
    monkeypatch.setattr(api, "Writer", lambda db, sync, providers: handed_over.append(providers))
    await world.restart()
    [providers] = handed_over
    found = await family(world.app.db.read, (await named(world, 0))["id"])
    provider, info = providers[found.calendar.provider], found.calendar.info
    await elsewhere.put("board", "Renamed", *BOARD[2:])
    with pytest.raises(Failure) as raised:
        await provider.delete(info, Target(found.head), notify=False)
    assert raised.value.code == "version_conflict"
    new = Patch(title="New", timing=found.head.timing)
    await provider.create(info, "abcde12345", new, outside=False, notify=False)
    with pytest.raises(Failure) as raised:
        await provider.create(info, "abcde12345", new, outside=False, notify=False)
    assert raised.value.code == "uncertain" and sorted(await world.starts()) == [
        "03-15T10:00 New",
        "03-15T10:00 Renamed",
    ]


async def test_change_to_a_series_from_a_moved_occurrence_shows_and_writes_the_series(world, elsewhere):
    await elsewhere.put(*YOGA)
    await world.approve("calendar_update", **await named(world, 1), start="2027-03-30T15:00", description="Own notes")
    card = await world.card("calendar_update", **await named(world, 1), scope="all", end="2027-03-28T11:30")
    assert "Now: Sunday 28 Mar 2027, 10:00–11:30" in card.text and "Own notes" not in card.text
    await world.tap(card, "Save")
    await world.approve("calendar_update", **await named(world, 0), scope="all", description="For all")
    first, moved, *_ = await world.events()
    assert first["timing"]["end"] == "2027-03-21T11:30:00+01:00"
    assert "Own notes" in str(await world.tool("calendar_get", id=moved["id"], fields=["description"]))
    same = await world.tool("calendar_update", **await named(world, 1), scope="all", description="For all")
    assert "use the scope this" in same["message"]


async def test_undo_of_a_deleted_series_brings_back_its_changed_occurrences(world, elsewhere):
    await elsewhere.put(*YOGA)
    await world.approve("calendar_update", **await named(world, 1), start="2027-03-30T15:00")
    await world.approve("calendar_delete", **await named(world, 2))
    before = await world.starts()
    await world.tap(await world.approve("calendar_delete", **await named(world, 0), scope="all"), "Undo")
    assert await world.starts() == before


async def test_occurrence_whose_series_moved_is_not_reported_deleted(world, elsewhere):
    await elsewhere.put(*YOGA)
    card = await world.card("calendar_delete", **await named(world, 1))
    await elsewhere.put("yogas", "Yoga", "2027-03-21T10:30", "2027-03-21T11:30", YOGA[4])
    assert "Not done" in (await world.tap(card, "Delete")).text and len(await world.events()) == 4


async def test_change_of_zone_alone_is_written(world, elsewhere):
    await elsewhere.put(*YOGA)
    await world.approve(
        "calendar_update", **await named(world, 0), scope="all", start="2027-03-21T10:00", zone="Africa/Lagos"
    )
    assert (await world.starts())[1] == "03-28T11:00 Yoga"


async def test_picked_hold_is_confirmed_and_the_rest_freed_by_one_card_which_undo_takes_back(world):
    await hold(world, "2027-03-15T10", "2027-03-16T10", "2027-03-17T10")
    await hold(world, "2027-03-18T10", title="Other")
    card = await world.card("calendar_update", **await named(world, 1), hold=False)
    assert card.text.count("Free the hold") == 2
    receipt = await world.tap(card, "Confirm")
    left = [(each["timing"]["start"][5:10], each["status"], "hold" in each) for each in await world.events()]
    assert left == [("03-16", "confirmed", False), ("03-18", "tentative", True)]
    await world.tap(receipt, "Undo")
    assert [(each["status"], each["hold"]) for each in await world.events()] == [("tentative", True)] * 4


async def test_organizer_stays_away_and_comes_back_while_the_meeting_stands(world, elsewhere):
    await elsewhere.put(*YOGA, guest="ann@example.org")
    second = (await named(world, 1))["id"]
    receipt = await world.approve("calendar_rsvp", id=second, response="declined")
    assert "You stay away" in receipt.text and "not show it yet" not in receipt.text
    assert [each["status"] for each in await world.events()] == ["confirmed", "declined", "confirmed", "confirmed"]
    [whole] = (await world.tool("calendar_get", id=second, fields=["guests"]))["items"]
    assert [guest["response"] for guest in whole["guests"]] == ["accepted", "declined"]
    receipt = await world.approve("calendar_rsvp", id=second, response="accepted")
    assert "not show it yet" not in receipt.text
    assert {each["status"] for each in await world.events()} == {"confirmed"}


async def test_comment_goes_with_the_answer_or_is_refused(world, elsewhere):
    await elsewhere.put(*BOARD, invited=True)
    answer = {"id": (await named(world, 0))["id"], "response": "declined", "comment": "Away,\n back on Tuesday"}
    if not isinstance(elsewhere, GoogleApp):
        assert "send it by mail" in (await world.tool("calendar_rsvp", **answer))["message"]
        return
    assert "Your comment:\nAway, back on Tuesday" in (await world.approve("calendar_rsvp", **answer)).text
    assert world.google.live()[0]["attendees"][1]["comment"] == "Away, back on Tuesday"
    await world.approve("calendar_rsvp", id=answer["id"], response="accepted")
    assert world.google.live()[0]["attendees"][1]["comment"] == ""


@pytest.mark.parametrize(
    "elsewhere", ["google", *(each for each in CALDAV_SERVERS if each != "xandikos")], indirect=True
)
async def test_series_moves_whole_within_its_account_and_undo_moves_it_back(world, elsewhere):
    await elsewhere.add_calendar("Family")
    await elsewhere.put(*YOGA)
    await world.restart()
    await world.approve("calendar_update", **await named(world, 1), start="2027-03-30T15:00")
    await world.approve("calendar_delete", **await named(world, 2))
    before = await world.starts()
    [home] = await calendars(world)
    receipt = await world.approve("calendar_update", **await named(world, 0), calendar="family")
    moved = [each.split()[0] for each in await world.starts()]
    assert moved == [each.split()[0] for each in before] and await calendars(world) == {"Family"}
    await world.tap(receipt, "Undo")
    assert await world.starts() == before and await calendars(world) == {home} and await elsewhere.colours() == 2


@pytest.mark.parametrize("elsewhere", ["google", *CALDAV_SERVERS], indirect=True)
async def test_series_moves_to_another_account_and_back_with_its_gaps(world, elsewhere):
    await elsewhere.put(*YOGA)
    await world.approve("calendar_delete", **await named(world, 2))
    if not isinstance(elsewhere, GoogleApp):
        await world.approve("calendar_update", **await named(world, 1), start="2027-03-30T15:00")
    before = await world.starts()
    [home] = await calendars(world)
    receipt = await world.approve("calendar_update", **await named(world, 0), calendar="Local")
    assert await world.starts() == before and await calendars(world) == {"Local"}
    await world.tap(receipt, "Undo")
    assert await world.starts() == before and await calendars(world) == {home}
    for name in ("Local", home):
        await world.approve("calendar_update", **await named(world, 0), calendar=name)
    assert await world.starts() == before and await calendars(world) == {home}
    assert await elsewhere.colours() == (0 if isinstance(elsewhere, GoogleApp) else 2)
