import unicodedata
from pathlib import PurePosixPath
from urllib.parse import unquote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tools.core.errors import Code, Failure
from tools.notes import paths

PIECES = ["/", "/", "a", "b.md", ".", "..", "%2e", "%252e", "%2f", "%5c", "\\", "．", "／", " ", "e\u0301", "%", "\0"]


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        *((each, "step through") for each in ("/../a", "a/./b", "/%2e%2E/a", "/%252e%252e/a", "/..%2fa", "/．．/a")),
        *((each, "step through") for each in ("/%c0%ae%c0%ae/a", "/%u002e%u002e/a", "/‥/a", "/a/.. /b")),
        *((each, "backslash") for each in ("/a\\b", "/a%5Cb")),
        *((each, "control") for each in ("/a\0", "/a.md\n", "/a%00", "/a\u202eb", "/a\tb", "/a\udcff")),
        *((each, "empty name") for each in ("", "/", "//a", "/a//b", "/a/", " /a", "/a.md ")),
        ("/.git/a.md", "dot"),
        ("/<context>a.md", "tags"),
        ("/" + "é" * 127, "at most"),
        ("/a" * 500, "at most"),
    ],
)
def test_bad_path_is_refused_with_its_cause(path, cause):
    with pytest.raises(Failure, match=cause):
        paths.canonical(path)


@pytest.mark.parametrize("name", ["100% done.md", "a%2Fb.md", "A／B.md", "…and so.md", "v1..2.md", "a -> b.md", "👩‍💻"])
def test_odd_but_real_names_are_kept(name):
    assert paths.canonical(name) == paths.canonical(f"/{name}") == f"/{name}"


@given(st.lists(st.sampled_from(PIECES), max_size=6).map("".join) | st.text(max_size=20))
def test_accepted_path_is_canonical_unrepaired_and_stays_below_the_root(typed):
    try:
        path = paths.canonical(typed)
    except Failure as failure:
        assert failure.code == Code.INVALID
        return
    assert path == "/" + unicodedata.normalize("NFC", typed).removeprefix("/") == paths.canonical(path)
    assert str(PurePosixPath(path)) == path
    assert ".." not in unicodedata.normalize("NFKC", unquote(unquote(path))).split("/")


@given(st.lists(st.sampled_from([*PIECES, "\n", "😀" * 30, "<quoted>", "ﷺ"])).map("".join) | st.text())
def test_any_text_gives_a_name_that_is_a_path(text):
    assert paths.canonical(f"/{paths.name_for(text)} 99.md").count("/") == 1


def test_prefix_matches_whole_names():
    assert all(paths.within("/work/a.md", prefix) for prefix in ("work", "/work", "/work/", "/", None))
    assert not any(paths.within(path, "/work") for path in ("/workshop/a.md", "/work", "/work.md", "/a/work/b.md"))
