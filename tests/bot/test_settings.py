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
        ("MAIL_ADDRESS=canary", "MAIL_ADDRESS"),
        ("MAIL_PASSWORD=canary", "MAIL_ADDRESS"),
        ("MAIL_ADDRESS=canary@gmail.com\nIMAP_URL=imaps://canary.example", "MAIL_PASSWORD"),
        ("MAIL_ADDRESS=canary@gmail.com.example\nMAIL_PASSWORD=canary", "IMAP_URL"),
        ("IMAP_URL=imaps://me:canary@mail.example", "IMAP_URL"),
        ("SMTP_URL=smtps://canary.example:99999", "SMTP_URL"),
        ("WORKSPACE_DIR=~canary", "WORKSPACE_DIR"),
        ("MAIL_PASSWORD=“canary”", "MAIL_PASSWORD"),
        ("MAIL_TRIAGE=canary", "MAIL_TRIAGE"),
        ("GMAIL_CLIENT_ID=canary", "GMAIL_CLIENT_SECRET"),
    ],
)
def test_bad_setting_is_named_in_one_line_without_its_value(env_file, line, named):
    env_file.write_text(line, encoding="utf-8")
    with pytest.raises(StartError, match=f"^{named} [^\n]+$") as raised:
        load_settings()
    assert "canary" not in str(raised.value)


@pytest.mark.parametrize("line", ["TIMEZONE: canary", "set MODEL=canary", 'MODEL="canary', 'MODEL="can"ary"'])
def test_line_that_cannot_be_read_is_named_and_not_skipped(env_file, line):
    env_file.write_text(f"DOOR_PORT=1\n\n{line}\nTIMEZONE=UTC")
    with pytest.raises(StartError, match=r"^Line 3 of \.env must be NAME=value, with any quotes in pairs\.$"):
        load_settings()
    assert load_settings(_env_file=None).door_port is None


def test_blank_value_is_no_value(env_file, monkeypatch):
    env_file.write_text('WORKSPACE_DIR=" "\nTIMEZONE=UTC')
    for name in ("TIMEZONE", "MODEL", "DOOR_PORT"):
        monkeypatch.setenv(name, " ")
    settings = load_settings()
    assert settings.model_fields_set == {"timezone"} and settings.workspace_dir == env_file.with_name("workspace")


@pytest.mark.parametrize("home", ["~", "$HOME", "${HOME}"])
def test_workspace_may_be_under_home(env_file, monkeypatch, home):
    monkeypatch.setenv("HOME", str(env_file.parent / "home"))
    env_file.write_text(f"WORKSPACE_DIR={home}/desk")
    assert load_settings().workspace_dir == env_file.parent / "home" / "desk"


def test_feeds_are_split_on_commas_between_addresses_only(env_file):
    env_file.write_text("CALENDAR_FEEDS=webcal://a.example/x?k=1,2,https://b.example/y https://c.example/z,")
    assert load_settings().feeds == ["https://a.example/x?k=1,2", "https://b.example/y", "https://c.example/z"]


@pytest.mark.parametrize(
    ("address", "imap", "smtp"),
    [
        ("Ann@GMail.com", "imaps://imap.gmail.com:993", "smtps://smtp.gmail.com:465"),
        ("ann@me.com", "imaps://imap.mail.me.com:993", "smtp://smtp.mail.me.com:587"),
        ("ann@fastmail.fm", "imaps://imap.fastmail.com:993", "smtps://smtp.fastmail.com:465"),
        ("ann@yahoo.co.uk", "imaps://imap.mail.yahoo.com:993", "smtps://smtp.mail.yahoo.com:465"),
    ],
)
def test_known_provider_needs_only_an_address_and_a_password(env_file, address, imap, smtp):
    env_file.write_text(f"MAIL_ADDRESS={address}")
    assert load_settings().mailboxes == {}
    assert load_settings(mail_password="dummy").mailboxes[1].servers == (imap, smtp)


def test_password_for_a_named_server_goes_to_no_preset(env_file):
    env_file.write_text("MAIL_ADDRESS=ann@gmail.com\nMAIL_PASSWORD=dummy\nIMAP_URL=IMAPS://Mail.example/")
    assert load_settings().mailboxes[1].servers == ("imaps://mail.example", None)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("abcd efgh ijkl mnop", "abcdefghijklmnop"),
        ('" abcd\u00a0efgh\u00a0ijkl\u00a0mnop "', "abcdefghijklmnop"),
        ("abcd-efgh-ijkl-mnop", "abcd-efgh-ijkl-mnop"),
        ("abcd  efgh ijkl mnop", "abcdefghijklmnop"),
        ("'pa${ss}word'", "pa${ss}word"),
        ("three plain words", "three plain words"),
    ],
)
def test_only_an_app_password_in_four_groups_loses_its_spaces(env_file, typed, meant):
    env_file.write_text(f"MAIL_ADDRESS=ann@gmail.com\nMAIL_PASSWORD={typed}", encoding="utf-8")
    assert load_settings().secrets == [meant]


def test_further_mailbox_is_read_like_the_first(env_file):
    env_file.write_text("mail_7_address= Ann@ME.com\r\nMAIL_7_PASSWORD=abcd efgh ijkl mnop\r\nMAIL_7_SMTP_URL=\r\n")
    settings = load_settings()
    assert settings.mailboxes[7].address == "ann@me.com" and settings.secrets == ["abcdefghijklmnop"]
    assert settings.mailboxes[7].servers == ("imaps://imap.mail.me.com:993", "smtp://smtp.mail.me.com:587")


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("MAIL_2_ADDRESS=ann@me.com", "MAIL_2_PASSWORD is missing"),
        ("MAIL_2_ADDRESS=ann@example.org\nMAIL_2_PASSWORD=canary", "MAIL_2_IMAP_URL is missing"),
        ("MAIL_3_IMAP_URL=mail.example", "MAIL_3_IMAP_URL must look like"),
        ("MAIL_2_PASSWORD=“canary”", "MAIL_2_PASSWORD is in curly quotes"),
        ("MAIL_1_PASSWORD=canary", "the first mailbox's is MAIL_PASSWORD"),
        ("MAIL_ADDRESS=a@me.com\nMAIL_PASSWORD=b\nMAIL_2_ADDRESS=A@me.com\nMAIL_2_PASSWORD=c", "is the same as"),
    ],
)
def test_faulty_further_mailbox_is_named(env_file, typed, said):
    env_file.write_text(typed, encoding="utf-8")
    with pytest.raises(StartError, match=said) as refused:
        load_settings()
    assert "canary" not in str(refused.value)
