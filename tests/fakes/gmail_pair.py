"""The Gmail adapter, linked and pointed at its fake."""

from contextlib import AsyncExitStack, asynccontextmanager

from tests.fakes.gmail import SCOPE, FakeGmail
from tests.fakes.google import CLIENT_ID, CLIENT_SECRET, REFRESH_TOKEN, FakeGoogle
from tools.core.net.http import Http
from tools.core.storage.db import open_database
from tools.google.account import GMAIL, GoogleAccount
from tools.google.oauth import Client
from tools.google.token_file import RefreshTokenFile
from tools.mail.adapters.gmail.mailbox import Gmail

TOKEN_FILE = "gmail-token.json"


@asynccontextmanager
async def gmail_pair(tmp_path, clock):
    async with AsyncExitStack() as stack:
        google = await stack.enter_async_context(FakeGoogle())
        fake = await stack.enter_async_context(FakeGmail(google.access_tokens, lambda: clock.now().timestamp()))
        db = await stack.enter_async_context(open_database(tmp_path / "secretary.db", clock))
        http = Http()
        stack.push_async_callback(http.close)
        store = RefreshTokenFile(tmp_path / TOKEN_FILE)
        store.save(REFRESH_TOKEN, SCOPE)
        account = GoogleAccount(GMAIL, Client(CLIENT_ID, CLIENT_SECRET, google.url), store, http, db)
        yield Gmail(account, http, fake.url, clock), fake
    assert google.violations + fake.violations == []
