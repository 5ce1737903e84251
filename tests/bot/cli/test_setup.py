"""What set-up asks about a mailbox. `tests/e2e` runs the whole of it."""

import pytest

from bot.cli import checks, setup
from bot.settings import env_file, load_settings
from tests.fakes.dovecot import PASSWORD
from tests.fakes.smtp import running_smtp


@pytest.mark.parametrize(
    ("answers", "server", "username"),
    [
        (["me@example.com", "icloud", "me@icloud.com"], "imaps://imap.mail.me.com:993", "me@icloud.com"),
        (["me@icloud.com"], "imaps://imap.mail.me.com:993", None),
        (["me@pm.me"], "imap://127.0.0.1:1143", None),
    ],
)
def test_only_a_custom_domain_at_icloud_is_asked_for_its_login(tmp_path, monkeypatch, answers, server, username):
    async def lets_in(settings, number):
        return "The mailbox lets me in."

    typed = iter([*answers, "dummy"])
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(checks, "imap", lets_in)
    monkeypatch.setattr(setup, "_ask", lambda question, name: next(typed))
    setup._ask_mailbox(1, None)
    saved = env_file()
    assert (saved["IMAP_URL"], saved.get("MAIL_USERNAME"), saved["MAIL_PASSWORD"]) == (server, username, "dummy")


def test_one_more_mailbox_is_checked_and_gets_the_next_number(tmp_path, monkeypatch, dovecot, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".env").write_text("MAIL_ADDRESS=me@icloud.com\nMAIL_PASSWORD=dummy\n")
    with running_smtp("me@club.example", PASSWORD) as smtp:
        servers = [f"imap://127.0.0.1:{dovecot.port}", f"smtp://127.0.0.1:{smtp.port}"]
        typed = iter(["me@club.example", "other", *servers, "wrong", *servers, PASSWORD])
        monkeypatch.setattr(setup, "_ask", lambda question, name: next(typed))
        setup.add_mailbox()
    assert "Check MAIL_2_PASSWORD" in capsys.readouterr().out
    assert [each.address for each in load_settings().mailboxes.values()] == ["me@icloud.com", "me@club.example"]
