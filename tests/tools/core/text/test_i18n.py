"""The owner's text goes through gettext as whole messages."""

import ast
from pathlib import Path
from string import Formatter

import pytest

from tools.core.outbox.message import Span, Style, bold, code, tr_rich
from tools.core.text.i18n import all_of, language, load_language, ntr, tr

ROOT = Path(__file__).parents[4]
CATALOGUE = r"""
msgid ""
msgstr ""
"Content-Type: text/plain; charset=utf-8\n"
"Plural-Forms: nplurals=3; plural=(n%10==1 && n%100!=11 ? 0 : n%10>=2 && n%10<=4 && (n%100<12 || n%100>14) ? 1 : 2);\n"

msgid "Sent to {name}"
msgstr "{name}: отправлено"

msgid "{n} day"
msgid_plural "{n} days"
msgstr[0] "{n} день"
msgstr[1] "{n} дня"
msgstr[2] "{n} дней"
"""


@pytest.fixture
def russian(tmp_path):
    (tmp_path / "ru.po").write_text(CATALOGUE, encoding="utf-8")
    before = language.set(load_language(tmp_path / "ru.po"))
    yield
    language.reset(before)


def test_one_file_gives_a_language_its_word_order_plurals_and_lists(russian):
    assert tr("Sent to {name}", name="Ann") == "Ann: отправлено"
    assert [ntr("{n} day", "{n} days", n) for n in (21, 3, 11)] == ["21 день", "3 дня", "11 дней"]
    assert all_of(["Ann", "Bo"]) == "Ann и Bo"
    assert tr("Not in the file") == "Not in the file"


def test_values_stay_text():
    hostile = "<b>{name}</b> {0} %s"
    assert tr("Sent to {name}", name=hostile) == f"Sent to {hostile}"
    assert tr_rich("<b>To</b> {name} {id}", name=hostile, id=code("7")) == (
        bold("To"),
        Span(" "),
        Span(hostile),
        Span(" "),
        Span("7", (Style.CODE,)),
    )


def calls_with_literal_messages():
    for path in [*ROOT.glob("bot/**/*.py"), *ROOT.glob("tools/**/*.py")]:
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            name = getattr(getattr(node, "func", None), "id", None)
            if name in ("tr", "ntr", "tr_rich") and isinstance(node.args[0], ast.Constant):
                yield f"{path.name}:{node.lineno}", name, node


def test_every_message_gets_exactly_its_placeholders():
    calls = list(calls_with_literal_messages())
    assert calls
    for place, name, call in calls:
        messages = call.args[:2] if name == "ntr" else call.args[:1]
        wanted = {field for each in messages for _, field, _, _ in Formatter().parse(each.value) if field}
        given = {keyword.arg for keyword in call.keywords}
        if name == "ntr":
            wanted.discard("n")
        assert wanted == given, place
