"""Each language's file has every message of the source and no other, and each can be filled."""

import gettext
import re
from datetime import date
from string import Formatter

import pytest
from babel.dates import format_date
from babel.messages import Catalog, Message

from scripts.catalogues import entries, forms, in_step, is_translated, read, template
from tools.core.text.catalogues import FOLDER, languages

CODES = [code for code in languages() if code != "en"]
DATE_PATTERN = re.compile(r"(?:(?:E+|d|M+|L+|y) ?)+")
# What the owner types or taps must stay as it is.
VERBATIM = re.compile(r"(?<![\w/.}])/[a-z_]{3,}|\b[A-Z]{3,}(?:_[A-Z0-9]+)+|https://[\w./?=-]*\w|</?b>")


@pytest.fixture(scope="module")
def source():
    return template()


def placeholders(text):
    return {(name, spec) for _, name, spec, _ in Formatter().parse(text) if name is not None}


def is_only_for_one(form, catalogue):
    """Russian's first form serves 21 too, so it cannot leave the number out."""
    rule = gettext.c2py(catalogue.plural_expr)
    return [n for n in range(200) if rule(n) == form] == [1]


def faults_of(message, catalogue):
    english = message.id[-1] if message.pluralizable else message.id
    if not is_translated(message) or (message.pluralizable and len(message.string) != catalogue.num_plurals):
        return ["not translated in every form"]
    if DATE_PATTERN.fullmatch(english):
        shown = format_date(date(2027, 5, 23), message.string, "en")
        kept = ("23" in shown, "2027" in shown) == ("d" in english, "y" in english)
        return [] if kept else ["other parts of a date"]
    faults = []
    for form, text in enumerate(forms(message)):
        wanted = placeholders(english)
        given = placeholders(text)
        if message.pluralizable and is_only_for_one(form, catalogue):
            given |= wanted - placeholders(message.id[0])
            given |= {each for each in wanted if each[0] == "n"}
            wanted |= given & placeholders(message.id[0])
        if given != wanted:
            faults.append("other placeholders")
        original = message.id[0] if message.pluralizable and form == 0 else english
        if sorted(VERBATIM.findall(text)) != sorted(VERBATIM.findall(original)):
            faults.append("other commands, settings, links or markup")
    return faults


def test_german_spanish_and_russian_are_shipped():
    assert {"de", "es", "ru"} <= set(CODES)


@pytest.mark.parametrize("code", CODES)
def test_catalogue_is_whole_and_sound(code, source):
    catalogue = read(FOLDER / f"{code}.po")
    found = entries(catalogue)
    assert entries(source).keys() - found.keys() == set(), "missing: run scripts/messages"
    assert found.keys() - entries(source).keys() == set(), "stale: run scripts/messages"
    assert {key: faults for key, message in found.items() if (faults := faults_of(message, catalogue))} == {}


@pytest.mark.parametrize(
    ("english", "translation", "fault"),
    [
        ("Sent to {name}", "", "not translated"),
        ("Sent to {name}", "Для {имя}", "other placeholders"),
        ("Spent {cost:.2f}", "Потрачено {cost}", "other placeholders"),
        ("See /status.", "См. /статус.", "other commands"),
        ("EEE d MMM y", "EEE, d MMM", "other parts"),
        (("a day", "{n} days"), ("день", "{n} дня", "{n} дней"), "other placeholders"),
    ],
)
def test_a_faulty_entry_is_found(english, translation, fault):
    [found] = faults_of(Message(english, translation), Catalog("ru"))
    assert found.startswith(fault)


def test_bringing_a_file_in_step_keeps_what_holds_and_drops_the_rest():
    catalogue, wanted = Catalog("de"), Catalog()
    catalogue.add("Undo", "Rückgängig")
    catalogue.add("Gone", "Weg")
    wanted.add(("{n} day", "{n} days"))
    wanted.add("Undo")
    kept = [message.string for message in entries(in_step(catalogue, wanted)).values()]
    assert kept == [("", ""), "Rückgängig"]
