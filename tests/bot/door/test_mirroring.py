"""Listings, their cursors, and the feeds that follow them."""

import itertools
import random
from datetime import datetime, timedelta

import pytest

from bot.backup import backup
from bot.cli.restore import restore
from bot.door import documents, gate
from tests.bot.door.visitor import JANUARY
from tests.fakes.google import ME
from tests.world import ics
from tools.calendar.read import journal

WITH_TASKS = JANUARY | {"includeUnscheduled": True}
WEEKLY = {"recurrence": ["RRULE:FREQ=WEEKLY;COUNT=3"]}


async def nothing():
    pass


class Mirror:
    """A client that lets the source change between any two of its requests."""

    def __init__(self, visitor, listing, feed, **query):
        self.visitor, self.listing, self.feed, self.query, self.items = visitor, listing, feed, query, {}

    async def fill(self, limit=200, meanwhile=nothing):
        page = {"nextCursor": ""}
        while page["nextCursor"] is not None:
            page = await self.visitor.read(self.listing, **self.query, limit=limit, after=page["nextCursor"])
            self.items |= {each["id"]: each for each in (*page["items"], *page.get("unscheduled", ()))}
            await meanwhile()
        self.cursor = page["changeAnchor"]
        return self

    async def step(self, limit=200):
        page = await self.visitor.read(self.feed, cursor=self.cursor, limit=limit)
        for each in page["items"]:
            self.items.pop(each["id"], None)
            if each["type"] == "upsert":
                self.items[each["id"]] = {name: value for name, value in each.items() if name not in ("type", "kind")}
        self.cursor = page["nextCursor"]
        return page

    async def follow(self, change):
        await self.fill(3, change)
        for _ in range(8):
            await self.step(3)
            await change()
        while (await self.step(3))["hasMore"]:
            pass
        assert (await self.step())["items"] == []


@pytest.fixture(autouse=True)
def unhurried(monkeypatch):
    monkeypatch.setattr(gate, "MOST_A_MINUTE", 10_000)


@pytest.mark.parametrize("seed", range(4))
async def test_mirror_of_notes_ends_equal_to_the_source(door, seed):
    dice, numbers, notes = random.Random(seed), itertools.count(), {}

    async def change(kinds=("new", "edit", "move", "delete"), times=3):
        for _ in range(times):
            kind, text = dice.choice(kinds), f"text {next(numbers)}"
            path = f"/{dice.choice(['work', 'work', 'workshop'])}/{text}.md"
            old = {} if kind == "new" else notes.pop(dice.choice(list(notes)))
            target = {name: old[name] for name in ("id", "version") if old}
            if kind == "delete":
                await door.as_owner("note_delete", **target)
            else:
                fields = {"path": path} if kind == "move" else {"text": text} if old else {"path": path, "text": text}
                new = await door.as_owner("note_write", **target, **fields)
                notes[new["id"]] = old | fields | new

    await change(["new"], 20)
    mirror = Mirror(await door.visitor(prefix="/work/"), "/documents", "/document-changes")
    await mirror.follow(change)

    def facts(items):
        return {each["id"]: (each["path"], each["version"], each["text"]) for each in items}

    assert facts(mirror.items.values()) == facts(each for each in notes.values() if each["path"].startswith("/work/"))


@pytest.mark.parametrize("seed", range(4))
async def test_mirror_of_the_calendar_ends_equal_to_the_source(door, seed):
    world, dice, numbers, tasks = door.world, random.Random(seed), itertools.count(), []

    async def change(kinds=("event", "series", "task", "move", "move", "delete", "skip", "done"), times=2):
        for _ in range(times):
            kind, title = dice.choice(kinds), f"item {next(numbers)}"
            start = datetime(2027, 1, 12, 9) + timedelta(days=dice.randrange(25))
            span, calendar = (
                (start.isoformat(), (start + timedelta(hours=1)).isoformat()),
                dice.choice([ME, ME, "Private"]),
            )
            if kind in ("event", "series"):
                world.google.add(title, *span, calendar=calendar, **(WEEKLY if kind == "series" else {}))
            elif kind == "task":
                tasks.append(await door.as_owner("reminder_create", text=title))
            elif kind == "done":
                await door.as_owner("reminder_update", id=tasks.pop()["id"], status="done") if tasks else None
            else:
                event = dice.choice(
                    sorted(await world.events(), key=lambda each: (each["title"], each["timing"]["start"]))
                )
                target = {"id": event["id"], "version": event["version"]}
                if kind == "move":
                    await world.approve(
                        "calendar_update", **target, start=(start + timedelta(minutes=next(numbers))).isoformat()
                    )
                else:
                    await world.approve("calendar_delete", **target, scope="this" if kind == "skip" else "all")

    await change(["event", "series", "task"], 15)
    visitor = await door.visitor(calendars=[ME])
    mirror = Mirror(visitor, "/occurrences", "/calendar-changes", **WITH_TASKS)
    await mirror.follow(change)
    source = [each for each in await world.events(*JANUARY.values()) if each.get("calendar", ME) == ME]
    assert mirror.items.keys() == {each["id"] for each in (*source, *tasks)}
    assert all(
        mirror.items[each["id"]][name] == each[name] for each in source for name in ("title", "version", "timing")
    )


async def test_a_change_that_is_taken_back_while_paging_still_reaches_the_mirror(door):
    titles = iter(["Changed", "First", "First"])

    async def retitle(title=None):
        events = (f"UID:{day}\nSUMMARY:{title or next(titles)}\nDTSTART;VALUE=DATE:202701{day}" for day in [20])
        door.world.write_calendar("b.ics", ics(*events))

    door.world.write_calendar("a.ics", ics("UID:a\nSUMMARY:First\nDTSTART;VALUE=DATE:20270112"))
    await retitle("First")
    mirror = await Mirror(await door.visitor(), "/occurrences", "/calendar-changes", **JANUARY).fill(1, retitle)
    assert [each["title"] for each in mirror.items.values()] == ["First", "Changed"]
    await mirror.step()
    assert [each["title"] for each in mirror.items.values()] == ["First", "First"]


async def test_cancelled_occurrence_is_a_tombstone_and_an_unreadable_calendar_is_an_error(door):
    world = door.world
    world.google.add("Yoga", "2027-01-12T10:00", "2027-01-12T11:00", **WEEKLY)
    mirror = await Mirror(await door.visitor(), "/occurrences", "/calendar-changes", **JANUARY).fill()
    second = list(mirror.items.values())[1]
    await world.approve("calendar_delete", id=second["id"], version=second["version"])
    assert (await mirror.step())["items"] == [{"type": "tombstone", "id": second["id"]}]
    world.google.refresh_tokens.clear()
    world.google.access_tokens.clear()
    refused = await mirror.visitor.get("/calendar-changes", cursor=mirror.cursor)
    assert (refused.status_code, refused.json()["code"]) == (424, "not_connected")


async def test_tasks_have_their_own_ordered_bucket_and_alerts_their_own_time(door):
    door.world.google.add("Lunch", "2027-01-12T12:00", "2027-01-12T13:00")
    door.world.google.add("Fair", "2027-01-13", "2027-01-15")
    await door.as_owner("reminder_create", text="timed", at="2027-01-12T09:00")
    for text, due in [
        ("b", None),
        ("a", None),
        ("late", "2027-06-01"),
        ("soon", "2027-01-20"),
        ("done", None),
        ("cancelled", None),
    ]:
        task = await door.as_owner("reminder_create", text=text, due_date=due)
        if text in ("done", "cancelled"):
            await door.as_owner("reminder_update", id=task["id"], status=text)
    visitor = await door.visitor()
    lunch, fair = (await visitor.read("/occurrences", **JANUARY, timeZone="Asia/Tokyo"))["items"]
    assert (lunch["timing"]["start"], lunch["alertAt"]) == ("2027-01-12T20:00:00+09:00", "2027-01-12T19:50:00+09:00")
    assert fair["timing"] == {
        "kind": "all_day",
        "startDate": "2027-01-13",
        "endDate": "2027-01-15",
        "zone": "Asia/Tokyo",
    }
    for query, texts in [
        (JANUARY, ""),
        (WITH_TASKS, "soon late b a"),
        (WITH_TASKS | {"includeDone": True}, "soon late b a done"),
        (WITH_TASKS | {"includeArchived": True}, "soon late b a cancelled"),
    ]:
        assert [each["text"] for each in (await visitor.read("/occurrences", **query))["unscheduled"]] == texts.split()
    assert (await (await door.visitor("calendar:read")).get("/occurrences", **WITH_TASKS)).status_code == 403


async def test_cursor_is_signed_bound_and_expires(door, monkeypatch):
    monkeypatch.setattr("tools.notes.read_tools.PAGE", 1)
    door.world.google.add("Yoga", "2027-01-12T10:00", "2027-01-12T11:00", **WEEKLY)
    for name in "ab":
        await door.as_owner("note_write", path=f"/{name}", text=name)
    visitor, other = await door.visitor(), await door.visitor()
    notes, events = await visitor.read("/documents", limit=1), await visitor.read("/occurrences", **JANUARY, limit=1)
    uses = {
        notes["nextCursor"]: lambda who, cursor: who.get("/documents", after=cursor),
        events["nextCursor"]: lambda who, cursor: who.get("/occurrences", **JANUARY, after=cursor),
        (await visitor.tool("note_search"))["next_cursor"]: lambda who, cursor: who.write(
            "POST", "/tools/note_search", {"cursor": cursor}
        ),
        notes["changeAnchor"]: lambda who, cursor: who.get("/document-changes", cursor=cursor),
        events["changeAnchor"]: lambda who, cursor: who.get("/calendar-changes", cursor=cursor),
    }
    refused = [await visitor.get("/documents", prefix="/work", after=notes["nextCursor"])]
    for changed in ({"timeZone": "UTC"}, {"to": "2027-03-01"}, {"includeDone": True}):
        refused.append(await visitor.get("/occurrences", **JANUARY | changed, after=events["nextCursor"]))
    for cursor, use in uses.items():
        assert (await use(visitor, cursor)).status_code == 200
        refused.append(await use(other, cursor))
        refused += [await use(visitor, bad) for bad in ("é", cursor[1:], cursor[:-1], *(uses.keys() - {cursor}))]
    assert {(each.status_code, each.json()["code"]) for each in refused} == {(400, "cursor_invalid")}
    for span, statuses in (({"hours": 1}, [410, 410, 410, 200, 200]), ({"days": 30}, [410] * 5)):
        await door.world.jump(**span)
        assert [(await use(visitor, cursor)).status_code for cursor, use in uses.items()] == statuses


async def test_a_followed_listing_survives_a_restart_and_many_others(door):
    visitor = await door.visitor()
    followed, idle = [
        await Mirror(visitor, "/occurrences", "/calendar-changes", **q).fill() for q in (JANUARY, WITH_TASKS)
    ]
    await followed.step()
    for day in range(1, journal.MOST_A_CALLER + 1):
        await visitor.read("/occurrences", **JANUARY | {"to": f"2027-03-{day:02}"})
    door.world.google.add("Lunch", "2027-01-12T12:00", "2027-01-12T13:00")
    await door.world.restart()
    assert [each["title"] for each in (await followed.step())["items"]] == ["Lunch"]
    assert (await visitor.get("/calendar-changes", cursor=idle.cursor)).json()["code"] == "cursor_expired"


async def test_long_notes_shorten_a_page_and_none_is_lost(door, monkeypatch):
    monkeypatch.setattr(documents, "CHARACTERS_A_PAGE", 10)
    visitor = await door.visitor()
    early = await Mirror(visitor, "/documents", "/document-changes").fill()
    for name in "abc":
        await door.as_owner("note_write", path=f"/{name}", text="12345")
    assert len((await visitor.read("/documents"))["items"]) == 2
    assert [(await early.step())["hasMore"] for _ in range(2)] == [True, False]
    assert early.items == (await Mirror(visitor, "/documents", "/document-changes").fill()).items


async def test_no_cursor_outlives_a_restore_and_only_a_backup_with_tokens_brings_one_back(door):
    world, visitor = door.world, await door.visitor()

    async def restored(file):
        await world.stop()
        await restore(world.workspace, file, world.clock, overwrite=True)
        await world.start()

    backup(world.workspace, world.folder / "backup.zip", tokens=True)
    await door.as_owner("note_write", path="/lost.md", text="a")
    anchor = (await visitor.read("/documents"))["changeAnchor"]
    await restored(world.folder / "backup.zip")
    await door.as_owner("note_write", path="/new.md", text="b")
    assert (await visitor.get("/document-changes", cursor=anchor)).json()["code"] == "cursor_invalid"
    await restored(next(world.workspace.glob(".secretary/before-restore-*/secretary.db")))
    assert (await visitor.get("/documents")).status_code == 401
