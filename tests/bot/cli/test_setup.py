"""What set-up asks about a mailbox. `tests/e2e` runs the whole of it."""

import pytest

from bot.cli import checks, setup
from bot.settings import env_file


@pytest.mark.parametrize(
    ("answers", "server", "username"),
    [
        (["me@example.com", "icloud", "me@icloud.com"], "imaps://imap.mail.me.com:993", "me@icloud.com"),
        (["me@icloud.com"], "imaps://imap.mail.me.com:993", None),
        (["me@pm.me"], "imap://127.0.0.1:1143", None),
    ],
)
def test_only_a_custom_domain_at_icloud_is_asked_for_its_login(tmp_path, monkeypatch, answers, server, username):
    async def lets_in(settings):
        return "The mailbox lets me in."

    typed = iter([*answers, "dummy"])
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(checks, "imap", lets_in)
    monkeypatch.setattr(setup, "_ask", lambda question, name: next(typed))
    setup._ask_mailbox(None)
    saved = env_file()
    assert (saved["IMAP_URL"], saved.get("MAIL_USERNAME"), saved["MAIL_PASSWORD"]) == (server, username, "dummy")
