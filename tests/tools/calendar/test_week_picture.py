from io import BytesIO

from PIL import Image, ImageColor

from tools.calendar.read.picture.week_picture import Shade


def shades(sent, day):
    """From top to bottom, down the middle of that day's column. Day 0 is today."""
    picture = Image.open(BytesIO(sent.file[1]))
    by_colour = {ImageColor.getrgb(shade.colour): shade for shade in Shade}
    found = []
    for y in range(130, 930):
        shade = by_colour.get(picture.getpixel((138 + 142 * day, y)))
        if shade and found[-1:] != [shade]:
            found.append(shade)
    return found


async def test_week_comes_with_a_silent_picture_that_can_be_switched_off(linked):
    linked.google.add("Board", "2027-01-12T10:00", "2027-01-12T12:00")
    linked.google.add("Dentist", "2027-01-12T11:00", "2027-01-12T12:00")
    linked.google.add("Webinar", "2027-01-13T10:00", "2027-01-13T12:00", transparency="transparent")
    linked.google.add("Night train", "2027-01-16T23:00", "2027-01-17T05:00")
    assert "Board" in (await linked.send("/week")).text
    picture = linked.chat[-2]
    assert picture.is_photo and picture.silent
    assert shades(picture, 1) == [Shade.FREE, Shade.BUSY, Shade.CLASH, Shade.FREE]
    assert [shades(picture, day) for day in (2, 5, 6)] == [[Shade.FREE], [Shade.BUSY], [Shade.BUSY]]
    for command in ("/today", "/settings week_picture off", "/week"):
        await linked.send(command)
    assert [each for each in linked.chat if each.file] == [picture]


async def test_calendar_that_could_not_be_read_does_not_look_free(linked):
    linked.google.add("Board", "2027-01-12T10:00", "2027-01-12T12:00")
    await linked.events()
    linked.google.fail("/events", 429, headers={"retry-after": "60"}, times=99)
    await linked.jump(hours=3)
    await linked.send("/week")
    assert {shade for day in range(7) for shade in shades(linked.chat[-2], day)} == {Shade.UNKNOWN, Shade.BUSY}


async def test_picture_that_is_refused_comes_as_a_file(linked):
    linked.telegram.fail("sendPhoto", 400, {"ok": False, "description": "Bad Request: IMAGE_PROCESS_FAILED"})
    await linked.send("/week")
    assert linked.chat[-2].file[0] == "week-2027-01-11.png" and not linked.chat[-2].is_photo
