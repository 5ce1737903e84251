"""The order of open items."""

from datetime import timedelta

from tests.world import START
from tools.core.open_items.item import ItemKind, OpenItem, Standing
from tools.core.open_items.ranking import grouped, named_first, ranked


def item(name, standing=Standing.TRUSTED, *, age=0, due=None, kind=ItemKind.QUESTION, groups=()):
    due = None if due is None else START + timedelta(hours=due)
    since = START - timedelta(hours=age)
    return OpenItem(
        id=name, kind=kind, name=name, line=name, since=since, due=due, standing=standing, groups=frozenset(groups)
    )


def test_due_soon_then_a_known_person_then_age():
    order = [
        item("bounce", kind=ItemKind.UNDELIVERED),
        item("known, due", due=30),
        item("stranger, due", Standing.STRANGER, due=1),
        item("old", age=100, due=-90),
        item("new", due=100),
        item("stranger", Standing.STRANGER, age=500),
        item("look-alike, due", Standing.DOUBTED, due=1),
    ]
    assert ranked(reversed(order), START) == order


def test_stranger_in_a_thread_does_not_take_a_known_persons_line():
    items = [item("Ann", groups=["t"]), item("x", Standing.STRANGER, due=1, groups=["t"]), item("Bob", groups=["t"])]
    assert [[each.id for each in group] for group in grouped(items, START)] == [["x"], ["Ann", "Bob"]]


def test_neither_many_strangers_nor_old_tasks_crowd_out_a_known_persons_question():
    strangers = [item(f"x{n}", Standing.STRANGER, due=1) for n in range(20)]
    tasks = [item(f"task{n}", age=100, kind=ItemKind.TASK) for n in range(20)]
    shown = named_first(grouped([*strangers, *tasks, item("Ann")], START), 8)[:8]
    assert [group[0].id[0] for group in shown] == list("xxxxtttA")
