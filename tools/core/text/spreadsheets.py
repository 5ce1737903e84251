"""The cells of an Excel workbook as text, a row to a line."""

import re
import warnings
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime, time, timedelta
from io import BytesIO
from typing import Any

# Empty ones count too. These take about a quarter of the time that the reader allows.
MAX_CELLS = 50_000

# As in `[$€-407]`, where a number after the dash names a locale.
_NAMED_CURRENCY = re.compile(r"\[\$([^\]-]*)[^\]]*\]")
_CURRENCY = re.compile(r'[$€£¥₽₹₩]|(?<=")[A-Z]{3}(?=")')
_LITERAL = re.compile(r'"[^"]*"|[\\_*].')


def read(content: bytes) -> tuple[str, bool]:
    """Its text, and whether that is cut short."""
    from openpyxl import load_workbook

    # Its warnings quote the file.
    warnings.filterwarnings("ignore", module="openpyxl")
    lines: list[str] = []
    cells = 0
    # The library gives either results or formulas, and a file that a program made often holds no results.
    with (
        closing(load_workbook(BytesIO(content), read_only=True, data_only=True, keep_links=False)) as results,
        closing(load_workbook(BytesIO(content), read_only=True, keep_links=False)) as formulas,
    ):
        for sheet in results.worksheets:
            if sheet.sheet_state != "visible":
                lines += ["", "[A hidden sheet is left out.]"]
                continue
            heading = ["", f"Sheet: {sheet.title}"]
            for row in _rows(sheet, formulas[sheet.title]):
                cells += len(row)
                if cells > MAX_CELLS:
                    return "\n".join(lines), True
                if line := _line(row):
                    lines += [*heading, line]
                    heading = []
    return "\n".join(lines), False


def _rows(results: Any, formulas: Any) -> Iterator[list[str]]:
    # Many programs state a wrong size, and the library would stop there.
    results.reset_dimensions()
    formulas.reset_dimensions()
    for cells, written in zip(results.iter_rows(), formulas.iter_rows(values_only=True), strict=True):
        yield [" ".join(_shown(cell, formula).split()) for cell, formula in zip(cells, written, strict=True)]


def _line(row: list[str]) -> str:
    """Empty cells keep their place, except at the end."""
    while row and not row[-1]:
        row.pop()
    return " | ".join(row)


def _shown(cell: Any, formula: object) -> str:
    value = cell.value
    match value:
        # A formula whose result is the empty text has the type "str".
        case None if isinstance(formula, str) and cell.data_type != "str":
            return formula
        case None:
            return ""
        case bool():
            return str(value).upper()
        case int() | float():
            return _number(value, cell.number_format or "")
        case datetime():
            return value.isoformat(" ", "seconds").removesuffix(" 00:00:00").removesuffix(":00")
        case time():
            return value.isoformat("seconds").removesuffix(":00")
        case timedelta():
            minutes, seconds = divmod(round(value.total_seconds()), 60)
            return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(value)


def _number(value: float, style: str) -> str:
    """Unrounded, with as much of its format as changes its meaning."""
    if "%" in _LITERAL.sub("", style):
        return f"{value * 100:.15g}%"
    if re.fullmatch(r"0{2,20}", style) and isinstance(value, int):
        return str(value).zfill(len(style))
    digits = str(value) if isinstance(value, int) else f"{value:.15g}"
    if named := _NAMED_CURRENCY.search(style):
        return f"{digits} {named[1]}"
    if sign := _CURRENCY.search(style):
        return f"{digits} {sign[0]}"
    return digits
