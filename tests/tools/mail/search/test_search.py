"""Finding and reading mail."""

import sqlite3
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.letters import CODE, LOGIN, OWNER, letter, own
from tests.world import ics, unfenced
from tools.core.errors import Failure
from tools.core.text import fts


@pytest.fixture
def rules(gmail):
    gmail.settings["MAIL_TRIAGE"] = "rules"
    return gmail


async def every_page(world, tool, **arguments):
    items, cursor = [], None
    while True:
        result = await world.tool(tool, **arguments, **({"cursor": cursor} if cursor else {}))
        items += result["items"]
        if not (cursor := result["next_cursor"]):
            return items


def finds(text, query):
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE VIRTUAL TABLE t USING fts5 (body, tokenize = 'unicode61')")
        db.execute("INSERT INTO t VALUES (?)", [fts.indexed(text)])
        return bool((expression := fts.match(query)) and db.execute("SELECT 1 FROM t(?)", [expression]).fetchall())


@pytest.mark.parametrize(
    ("text", "query", "found"),
    [
        ("Grüße aus der Straße", "GRUSSE strasse", True),
        ("Łódź, Søren", "lodz soren", True),
        ("明日は東京で会議があります", "東京", True),
        ("明日は東京で会議があります", "京都", False),
        ("我们在北京开会", "会", True),
        ("内部会议室ABC在三楼", "会议室abc", True),
        ("서울에서 만나요", "서울", True),
        ("ｔｏｋｙｏ ２０２７", "Tokyo 2027", True),
        ("Встреча в Москве", "москв", True),
        ("मुंबई में बैठक", "मुंबई", True),
        ("Your bookings", "booking", True),
        ("planning", "ann", False),
        ("write to ann@example.org", "ann@example.org", True),
        ("cats", "cats OR dogs", False),
        ('a "quoted" NEAR(thing) -x col:umn', '"quoted" NEAR(thing) -x col:umn', True),
    ],
)
def test_index_finds_words_as_people_type_them(text, query, found):
    assert finds(text, query) == found


@given(st.text(st.characters() | st.sampled_from('"*(){}:^+- 東京'), max_size=30))
def test_any_characters_make_a_valid_query(query):
    assert finds("plain words", query) in (True, False)


@given(st.text(st.sampled_from("abÉß東京会の "), min_size=1, max_size=20).filter(str.strip))
def test_text_is_found_by_itself(text):
    assert finds(f"before {text} after", text)


def test_too_many_words_are_refused():
    with pytest.raises(Failure, match="at most 30"):
        fts.match(" ".join(map(str, range(31))))


@pytest.mark.parametrize(
    ("charset", "codec", "text", "word"),
    [
        ("ISO-2022-JP", "iso2022_jp", "明日は東京で会議です", "東京"),
        ("GBK", "gbk", "我们明天在北京开会", "北京"),
        ("windows-1251", "cp1251", "Встреча завтра в Москве", "ЗАВТРА"),
    ],
)
async def test_mail_in_a_legacy_charset_is_readable_and_searchable(rules, charset, codec, text, word):
    head = f"From: a@example.org\r\nSubject: Hi\r\nContent-Type: text/plain; charset={charset}\r\n\r\n"
    rules.arrives(head.encode() + text.encode(codec))
    world = await rules.start()
    assert (await world.tool("mail_read", id=await world.mail_id(word)))["items"][0][
        "text"
    ] == f"<outside>{text}</outside>"


async def test_filters(rules):
    rules.arrives(letter("One", sender="Zoë Novák <zoe@example.net>"), days=1)
    rules.arrives(letter("Two", sender='"zoe@example.net" <other@example.org>'), days=2, unread=False)
    rules.arrives(own("Three", to="Zoë Novák <zoe@example.net>"), "sent", days=3)
    world = await rules.start()
    assert await world.subjects(from_="novak") == await world.subjects(from_="Zoe@Example.net") == ["One"]
    assert await world.subjects(to="zoe") == ["Three"]
    assert await world.subjects(after="2027-01-09", before="2027-01-10") == ["Two"]
    assert await world.subjects(unread=False, folder="inbox") == ["Two"]
    assert (await world.tool("mail_search", query="?!"))["code"] == "invalid"


async def test_subject_ranks_above_body_and_pages_have_no_gap_or_repeat(rules):
    for n in range(40):
        rules.arrives(letter(f"Lisbon {n}") if n % 2 else letter(f"Other {n}", "About Lisbon."), hours=n + 1)
    world = await rules.start()
    first = await world.tool("mail_search", query="lisbon")
    world.arrives(letter("Lisbon, just in"))
    rest = await world.tool("mail_search", query="lisbon", cursor=first["next_cursor"])
    last = await world.tool("mail_search", query="lisbon", cursor=rest["next_cursor"])
    listed = [unfenced(each["subject"]) for page in (first, rest, last) for each in page["items"]]
    assert listed == [f"Lisbon {n}" for n in range(1, 40, 2)] + [f"Other {n}" for n in range(0, 40, 2)]
    assert (await world.tool("mail_search", query="porto", cursor=first["next_cursor"]))["code"] == "cursor_invalid"


async def test_older_mail_comes_from_the_provider_a_few_at_a_time_and_is_checked(either):
    for n in range(20):
        either.arrives(letter(f"Lisbon {n}"), days=100 + 3 * n)
    either.arrives(letter("Porto"), days=100)
    either.model.judge = lambda text: {"sealed": "Lisbon 3\n" in text}
    world = await either.start()
    assert len(await world.mails(query="lisbon")) == 7 and "Porto" not in world.model.everything
    assert await world.subjects(query="lisbon 19") == ["Lisbon 19"]
    listed = [unfenced(each["subject"]) for each in await every_page(world, "mail_search", query="lisbon")]
    assert listed == [f"Lisbon {n}" for n in range(20) if n != 3]
    await world.restart()
    assert (await world.tool("mail_read", id=await world.mail_id("lisbon 19")))["ok"]


async def test_large_ticket_is_paged_with_a_mark_and_nothing_is_lost(rules):
    rows = "".join(f'<tr><td style="padding:4px;color:#333">Leg {n}</td><td>Gate {n}</td></tr>' for n in range(4300))
    rules.arrives(letter("E-ticket", "View this in a browser.", html=f"<table>{rows}</table>"))
    world = await rules.start()
    pages = [unfenced(each["text"]) for each in await every_page(world, "mail_read", id=await world.mail_id("ticket"))]
    mark = "\n[Cut here. next_cursor reads on.]"
    assert len(rows) > 300_000 and all(page.endswith(mark) and len(page) < 12_100 for page in pages[:-1])
    whole = "".join(page.removesuffix(mark) for page in pages)
    assert all(f"Leg {n} " in whole for n in range(4300)) and whole.count("Leg") == 4300


async def test_thread_comes_with_a_mail_and_its_quoted_history_is_folded(rules):
    first = letter("Dinner", "Thursday or Friday?")
    second = own("Re: Dinner", "Friday.", parent=first)
    link = "https://maps.example.com/" + "x" * 200
    third = letter("Re: Dinner", f"Booked: {link}\n\nOn Monday, Owner wrote:\n> Friday, as agreed.", parent=second)
    for hours, (raw, folder) in enumerate([(third, "inbox"), (second, "sent"), (first, "inbox")]):
        rules.arrives(raw, folder, hours=hours)
    world = await rules.start()
    newest = await world.mail_id("booked")
    items = (await world.tool("mail_read", id=await world.mail_id("thursday")))["items"]
    assert [unfenced(each["text"]).split("\n")[0] for each in items] == [
        *("Thursday or Friday?", "Booked: [link to maps.example.com]", "Friday.")
    ]
    assert len({each["thread_id"] for each in items}) == 1 and "as agreed" not in str(items)
    assert "as agreed" in (await world.tool("mail_read", id=newest, attachment="quoted"))["items"][0]["text"]


async def test_attachment_is_read_or_handed_over_by_name_or_number(either):
    event = ics("UID:1\nSUMMARY:Flight to Lisbon\nDTSTART:20270201T100000Z").encode()
    files = [("Trip.ics", "text/calendar", event), ("Boarding pass.png", "image/png", b"\x89PNG....")]
    either.arrives(letter("Your trip", files=files))
    world = await either.start()
    trip = await world.mail_id("boarding")
    assert "Flight to Lisbon" in (await world.tool("mail_read", id=trip, attachment="trip.ICS"))["items"][0]["text"]
    assert (await world.tool("mail_read", id=trip, attachment=2))["code"] == "invalid"
    assert (await world.tool("mail_show", id=trip, attachment="visa"))["code"] == "not_found"
    await world.tool("mail_show", id=trip, attachment="boarding")
    assert world.last.file == ("Boarding pass.png", b"\x89PNG....")
    await world.tool("mail_show", id=trip)
    await world.tap(world.last, "📎 1. Trip.ics")
    assert world.last.file == ("Trip.ics", event) and world.sql("SELECT * FROM outbox WHERE file IS NOT NULL") == []


async def test_inbox_pages_and_shows_mail_as_text_with_honest_links(rules):
    html = f'<a href="https://evil.example.net/{"x" * 90}">https://bank.example.com</a> 🧾 <script>x()</script>'
    rules.arrives(letter("<b>Hi</b> & co", "", html=html))
    for n in range(10):
        rules.arrives(letter(f"Number {n}", "word " * 1000), hours=n + 1)
    world = await rules.start()
    inbox = await world.send("/inbox")
    assert "<b>Hi</b> & co" in inbox.text and "Number 9" not in inbox.text
    await world.tap(inbox, "Ann Lee")
    assert "evil.example.net/…" in world.last.styled("text_link") and "🧾" not in world.last.text
    await world.tap_under_more(world.last, "Original")
    assert b"default-src 'none'" in world.last.file[1] and b"<script" not in world.last.file[1]
    inbox = await world.send("/inbox number")
    await world.tap(await world.tap(inbox, "More ›"), "Read 1")
    start = world.last
    await world.tap(start, "Read on")
    assert "Number 8" in start.text and (start.text + world.last.text).count("word") == 1000
    assert "Number 0" in (await world.tap(inbox, "‹ Back")).text and world.model.log == []


async def test_people_are_those_written_to_and_never_a_list_or_a_look_alike(either):
    either.arrives(own("Old", to="Anna Müller <anna@example.org>"), "sent", days=500)
    either.arrives(own("Too old", to="Annika <annika@example.org>"), "sent", days=800)
    either.arrives(own("Re: Hi", to="Mallory <m@example.net>"), "sent", days=9)
    either.arrives(own("Re: Hi", to="Ann Lee <m@example.net>"), "sent", days=8)
    either.arrives(own("Hi", to='"ann@example.org" <x@example.net>, Аnn <y@example.net>'), "sent", days=7)
    either.arrives(own("Hi", to="Announcements <team@example.org>"), "sent", days=6)
    either.arrives(letter("News", to="team@example.org", list_post="<mailto:team@example.org>"), days=5)
    either.arrives(letter("Hi", sender="Ann Stranger <stranger@example.net>"), days=4)
    either.arrives(letter("Forged", sender=OWNER, to="Ann Forged <forged@example.net>"), days=3)
    world = await either.start(MAIL_TRIAGE="rules")
    await world.live(minutes=2)
    for name in ("ann", "MULLER anna"):
        assert [each["address"] for each in (await world.tool("people_find", name=name))["items"]] == [
            "anna@example.org"
        ]


def tracked(label):
    return f'<p><a href="https://click.example.net/{"x" * 600}">{label}</a></p>'


async def test_codes_shows_the_code_however_far_down_it_is(rules):
    rules.arrives(letter("Hello", "", html=f"{tracked('Shop') * 2}<p>Dear Kim,</p>{'<p>Hi there.</p>' * 99}{LOGIN}"))
    shown = await (await rules.start()).send("/codes")
    assert shown.styled("code") == [CODE] and "Dear Kim" in shown.text


async def test_long_links_do_not_use_up_a_page(rules):
    rules.arrives(letter("Deals", "", html="".join(tracked(f"Deal {n}") for n in range(20))))
    world = await rules.start()
    await world.open_mail()
    first = world.last
    await world.tap(first, "Read on")
    assert len(first.styled("text_link") + world.last.styled("text_link")) == 20 and "Read on" not in world.last.buttons


async def test_old_mail_is_shown_with_its_year(rules):
    rules.arrives(letter("Lisbon"), "archive", days=800)
    world = await rules.start()
    found = await world.send("/inbox lisbon")
    await world.tap(found, "Read 1")
    assert "Saturday 2 Nov 2024" in found.text and "Saturday 2 Nov 2024, 08:00" in world.last.text


async def test_unreadable_mail_offers_no_button_that_must_fail(rules):
    rules.arrives(b"Content-Type: multipart/mixed; boundary=b\r\n\r\n" + b"--b\r\n\r\nx\r\n" * 1100)
    world = await rules.start()
    await world.open_mail()
    assert "From: (no sender)" in world.last.text and "too many parts" in world.last.text
    assert not {"Reply", "Original", "Hide from assistant"} & {
        *world.last.buttons,
        *(await world.tap(world.last, "More")).buttons,
    }


async def test_span_of_no_length_is_refused_and_not_answered_with_no_mail(rules):
    result = await (await rules.start()).tool("mail_search", after="2027-01-11", before="2027-01-11")
    assert result["code"] == "invalid" and "start of that day" in result["message"]


@pytest.mark.parametrize(("subject", "open_"), [("Fwd: Deal", ["Deal"]), ("WG: Deal", ["Deal"]), ("Re: Fw: Deal", [])])
async def test_forwarding_a_mail_does_not_answer_it(rules, subject, open_):
    rules.arrives(asked := letter("Deal", "Will you sign?"), hours=2)
    rules.arrives(own(subject, parent=asked), "sent", hours=1)
    assert await (await rules.start()).subjects(kind="needs_reply") == open_
