import pytest

from bot.settings import load_settings
from tools.core.errors import StartError


@pytest.fixture
def env_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path / ".env"


def test_env_file_as_people_save_it(env_file, monkeypatch):
    text = '\ufeffexport TIMEZONE = "america/new york"\r\nMODEL=\r\n'
    text += "TELEGRAM_OWNER_ID=' 7 '\r\nDAILY_BUDGET_USD=1\r\nOTHER=x"
    env_file.write_bytes(text.encode())
    monkeypatch.setenv("DAILY_BUDGET_USD", "3")
    settings = load_settings()
    assert (settings.timezone, settings.telegram_owner_id, settings.daily_budget_usd) == ("America/New_York", 7, 3)
    assert settings.model == "claude-sonnet-5-6"


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("TIMEZONE=PST", "TIMEZONE"),
        ("TELEGRAM_OWNER_ID=@canary", "TELEGRAM_OWNER_ID"),
        ("TELEGRAM_BOT_TOKEN=canary", "TELEGRAM_BOT_TOKEN"),
        ("ANTHROPIC_API_KEY=canary key", "ANTHROPIC_API_KEY"),
        ("DAILY_BUDGET_USD=nan", "DAILY_BUDGET_USD"),
        ("GOOGLE_CLIENT_SECRET=canary", "GOOGLE_CLIENT_ID"),
        ("CALDAV_URL=https://canary.example", "CALDAV_USERNAME"),
        ("ANTHROPIC_BASE_URL=http://canary.example", "ANTHROPIC_BASE_URL"),
        ("TELEGRAM_BASE_URL=http://127.0.0.1.canary.example", "TELEGRAM_BASE_URL"),
        ("GOOGLE_OAUTH_URL=https://canary:port", "GOOGLE_OAUTH_URL"),
        ("CALENDAR_FEEDS=https://a.example/x.ics, http://canary.example/y.ics", "CALENDAR_FEEDS"),
    ],
)
def test_bad_setting_is_named_in_one_line_without_its_value(env_file, line, named):
    env_file.write_text(line)
    with pytest.raises(StartError, match=f"^{named} [^\n]+$") as raised:
        load_settings()
    assert "canary" not in str(raised.value)


def test_feeds_are_split_on_commas_between_addresses_only(env_file):
    env_file.write_text("CALENDAR_FEEDS=webcal://a.example/x?k=1,2,https://b.example/y https://c.example/z,")
    assert load_settings().feeds == ["https://a.example/x?k=1,2", "https://b.example/y", "https://c.example/z"]
