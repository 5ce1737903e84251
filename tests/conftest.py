import gc
import ipaddress
import os
import socket
from pathlib import Path

import pytest
from hypothesis import settings

from bot.settings import Settings
from tests.fakes.openai import FakeOpenAI
from tests.fakes.web import PUBLIC, Web
from tests.world import Process, World

pytest_plugins = ["tests.fakes.mail_servers"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=150, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def isolated(monkeypatch):
    """No setting of this machine's reaches a test, and no test reaches past loopback."""
    for name in list(os.environ):
        if (
            name.lower() in Settings.model_fields
            or name.startswith(("ANTHROPIC_", "MAIL_"))
            or name.lower().endswith("_proxy")
        ):
            monkeypatch.delenv(name)
    # No public authority is trusted, which also spares each client from loading them all.
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.setenv("SSL_CERT_DIR", str(Path(__file__).parent))
    resolve = socket.getaddrinfo

    def loopback_only(host, *rest, **options):
        assert ipaddress.ip_address(host.decode() if isinstance(host, bytes) else host).is_loopback
        return resolve(host, *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)


@pytest.fixture(autouse=True)
def strays(monkeypatch):
    """An address in figures needs no look-up. The test fails even if the program swallows the refusal."""
    refused = []
    connect = socket.socket.connect

    def loopback_only(self, address):
        if self.family != socket.AF_UNIX and not (address[0] in ("localhost", "::1") or address[0].startswith("127.")):
            refused.append(address)
            raise PermissionError("beyond loopback")
        return connect(self, address)

    monkeypatch.setattr(socket.socket, "connect", loopback_only)
    yield refused
    assert not refused


@pytest.fixture
async def unstarted(tmp_path):
    async with World(tmp_path) as world:
        yield world


@pytest.fixture
async def world(unstarted):
    """Running, with a Google client that is not linked yet."""
    return await unstarted.start()


@pytest.fixture
async def linked(unstarted):
    unstarted.link_google()
    return await unstarted.start()


@pytest.fixture
async def local(unstarted):
    """Running with no account at all."""
    unstarted.without("GOOGLE_CLIENT_ID", "GOOGLE_CLIENT_SECRET")
    return await unstarted.start()


@pytest.fixture(params=["gmail", "imap"])
def provider(request):
    """The IMAP account, or None for Gmail."""
    return request.getfixturevalue("imap_account") if request.param == "imap" else None


@pytest.fixture
def either(unstarted, provider):
    """Not started yet, with each kind of mailbox in turn."""
    unstarted.use_imap(provider) if provider else unstarted.link_gmail()
    return unstarted


@pytest.fixture
def gmail(unstarted):
    """Not started yet, with Gmail linked."""
    unstarted.link_gmail()
    unstarted.gmail.quota = None
    return unstarted


@pytest.fixture
async def web(monkeypatch):
    """Strangers' sites. Name it before the fixture that starts the program."""
    async with Web() as site:
        site.hosts["lists.example"] = [PUBLIC]
        monkeypatch.setattr("bot.app.GuardedFetcher", lambda: site.fetcher)
        yield site


@pytest.fixture
async def real(tmp_path):
    async with Process(tmp_path) as process:
        yield process


@pytest.fixture
async def other_model():
    async with FakeOpenAI() as server:
        yield server
    assert not server.violations


def pytest_collection_finish():
    """All that is imported stays for good, so the collector need not look at it again and again."""
    gc.freeze()
    gc.set_threshold(20_000)
