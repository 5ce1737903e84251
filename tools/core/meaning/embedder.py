"""The bot's side of the embedder's process, which is started when it is needed."""

import asyncio
import json
import logging
import sys
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from tools.core.errors import Code, Failure
from tools.core.text.i18n import tr

log = logging.getLogger(__name__)

DEFAULT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# More than the model reads of a text.
MOST_CHARACTERS = 1500
BYTES_A_WRITE = 2**18


def is_installed() -> bool:
    return all(map(find_spec, ("huggingface_hub", "numpy", "safetensors", "tokenizers")))


def not_installed() -> Failure:
    return Failure(Code.UNAVAILABLE, tr("Search by meaning is not installed. Run “secretary setup” to add it."))


class Child:
    """The running process. `encoder.py` describes its requests."""

    def __init__(self, process: asyncio.subprocess.Process) -> None:
        self.process = process
        self.is_loaded = False

    async def loaded(self) -> None:
        """Wait until its model is."""
        if self.is_loaded:
            return
        if error := (await self.answer()).get("error"):
            log.warning("The embedder could not load its model: %s", error[:300])
            sentence = tr("I could not load the model for search by meaning. Check EMBEDDING_MODEL and the connection.")
            raise Failure(Code.UNAVAILABLE, sentence)
        self.is_loaded = True

    async def embed(self, texts: Sequence[str]) -> list[bytes]:
        await self._send(_line({"texts": [text[:MOST_CHARACTERS] for text in texts]}))
        return [bytes.fromhex(vector) for vector in await self.answer()]

    async def nearest(self, query: str, vectors: Sequence[bytes], limit: int) -> list[int]:
        """The positions of those that are near the query, the nearest first. An item may hold several in a row."""
        await self._send(_line({"query": query[:MOST_CHARACTERS], "limit": limit, "size": sum(map(len, vectors))}))
        for run in vectors:
            for start in range(0, len(run), BYTES_A_WRITE):
                await self._send(run[start : start + BYTES_A_WRITE])
        return list(await self.answer())

    async def answer(self) -> Any:
        assert self.process.stdout is not None
        if line := await self.process.stdout.readline():
            return json.loads(line)
        log.warning("The embedder ended with code %d", await self.process.wait())
        raise Failure(Code.UNAVAILABLE, tr("The model for search by meaning stopped, perhaps for lack of memory."))

    async def _send(self, data: bytes) -> None:
        assert self.process.stdin is not None
        # If it has died, `answer` says so.
        with suppress(ConnectionError):
            if not self.process.stdin.is_closing():
                self.process.stdin.write(data)
                await self.process.stdin.drain()


def _line(request: object) -> bytes:
    return json.dumps(request).encode() + b"\n"


class Embedder:
    def __init__(self, model: str, environment: Mapping[str, str]) -> None:
        """`environment` is all that the child gets of ours."""
        self.model = model
        # One thread leaves the other cores to the bot.
        self._environment = {**environment, "OPENBLAS_NUM_THREADS": "1"}
        self._lock = asyncio.Lock()
        self._child: Child | None = None

    @asynccontextmanager
    async def turn(self, patience: float | None) -> AsyncIterator[Child]:
        """The child, with its model loaded, for one caller at a time. The waiting counts towards `patience`."""
        try:
            async with asyncio.timeout(patience), self._lock:
                # A caller who gives up here leaves it loading. Otherwise a slow load would never end.
                child = await self._running()
                try:
                    yield child
                except BaseException:
                    # Its answer could otherwise be taken for that of the next request.
                    await self._stop()
                    raise
        except TimeoutError:
            sentence = tr("The model for search by meaning did not answer in time. It may still be loading.")
            raise Failure(Code.TIMEOUT, sentence) from None

    async def load(self) -> None:
        """Fetch and try the model, however long that takes."""
        try:
            async with self.turn(None) as child:
                await child.embed(["Hello"])
        finally:
            await self.close()

    async def close(self) -> None:
        """Give its memory back. The next turn starts it again."""
        async with self._lock:
            await self._stop()

    async def _running(self) -> Child:
        # One that has ended while loading is heard first, since it may have said why.
        if self._child and self._child.is_loaded and self._child.process.returncode is not None:
            await self._stop()
        if self._child is None:
            self._child = await self._started()
        try:
            await self._child.loaded()
        except Failure:
            await self._stop()
            raise
        return self._child

    async def _started(self) -> Child:
        if not is_installed():
            raise not_installed()
        # By its path and with -P, the child imports nothing from our package or from the working folder.
        process = await asyncio.create_subprocess_exec(
            sys.executable,
            "-P",
            Path(__file__).with_name("encoder.py"),
            self.model,
            env=self._environment,
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.DEVNULL,
            start_new_session=True,
        )
        return Child(process)

    async def _stop(self) -> None:
        if self._child is None:
            return
        process = self._child.process
        self._child = None
        with suppress(ProcessLookupError):
            process.kill()
        assert process.stdin is not None
        process.stdin.close()
        await process.wait()
