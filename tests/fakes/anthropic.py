"""The Messages API with a scripted model. It refuses what the real one refuses, thinking blocks included."""

import asyncio
import base64
import hashlib
import itertools
import json
from collections import deque
from dataclasses import dataclass, field
from io import BytesIO

from aiohttp import web

from tests.fakes.server import Server

KEY = "dummy-model-key"
_BLOCKS = {"text", "image", "document", "thinking", "tool_use", "tool_result"}


@dataclass
class Step:
    text: str = ""
    calls: list = field(default_factory=list)
    stop: str | None = None
    # How the stream breaks after its content: "error", "cut" or "early".
    breaks: str | None = None
    usage: dict = field(default_factory=dict)
    # The stream waits for this after the first piece of text.
    pause: asyncio.Event | None = None


def say(text, **options):
    return Step(text, **options)


def call(name, /, **arguments):
    return Step(calls=[(name, arguments)])


def together(*steps, **options):
    return Step("".join(step.text for step in steps), [each for step in steps for each in step.calls], **options)


def _signature(body, messages):
    return hashlib.sha256(json.dumps([body.get("system"), body.get("tools"), messages]).encode()).hexdigest()


def media(body):
    """The type and bytes of each picture and PDF in a request."""
    sources = (block["source"] for message in body["messages"] for block in message["content"] if "source" in block)
    return [(source["media_type"], base64.b64decode(source["data"], validate=True)) for source in sources]


def _check_media(files):
    from PIL import Image
    from pypdf import PdfReader

    pdfs = [PdfReader(BytesIO(content)) for kind, content in files if kind == "application/pdf"]
    assert not any(pdf.is_encrypted for pdf in pdfs) and sum(len(pdf.pages) for pdf in pdfs) <= 600, "a refused PDF"
    pictures = [each for each in files if each[0] != "application/pdf"]
    for kind, content in pictures:
        with Image.open(BytesIO(content), formats=("JPEG", "PNG", "GIF", "WEBP")) as picture:
            assert kind == Image.MIME[picture.format], "the media type is not the picture's"
            assert max(picture.size) <= (2000 if len(pictures) > 20 else 8000), "too many pixels"
        assert len(content) * 4 / 3 <= 5_000_000, "a picture over 5 MB"


class FakeAnthropic(Server):
    def __init__(self):
        super().__init__()
        self.script = deque()
        self.requests = []
        self.otherwise = None
        # The small model's requests, and what it makes of a request's text: a Step, or members of its answer.
        self.small_requests = []
        self.judge = lambda text: {}
        # The same for its reading of a mail's events: a list of them.
        self.reader = lambda text: []
        self.translator = lambda text: {"subject": "A subject", "translation": "A text."}
        # The benchmark turns them off: they cost more as the history grows.
        self.checks = True
        # The usage to report for a request and its step.
        self.meter = lambda body, step: {"input_tokens": 100, "output_tokens": 20}
        # The id that a key of no one workspace must be sent with.
        self.workspace = None
        self._paused = False
        self._ids = itertools.count()

    def will(self, *steps):
        """A step may be a function, which is called when its time comes."""
        self.script.extend(steps)

    @property
    def results(self):
        """The tool results in the latest request, oldest first."""
        blocks = (block for message in self.requests[-1]["messages"] for block in message["content"])
        return [json.loads(block["content"]) for block in blocks if block["type"] == "tool_result"]

    @property
    def heard(self):
        """The newest message of the latest request."""
        return "\n".join(block.get("text", "") for block in self.requests[-1]["messages"][-1]["content"])

    def error(self, status, kind, message="From the fake.", *, times=1, headers=None, **details):
        body = {"type": "error", "error": {"type": kind, "message": message, "details": details}}
        return self.fail("/v1/messages", status, body, times=times, headers=headers or {})

    def refuse(self, message, status=400, kind="invalid_request_error"):
        return web.json_response({"type": "error", "error": {"type": kind, "message": message}}, status=status)

    async def handle(self, request):
        if request.headers.get("authorization") != f"Bearer {KEY}":
            return self.refuse("Bad key.", 401, "authentication_error")
        if request.headers.get("anthropic-workspace-id") != self.workspace:
            return self.refuse("The anthropic-workspace-id header is required for this key.")
        body = await request.json()
        if "haiku-4-5" in body["model"] and "effort" in body.get("output_config", {}):
            return self.refuse("This model does not support the effort parameter.")
        if self.checks:
            self._check(body)
        if "output_config" in body:
            return await self._stream(request, body, self._judged(body))
        self.requests.append(body)
        assert self.script or self.otherwise, "the model was called when it should not have been"
        step = self.script.popleft() if self.script else self.otherwise
        return await self._stream(request, body, step() if callable(step) else step)

    def _judged(self, body):
        assert "tools" not in body and body["output_config"]["format"]["schema"]["additionalProperties"] is False
        self.small_requests.append(body)
        text = body["messages"][0]["content"][0]["text"]
        if "events" in body["output_config"]["format"]["schema"]["properties"]:
            blank = dict.fromkeys(("title", "start", "end", "zone", "end_zone", "location", "was", "quote"), "")
            events = [blank | {"changes": 0, "cancelled": False} | each for each in self.reader(text)]
            return say(json.dumps({"events": events}))
        if "translation" in body["output_config"]["format"]["schema"]["properties"]:
            return say(json.dumps(self.translator(text)))
        judged = self.judge(text)
        usual = {
            "sealed": False,
            "kind": "fyi",
            "reason": "For the record.",
            "deadline": "",
            "urgent": False,
            "event": False,
            "promises": [],
            "delivers": "",
        }
        return judged if isinstance(judged, Step) else say(json.dumps(usual | judged))

    @property
    def everything(self):
        """All that any model was sent."""
        return json.dumps([self.requests, self.small_requests], ensure_ascii=False)

    def _check(self, body):
        assert body["stream"] and not body.keys() & {"temperature", "top_p", "top_k", "thinking", "tool_choice"}
        messages = body["messages"]
        assert messages[0]["role"] == "user" and (messages[-1]["role"] == "user" or self._paused), "no prefill"
        if files := media(body):
            _check_media(files)
        asked = []
        for index, message in enumerate(messages):
            blocks = message["content"]
            assert blocks and all(block["text"].strip() for block in blocks if block["type"] == "text"), "blank"
            assert all(block["type"] in _BLOCKS for block in blocks), "an unknown kind of block"
            assert all(None not in block.values() for block in blocks), "a null field"
            answered = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
            assert answered == asked, "every tool call needs its result in the next message"
            asked = [block["id"] for block in blocks if block["type"] == "tool_use"]
            if message["role"] == "assistant":
                assert blocks[0].get("signature") == _signature(body, messages[:index]), "the prefix has changed"

    async def _stream(self, request, body, step):
        self._paused = step.stop == "pause_turn"
        response = web.StreamResponse(headers={"content-type": "text/event-stream"})
        await response.prepare(request)
        pending = []

        def event(kind, **data):
            pending.append(f"event: {kind}\ndata: {json.dumps({'type': kind, **data})}\n\n")

        async def flush():
            await response.write("".join(pending).encode())
            pending.clear()

        usage = self.meter(body, step) | step.usage
        message = {"id": "msg", "type": "message", "role": "assistant", "model": body["model"], "content": []}
        event("message_start", message=message | {"stop_reason": None, "usage": usage | {"output_tokens": 1}})
        for index, (block, deltas) in enumerate(self._blocks(body, step)):
            event("content_block_start", index=index, content_block=block)
            for delta in deltas:
                event("content_block_delta", index=index, delta=delta)
                if step.pause and block["type"] == "text":
                    await flush()
                    await step.pause.wait()
            event("content_block_stop", index=index)
        if step.breaks == "error":
            event("error", error={"type": "overloaded_error", "message": "Overloaded"})
        elif not step.breaks:
            stop = step.stop or ("tool_use" if step.calls else "end_turn")
            event("message_delta", delta={"stop_reason": stop}, usage={"output_tokens": usage["output_tokens"]})
            event("message_stop")
        await flush()
        if step.breaks == "cut":
            request.transport.abort()
        return response

    def _blocks(self, body, step):
        signature = _signature(body, body["messages"]) if self.checks else "unchecked"
        yield (
            {"type": "thinking", "thinking": "", "signature": ""},
            [{"type": "signature_delta", "signature": signature}],
        )
        if step.text:
            half = (len(step.text) + 1) // 2
            pieces = [{"type": "text_delta", "text": text} for text in (step.text[:half], step.text[half:]) if text]
            yield {"type": "text", "text": ""}, pieces
        for name, arguments in step.calls:
            block = {"type": "tool_use", "id": f"toolu_{next(self._ids)}", "name": name, "input": {}}
            yield block, [{"type": "input_json_delta", "partial_json": json.dumps(arguments)}]
