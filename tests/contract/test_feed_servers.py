"""What the servers of feeds want of a request, on respx."""

import httpx
import pytest

from tools.calendar.adapters.feeds import Feed
from tools.core.errors import Failure
from tools.core.net.http import Http


async def test_feed_is_asked_for_as_by_a_browser_and_only_if_it_changed(respx_mock):
    whole = httpx.Response(200, text="BEGIN:VCALENDAR\nX-WR-CALNAME:Team\n", headers={"etag": '"1"'})
    route = respx_mock.get().mock(side_effect=[whole, httpx.Response(304), httpx.Response(403)])
    http = Http()
    feed = Feed("https://example.com/team.ics", http, None, [])
    assert await feed.calendars() == await feed.calendars()
    headers = route.calls.last.request.headers
    assert headers["if-none-match"] == '"1"'
    assert headers["user-agent"].startswith("Mozilla/") and "secretary" in headers["user-agent"]
    with pytest.raises(Failure, match="only browsers"):
        await feed.calendars()
    await http.close()
