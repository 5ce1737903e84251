"""The one HTTP client for providers. It follows no redirect and never sends a request twice."""

import asyncio
from typing import TYPE_CHECKING, Any

from tools.core.errors import Code, Failure
from tools.core.text.i18n import tr
from tools.core.tool import Json

if TYPE_CHECKING:
    import httpx

# For silence, and for a whole exchange.
TIMEOUT = 20.0
DEADLINE = 120.0
LARGEST = 50_000_000


class Http:
    def __init__(self) -> None:
        self._client: httpx.AsyncClient | None = None

    async def send(
        self, provider: str, method: str, url: str, *, writes: bool = False, **request: Any
    ) -> "httpx.Response":
        """With `writes`, an error after the request may have left is `UNCERTAIN`."""
        import httpx

        self._client = self._client or httpx.AsyncClient(timeout=TIMEOUT, follow_redirects=False)
        try:
            async with asyncio.timeout(DEADLINE), self._client.stream(method, url, **request) as response:
                content = bytearray()
                async for chunk in response.aiter_bytes():
                    content += chunk
                    if len(content) > LARGEST:
                        code = Code.UNCERTAIN if writes else Code.BLOCKED
                        # Translators: {service} is the subject, like "Gmail" or "The CalDAV server".
                        sentence = tr("{service} sent more than {most} MB.", service=provider, most=LARGEST // 10**6)
                        raise Failure(code, sentence)
            # The content is decoded by now.
            headers = [header for header in response.headers.multi_items() if header[0] != "content-encoding"]
            return httpx.Response(
                response.status_code, headers=headers, content=bytes(content), request=response.request
            )
        except (httpx.HTTPError, TimeoutError) as error:
            if writes and not isinstance(error, httpx.ConnectError | httpx.ConnectTimeout | httpx.PoolTimeout):
                raise Failure(Code.UNCERTAIN, tr("The answer was lost.")) from None
            if isinstance(error, httpx.TimeoutException | TimeoutError):
                code = Code.TIMEOUT
            else:
                code = Code.UNAVAILABLE
            # Translators: {service} is the subject, like "Gmail" or "The CalDAV server".
            sentence = tr("{service} cannot be reached, so try again in a while.", service=provider)
            raise Failure(code, sentence) from None

    async def close(self) -> None:
        if self._client:
            await self._client.aclose()


def json_object(response: "httpx.Response") -> Json | None:
    try:
        body = response.json()
    except ValueError:
        return None
    return body if isinstance(body, dict) else None
