"""Strangers' web sites, all served on loopback, and a guarded fetcher that can reach nothing else."""

import socket
import ssl
from dataclasses import dataclass

import aiohttp
import trustme
from aiohttp import web

from tests.fakes.server import Server
from tools.core.net.guarded_fetch import GuardedFetcher

# The guard refuses the ranges kept for examples, so these must look real. No socket is ever connected to them.
PUBLIC = "93.184.216.34"
PUBLIC_V6 = "2606:2800:220:1::34"


@dataclass(frozen=True)
class Visit:
    method: str
    url: str
    body: str
    headers: dict


class Web(Server):
    """Every page answers 200 until `answer`, `redirect` or `fail` says otherwise."""

    def __init__(self):
        super().__init__()
        # A name that is not here does not resolve.
        self.hosts = {"news.example.com": [PUBLIC]}
        # By URL without its query: a function from the request to the response.
        self.pages = {}
        # By host: a trustme certificate to show in place of a good one.
        self.certificates = {}
        self.refusing = False
        self.lookups = []
        # Each (address, port) that the fetcher meant to connect to.
        self.dialled = []
        self.requests = []
        self.authority = trustme.CA()
        self.fetcher = GuardedFetcher(self.resolve, self.connector)

    async def __aenter__(self):
        await super().__aenter__()
        tls = _showing(self.authority.issue_cert(PUBLIC, PUBLIC_V6))
        tls.sni_callback = self._choose_certificate
        await web.TCPSite(self._runner, "127.0.0.1", 0, ssl_context=tls).start()
        self._plain_port, self._tls_port = (address[1] for address in self._runner.addresses)
        return self

    def answer(self, url, status, headers=None):
        async def page(_):
            return web.Response(status=status, headers=headers)

        self.pages[url] = page

    def serve(self, url, body, media_type="text/html"):
        async def page(_):
            return web.Response(body=body.encode() if isinstance(body, str) else body, content_type=media_type)

        self.pages[url] = page

    def redirect(self, url, location, status=302):
        self.answer(url, status, {"Location": location})

    async def resolve(self, host):
        self.lookups.append(host)
        if host not in self.hosts:
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return self.hosts[host]

    def connector(self, **options):
        trusting = ssl.create_default_context(cadata=self.authority.cert_pem.bytes().decode())
        return aiohttp.connector.TCPConnector(**{"ssl": trusting, **options, "socket_factory": self._socket})

    async def handle(self, request):
        page = self.pages.get(f"{request.scheme}://{request.host}{request.path}")
        return await page(request) if page else web.Response(text="Done.")

    async def _serve(self, request):
        url = f"{request.scheme}://{request.host}{request.raw_path}"
        self.requests.append(Visit(request.method, url, await request.text(), dict(request.headers)))
        return await super()._serve(request)

    def _choose_certificate(self, connection, host, _):
        if host:
            connection.context = _showing(self.certificates.get(host) or self.authority.issue_cert(host))

    def _socket(self, address_info):
        site = self

        class Diverted(socket.socket):
            # asyncio looks an address up if it is not of the socket's family.
            family = address_info[0]

            def connect(self, address):
                site.dialled.append(address[:2])
                if site.refusing:
                    raise ConnectionRefusedError
                super().connect(("127.0.0.1", site._tls_port if address[1] == 443 else site._plain_port))

        diverted = Diverted(socket.AF_INET, socket.SOCK_STREAM)
        # Bound to loopback, it has no route out even if `connect` above is passed by.
        diverted.bind(("127.0.0.1", 0))
        return diverted


def _showing(certificate):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    certificate.configure_cert(context)
    return context
