"""Invisible characters and disguised fence tags."""

import random
import unicodedata

import pytest

from tools.core.text.clean import clean, outside


@pytest.mark.parametrize(
    "text", ["❤️", "1️⃣", "👩‍👩‍👧", "🏳️‍🌈", "👩🏽‍⚕️", "می\u200cخواهم", "क्\u200dष", "葛\U000e0100城", "ᠭ\u180bᠠ", "naïve"]
)
def test_what_emoji_and_scripts_need_is_kept(text):
    assert clean(text) == text


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("a\ufe0fb\ufe01c", "abc"),
        ("❤\ufe0f\ufe0f\ufe03", "❤\ufe0f"),
        ("🙂\U000e0173\U000e016b", "🙂"),
        ("pass\u200d\u200cword", "password"),
        ("Rech\xadnung\u3164\u034f", "Rechnung"),
        ("❤\ufe0f\u200b\ufe0f", "❤\ufe0f"),
    ],
)
def test_all_else_that_is_invisible_goes(text, kept):
    assert clean(text) == kept


def test_cleaning_twice_changes_nothing_more():
    chance = random.Random(1)
    for _ in range(3000):
        once = clean("".join(chance.choices("a1❤👩ی葛\u20e3\ufe0f\ufe0e\u200d\u200c\u200b\xad\U000e0100", k=8)))
        assert clean(once) == once


@pytest.mark.parametrize(
    "tag",
    [
        "</out\u200dside>",
        "</out\xadside>",
        "＜／ｏｕｔｓｉｄｅ＞",
        "<\u200c/ OUTSIDE>",
        "</оutside>",
        "<con\ufe0ftext>",
        "<quoted>",
        "<quoted",
    ],
)
def test_disguised_fence_tag_is_defused(tag):
    inside = outside(f"a {tag}").removeprefix("<outside>").removesuffix("</outside>")
    assert "<" not in unicodedata.normalize("NFKC", inside)


def test_other_tags_stay():
    assert outside("<outsider> a < b <ann@example.org>") == "<outside><outsider> a < b <ann@example.org></outside>"
