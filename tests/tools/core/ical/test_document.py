from tools.core.ical import document


def test_flood_of_blank_lines_costs_nothing_and_folded_lines_are_joined():
    text = b"BEGIN:VCALENDAR\r\nX-WR-CALNAME:K\xc3\r\n \xa4se\r\nEND:VCALENDAR" + b"\r\n" * 200_000
    [calendar] = document.parse(text)
    assert calendar.lines == ["X-WR-CALNAME:Käse"]
