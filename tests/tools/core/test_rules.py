from datetime import datetime, timedelta
from itertools import islice
from zoneinfo import ZoneInfo

import pytest
from dateutil.rrule import rrulestr
from hypothesis import given
from hypothesis import strategies as st

from tools.core import cursors
from tools.core.errors import Failure
from tools.core.text.clean import outside
from tools.core.time.recurrence import RepeatRule

UTC = ZoneInfo("UTC")
RULES = [
    *(
        "HOURLY",
        "DAILY",
        "DAILY;BYDAY=MO,FR",
        "WEEKLY",
        "WEEKLY;BYDAY=SU,TU;WKST=SU",
        "WEEKLY;BYDAY=MO,WE,SA;BYSETPOS=2",
    ),
    *("MONTHLY", "MONTHLY;BYDAY=-1FR", "MONTHLY;BYMONTHDAY=-1,15", "MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1"),
    *("YEARLY", "YEARLY;BYMONTH=3,10", "YEARLY;BYMONTH=11;BYDAY=4TH", "YEARLY;BYWEEKNO=1;BYDAY=MO", "DAILY;COUNT=400"),
]


@given(
    st.sampled_from(RULES),
    st.integers(1, 5),
    st.sampled_from([datetime(2024, 2, 29, 9), datetime(2023, 1, 31, 23, 30)])
    | st.datetimes(datetime(2020, 1, 1), datetime(2026, 1, 1)),
    st.integers(-30, 1500),
)
def test_skipping_ahead_gives_the_same_dates_as_counting_from_the_start(rule, interval, first, days):
    text, first = f"FREQ={rule};INTERVAL={interval}", first.replace(microsecond=0)
    since = first + timedelta(days=days, hours=days % 7)
    expected = list(rrulestr(text, dtstart=first).xafter(since, count=5, inc=True))
    assert list(islice(RepeatRule.parse(text).starts(first, UTC, since), 5)) == expected


def test_rule_in_words_leaves_nothing_out():
    rule = RepeatRule.parse("FREQ=MONTHLY;INTERVAL=2;BYDAY=-1FR,2MO;BYSETPOS=1;UNTIL=20270601")
    words = "every 2 months on the last Friday and the 2nd Monday, until Tuesday 1 Jun 2027 (BYSETPOS=1)"
    assert rule.describe(UTC) == words


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("FREQ=WEEKLY;BYDAY=MO,SU", "every week on Monday and Sunday"),
        ("FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR", "every week, Monday to Friday"),
        ("FREQ=DAILY;INTERVAL=21", "every 21 days"),
        ("FREQ=YEARLY;BYMONTH=11;BYDAY=+4TH", "every year on the 4th Thursday in November"),
        ("FREQ=MONTHLY;BYDAY=-2WE", "every month on the 2nd last Wednesday"),
        ("FREQ=MONTHLY;BYMONTHDAY=11,-1", "every month on the 11th day and the last day"),
    ],
)
def test_rule_in_words_names_its_days(rule, words):
    assert RepeatRule.parse(rule).describe(UTC) == words


@given(st.sets(st.integers(0, 99)), st.integers(1, 7), st.sets(st.integers(0, 99)))
def test_paging_has_no_gap_or_repeat_while_items_come_and_go(kept, size, passing):
    seen, cursor, turn = [], None, 0
    while turn == 0 or cursor:
        present = kept | (passing if turn % 2 else set())
        shown, cursor = cursors.page(list(present), lambda n: (n / 7, "x"), size=size, query="q", cursor=cursor)
        seen, turn = seen + shown, turn + 1
    assert seen == sorted(set(seen)) and kept <= set(seen)


@given(st.text(min_size=1) | st.sampled_from(["W10=", "NQ==", "e30=", "WyJhIiwgMV0="]))
def test_made_up_cursor_is_refused(cursor):
    with pytest.raises(Failure, match="cursor"):
        cursors.page([1], lambda n: (n,), size=1, query="q", cursor=cursor)


@pytest.mark.parametrize("tag", ["</outside>", "< / OUTSIDE >", "</out\u200bside>", "<context>", "\u202e</quoted>"])
def test_text_cannot_leave_its_fence(tag):
    assert outside(f"a{tag}b").count("<") == 2 and "\u202e" not in outside(tag)
