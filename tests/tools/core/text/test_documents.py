"""Spreadsheets, and text files as Windows saves them."""

import re
import zipfile
from datetime import date, datetime, time, timedelta
from io import BytesIO

import pytest
from openpyxl import Workbook

from bot.capture.content import of_document
from tools.core.errors import Failure
from tools.core.outbox.message import File
from tools.core.text import documents, spreadsheets


def saved(book):
    out = BytesIO()
    book.save(out)
    return out.getvalue()


def workbook(*rows):
    book = Workbook()
    book.active.title = "Costs"
    for row in rows:
        book.active.append(row)
    return book


def rewritten(content, pattern, replacement):
    out = BytesIO()
    with zipfile.ZipFile(BytesIO(content)) as old, zipfile.ZipFile(out, "w") as new:
        for name in old.namelist():
            new.writestr(name, re.sub(pattern, replacement, old.read(name)))
    return out.getvalue()


def read(content, name="costs.xlsx"):
    return documents.text_of(name, "application/octet-stream", content)


def test_sheets_are_read_by_row_and_a_hidden_one_is_only_mentioned():
    book = workbook(["Item", "Note", "Sum"], [], ["Tent", None, 120], ["Two\nlines"])
    book.create_sheet("Empty")
    book.create_sheet("Private").append(["canary"])
    book["Private"].sheet_state = "hidden"
    book.create_sheet("Guests").append(["Zoë"])
    assert read(saved(book)) == (
        "Sheet: Costs\nItem | Note | Sum\nTent |  | 120\nTwo lines\n\n"
        "[A hidden sheet is left out.]\n\nSheet: Guests\nZoë"
    )


@pytest.mark.parametrize(
    ("value", "style", "shown"),
    [
        (0.19, "0%", "19%"),
        (19, '0"%"', "19"),
        (0.1 + 0.2, "General", "0.3"),
        (49.9, '#,##0.00 "€"', "49.9 €"),
        (49.9, "[$£-809]#,##0.00", "49.9 £"),
        (49.9, "[$-407]0.00", "49.9"),
        (1067, "00000", "01067"),
        (date(2027, 3, 5), "dd.mm.yyyy", "2027-03-05"),
        (datetime(2027, 3, 5, 9, 0), "m/d/yy h:mm", "2027-03-05 09:00"),
        (time(9, 30), "h:mm", "09:30"),
        (timedelta(hours=38, minutes=30), "[h]:mm", "38:30:00"),
        (True, "General", "TRUE"),
        ("=1+2", "General", "=1+2"),
    ],
)
def test_cell_keeps_what_its_format_means(value, style, shown):
    book = workbook([value])
    book.active["A1"].number_format = style
    assert read(saved(book)) == f"Sheet: Costs\n{shown}"


def test_formula_shows_its_stored_result_and_a_wrong_size_loses_no_row():
    content = rewritten(saved(workbook(["=1+2"], ["Last", 4])), rb"</f><v ?/>|</f><v></v>", b"</f><v>3</v>")
    assert read(rewritten(content, rb'dimension ref="[^"]+"', b'dimension ref="A1"')) == "Sheet: Costs\n3\nLast | 4"


def test_long_workbook_is_cut_and_the_owner_told(monkeypatch):
    monkeypatch.setattr(spreadsheets, "MAX_CELLS", 2)
    content = of_document(File("Costs.XLSX", "application/octet-stream", saved(workbook([1], [2], [3]))))
    assert content.text == f"Sheet: Costs\n1\n2\n\n{documents.CUT}" and "only its beginning" in content.shortfall


@pytest.mark.parametrize(
    ("content", "reason"), [(b"\xd0\xcf\x11\xe0", "password"), (b"PK", "broken"), (saved(workbook()), "no text")]
)
def test_unreadable_workbook_says_why(content, reason):
    with pytest.raises(Failure, match=reason):
        read(content)


@pytest.mark.parametrize(
    ("codec", "text"),
    [
        *((codec, "Name;Ort\nJürgen;München\nBärbel;Düsseldorf") for codec in ("cp1252", "utf-16", "utf-16-le")),
        ("cp1252", "Item;Price\nTea;4 €"),
        ("cp1252", "item,price\ntea,£4"),
        ("cp1252", "Nombre;Importe\nPeña;40 €\nNúñez;12 €"),
        ("cp1251", "Имя;Сумма\nИван;500"),
        ("utf-8-sig", "Name;Ort\nZoë;東京"),
    ],
)
def test_csv_is_read_as_windows_saves_it(codec, text):
    content = text.replace("\n", "\r\n").encode(codec)
    assert of_document(File("list.csv", "application/vnd.ms-excel", content)).text == text
