"""Set-up's calendar step against a real CalDAV and CardDAV server."""

import asyncio
import io

from bot.cli.setup import calendars
from bot.settings import env_file
from tests.contract.test_carddav import BOOK, ContactsApp


async def test_each_address_is_checked_before_it_is_saved(radicale, tmp_path, monkeypatch, capsys):
    app = ContactsApp(radicale)
    await app.request("MKCALENDAR", "home/")
    await app.request("MKCOL", "friends/", BOOK)
    await app.put("friends/ann.vcf", "Ann", "ann@example.org")
    wrong = ["http://cloud.example", app.user, "dummy", radicale, "newcomer", "dummy"]
    typed = [*wrong, radicale, app.user, "dummy", "y", f"{radicale}/.web/", ""]
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.stdin", io.StringIO("\n".join([*typed, ""])))
    await asyncio.to_thread(calendars.ask_calendars)
    said = capsys.readouterr().out
    for verdict in ("must be an https://", "has no calendar", "found 1 calendar", "1 contact", "is not a calendar"):
        assert verdict in said
    login = {"CALDAV_USERNAME": app.user, "CALDAV_PASSWORD": "dummy"}
    assert env_file() == {"CALDAV_URL": radicale, "CARDDAV_URL": radicale, **login}
