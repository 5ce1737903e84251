"""A mail password leaves the machine only over TLS, and only to the server that it is meant for."""

import socket
import ssl

import pytest
import trustme

from tests.contract.mailboxes import OWNER, fails, imap_with, outgoing
from tests.fakes.dovecot import PASSWORD, running_dovecot
from tests.fakes.mail_servers import need_dovecot
from tests.fakes.relay import Relay
from tests.fakes.smtp import running_smtp
from tools.core.errors import Code
from tools.mail.adapters.imap.mailbox import ImapLogin

HOST, OTHER_HOST = "mail.example.test", "other.example.test"
LOGIN = ImapLogin(OWNER, PASSWORD, "imap://127.0.0.1:1", None)


@pytest.fixture(scope="module")
def issuer():
    return trustme.CA()


@pytest.fixture(scope="module")
def tls_dovecot(issuer):
    need_dovecot()
    with running_dovecot(certificate=issuer.issue_cert(HOST)) as server:
        yield server


@pytest.fixture(autouse=True)
def far_away(isolated, monkeypatch):
    """Both names lead to loopback, but the adapter takes them for other machines."""
    resolve = socket.getaddrinfo

    def to_loopback(host, *rest, **options):
        return resolve("127.0.0.1" if host in (HOST, OTHER_HOST) else host, *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", to_loopback)


@pytest.fixture
def trust(monkeypatch, tmp_path):
    def only(issuer):
        issuer.cert_pem.write_to_path(tmp_path / "trusted.pem")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "trusted.pem"))

    return only


@pytest.fixture(params=["imaps", "imap"])
async def imap(request, tls_dovecot):
    async with Relay(tls_dovecot.tls_port if request.param == "imaps" else tls_dovecot.port) as network:
        yield network, lambda host: imap_with(LOGIN, imap_url=f"{request.param}://{host}:{network.port}")


@pytest.fixture(params=["smtps", "smtp"])
def smtp(request, issuer):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    issuer.issue_cert(HOST).configure_cert(context)
    with running_smtp(OWNER, PASSWORD, **{"tls" if request.param == "smtps" else "starttls": context}) as server:
        yield server, lambda host: imap_with(LOGIN, smtp_url=f"{request.param}://{host}:{server.port}")


async def test_imap_logs_in_over_tls(imap, trust, issuer):
    network, at = imap
    trust(issuer)
    async with at(HOST) as mailbox:
        await mailbox.save_draft(outgoing())
    assert network.heard and b"LOGIN" not in network.heard and PASSWORD.encode() not in network.heard


async def test_smtp_logs_in_over_tls(smtp, trust, issuer):
    server, at = smtp
    trust(issuer)
    async with at(HOST) as mailbox:
        await mailbox.send(outgoing())
    assert server.logins == [True] and len(server.delivered) == 1


async def test_imap_refuses_a_certificate_of_another_name_or_issuer(imap, trust, issuer):
    _, at = imap
    for host, trusted in ((OTHER_HOST, issuer), (HOST, trustme.CA())):
        trust(trusted)
        async with at(host) as mailbox:
            with fails(Code.UNAVAILABLE, "certificate"):
                await mailbox.check()


async def test_smtp_refuses_a_certificate_of_another_name_or_issuer(smtp, trust, issuer):
    server, at = smtp
    for host, trusted in ((OTHER_HOST, issuer), (HOST, trustme.CA())):
        trust(trusted)
        async with at(host) as mailbox:
            with fails(Code.UNAVAILABLE, "certificate"):
                await mailbox.send(outgoing())
    assert server.logins == []


async def test_imap_without_starttls_gets_no_password(dovecot):
    async with Relay(dovecot.port) as network, imap_with(LOGIN, imap_url=f"imap://{HOST}:{network.port}") as mailbox:
        for _ in range(2):
            with fails(Code.NOT_CONNECTED, "no encryption"):
                await mailbox.check()
    assert b"LOGIN" not in network.heard and b"AUTHENTICATE" not in network.heard


async def test_smtp_without_starttls_gets_no_password():
    with running_smtp(OWNER, PASSWORD) as server:
        async with imap_with(LOGIN, smtp_url=f"smtp://{HOST}:{server.port}") as mailbox:
            with fails(Code.NOT_CONNECTED, "no encryption"):
                await mailbox.send(outgoing())
    assert server.logins == []
