"""All that the owner reads goes through the catalogue, as whole messages."""

import ast
from string import Formatter

import pytest

from scripts.catalogues import TRANSLATING
from tests.wording.bare_text import bare_text, source_trees, survey


@pytest.fixture(scope="module")
def trees():
    return source_trees()


def translations_in(tree):
    calls = (node for node in ast.walk(tree) if isinstance(node, ast.Call))
    return [call for call in calls if getattr(call.func, "id", None) in TRANSLATING.keys() - {"deferred"}]


def test_no_wording_bypasses_the_catalogue(trees):
    bare, needless_exceptions = survey(trees)
    assert bare == []
    assert needless_exceptions == []


@pytest.mark.parametrize(
    ("source", "is_found"),
    [
        ('invalid("That is no date.")', True),
        ('undo.button("Undo")', True),
        ('def line(n): return f"{n} mails"', True),
        ('tr("Sent to {name}", name="the list")', True),
        ('invalid(tr("That is no date."), hint="at must be a date.")', False),
        ('log.info("Listening on Telegram")', False),
    ],
)
def test_bare_wording_is_told_from_other_text(source, is_found):
    assert bool(list(bare_text(ast.parse(source)))) == is_found


def test_every_message_gets_exactly_its_placeholders(trees):
    for path, tree in trees.items():
        for call in translations_in(tree):
            messages = call.args[: TRANSLATING[call.func.id]]
            if not isinstance(messages[0], ast.Constant):
                continue
            wanted = {field for each in messages for _, field, _, _ in Formatter().parse(each.value) if field}
            if call.func.id == "ntr":
                wanted.discard("n")
            assert wanted == {keyword.arg for keyword in call.keywords}, f"{path}:{call.lineno}"


def test_nothing_is_translated_at_import_before_the_language_is_known(trees):
    for path, tree in trees.items():
        functions = (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef))
        bodies = [statement for function in functions for statement in function.body]
        bodies += [node.body for node in ast.walk(tree) if isinstance(node, ast.Lambda)]
        later = {call for body in bodies for call in translations_in(body)}
        assert [call.lineno for call in translations_in(tree) if call not in later] == [], path
