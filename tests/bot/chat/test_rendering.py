import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.chat import markdown
from bot.telegram import entities
from tools.core.outbox import links
from tools.core.outbox.message import Span, Style, plain

words = st.text("ab \n😀\u200dé́東", min_size=1, max_size=12)
spans = st.builds(
    lambda text, times, styles: Span(
        text * times, tuple(styles), "https://example.com" if Style.LINK in styles else None
    ),
    words,
    st.sampled_from([1, 1, 50, 900]),
    st.sets(st.sampled_from(Style), max_size=3),
)


@given(st.lists(spans, max_size=8), st.sampled_from([1, 1, 20]))
def test_parts_fit_and_lose_nothing_but_blank_runs(text, times):
    text = tuple(text * times)[:130]
    parts, rest = entities.split(text), plain(text)
    for part in parts:
        units = entities.units(plain(part))
        found = entities.entities(part)
        assert units <= 4096 and len(found) <= 100
        assert all(0 <= each["offset"] < each["offset"] + each["length"] <= units for each in found)
        skipped, _, rest = rest.partition(plain(part))
        assert not skipped.strip()
    assert not rest.strip()


def test_a_cut_keeps_styles_and_whole_symbols():
    family = "👩‍👩‍👧"
    parts = entities.split((Span("a" + family * 600, (Style.BOLD,)),))
    assert [plain(part).replace(family, "") for part in parts] == ["a", ""]
    assert all(
        entities.entities(part) == [{"type": "bold", "offset": 0, "length": entities.units(plain(part))}]
        for part in parts
    )


@given(st.lists(st.sampled_from([*"*_`~[]()<>#-!\\&\n |", "**", "```", "\n\n", "    ", "word", "1. "]), max_size=40))
def test_no_word_is_lost_in_any_markup(pieces):
    source = "".join(pieces)
    rendered = markdown.render(source)
    shown = plain(rendered) + "".join(span.url or "" for span in rendered)
    assert shown.count("word") >= source.count("word") - sum(
        "```" in line or "~~~" in line for line in source.splitlines() for _ in range(line.count("word"))
    )


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("<div>kept</div>", "<div>kept</div>"),
        ("3. c\n4. d\n   - e", "3. c\n4. d\n    • e"),
        ("**https://a.example/1-_x_-2/__init__.py**, _ok_", "https://a.example/1-_x_-2/__init__.py, ok"),
        ("[1]: a note", "[1]: a note"),
        ("# Title\ntext", "Title\n\ntext"),
        ("| a | b |\n|---|---|", "| a | b |\n|---|---|"),
        ("> " * 60 + "deep", "> " * 60 + "deep"),
        ("東京**大学**です", "東京大学です"),
    ],
)
def test_markdown_as_text(source, shown):
    assert plain(markdown.render(source)) == shown


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("see (https://a.example/x_(y)).", ["https://a.example/x_(y)"]),
        ("(at a.example/x), ok", ["a.example/x"]),
        ("first.last@a.example wrote", []),
        ("data.a.example@ @data.b.example", ["data.a.example", "data.b.example"]),
        ("x@a.example/secret", ["a.example/secret"]),
        ("tg://resolve?domain=x and 10.0.0.1/a", ["tg://resolve?domain=x", "10.0.0.1/a"]),
        ("请看https://a.example", ["https://a.example"]),
        ("e.g. 3.50 at 9.30", []),
    ],
)
def test_addresses_are_found(text, found):
    assert [text[start:end] for start, end in links.find(text)] == found


@pytest.mark.parametrize(
    ("url", "host"),
    [("https://bank.example@evil.example/", None), ("javascript://x", None), ("https://аpple.com", "xn--pple-43d.com")],
)
def test_host_is_the_real_one(url, host):
    assert links.host(url) == host
