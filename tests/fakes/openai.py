"""An OpenAI-compatible server with a scripted model. It refuses what any of the usual servers refuses."""

import base64
import itertools
import json
import re
from collections import deque

from aiohttp import web

from tests.fakes.anthropic import Step, say
from tests.fakes.server import Server

KEY = "dummy-server-key"
NAME = "local-model"
_FIELDS = {"model", "messages", "tools", "response_format", "stream", "stream_options", "max_tokens"}
_STOPS = {"max_tokens": "length", "refusal": "content_filter"}
_ANSWER = {"kind": "fyi", "reason": "For the record.", "deadline": "", "urgent": False, "event": False}


def media(body):
    """The type and bytes of each picture and PDF in a request."""
    parts = [part for each in body["messages"] if isinstance(each["content"], list) for part in each["content"]]
    urls = [part.get("image_url", {}).get("url") or part.get("file", {}).get("file_data") for part in parts]
    found = (re.fullmatch(r"data:([\w/]+);base64,(.*)", url) for url in urls if url)
    return [(each[1], base64.b64decode(each[2], validate=True)) for each in found]


class FakeOpenAI(Server):
    def __init__(self):
        super().__init__()
        self.script = deque()
        self.otherwise = None
        self.requests = []
        self.small_requests = []
        # What it makes of a mail: a Step, or members of its answer.
        self.judge = lambda text: {"sealed": bool(re.search(r"(?i)\bcode\b|password", text))}
        self.key = KEY
        self.context = 40_000
        # Whose habits it has. "ollama" cuts a long request unsaid, "gemini" signs its calls, numbers none and ends
        # them with "stop", "deepseek" takes no schema, and "bare" sends neither ids nor usage.
        self.like = "llama.cpp"
        self.takes_files = False
        self._ids = itertools.count()

    def settings(self, setting="MODEL"):
        return {setting: NAME, f"{setting}_URL": f"{self.url}/v1", f"{setting}_KEY": KEY}

    def will(self, *steps):
        self.script.extend(steps)

    def error(self, status, kind, message="From the fake.", *, times=1, headers=None):
        body = {"error": {"code": status, "type": kind, "message": message}}
        return self.fail("/chat/completions", status, body, times=times, headers=headers or {})

    def refuse(self, message, status=400, kind="invalid_request_error"):
        return web.json_response({"error": {"code": status, "type": kind, "message": message}}, status=status)

    async def handle(self, request):
        if (request.method, request.path) == ("GET", "/v1/models"):
            models = [{"id": "nomic-embed-text"}, {"id": NAME, "meta": {"n_ctx": self.context}}]
            return web.json_response({"object": "list", "data": models})
        if (request.method, request.path) != ("POST", "/v1/chat/completions"):
            return self.refuse("File Not Found", 404, "not_found_error")
        assert not request.headers.keys() & {"OpenAI-Organization", "OpenAI-Project"}, "another account's headers"
        if request.headers["authorization"] != f"Bearer {self.key or 'none'}":
            return self.refuse("Invalid API Key", 401, "authentication_error")
        body = await request.json()
        self._check(body)
        if body["model"] != NAME:
            return self.refuse(f"model '{body['model']}' not found", 404, "not_found_error")
        if media(body) and not self.takes_files:
            return self.refuse("image input is not supported - hint: provide the mmproj", 500, "server_error")
        if self.like == "deepseek" and "json_schema" in body.get("response_format", {}):
            return self.refuse("This response_format type is unavailable now")
        tokens = len(json.dumps([body.get("tools"), body["messages"]])) // 4
        if tokens > self.context and self.like != "ollama":
            return self.refuse("the request exceeds the available context size", 400, "exceed_context_size_error")
        return await self._stream(request, self._step(body), min(tokens, self.context))

    def _step(self, body):
        if "response_format" in body:
            self.small_requests.append(body)
            judged = self.judge(body["messages"][-1]["content"])
            return judged if isinstance(judged, Step) else say(json.dumps(_ANSWER | judged))
        self.requests.append(body)
        assert self.script or self.otherwise, "the model was called when it should not have been"
        return self.script.popleft() if self.script else self.otherwise

    def _check(self, body):
        assert body.keys() <= _FIELDS and body["stream"] and 0 < body["max_tokens"] <= 8192
        assert all(each["function"].keys() == {"name", "description", "parameters"} for each in body.get("tools", ()))
        if body.get("response_format") == {"type": "json_object"}:
            assert "JSON" in body["messages"][0]["content"], "the prompt must ask for JSON"
        roles = "".join(message["role"][0] for message in body["messages"])
        assert re.fullmatch(r"s?u(?:a(?:u|t+u?))*", roles), f"roles must alternate, and are {roles}"
        asked = []
        for message in body["messages"]:
            if message["role"] == "tool":
                assert message.keys() == {"role", "tool_call_id", "content"}
                assert asked and message["tool_call_id"] == asked.pop(0), "a result without its call"
                continue
            assert not asked, "every tool call needs its result straight after it"
            assert message["content"] or message.get("tool_calls"), "blank"
            if isinstance(message["content"], list):
                assert all(part["type"] in ("text", "image_url", "file") for part in message["content"])
            for each in message.get("tool_calls", ()):
                assert each["id"] not in asked and isinstance(json.loads(each["function"]["arguments"]), dict)
                assert self.like != "gemini" or each.get("extra_content") == _signed(each["id"]), "no signature"
                assert self.like != "deepseek" or message.get("reasoning_content") == "Let me see.", "no reasoning"
                asked.append(each["id"])

    async def _stream(self, request, step, tokens):
        response = web.StreamResponse(headers={"content-type": "text/event-stream"})
        await response.prepare(request)

        async def send(**chunk):
            await response.write(f"data: {json.dumps(chunk)}\n\n".encode())

        for delta in self._deltas(step):
            await send(choices=[{"index": 0, "delta": delta, "finish_reason": None}])
            if step.pause and delta.get("content"):
                await step.pause.wait()
        if step.breaks == "error":
            await send(error={"code": 502, "message": "The upstream went away."})
        elif step.breaks == "cut":
            request.transport.abort()
        elif not step.breaks:
            usual = "tool_calls" if step.calls and self.like != "gemini" else "stop"
            await send(choices=[{"index": 0, "delta": {}, "finish_reason": _STOPS.get(step.stop, usual)}])
            cached = step.usage.get("cache_read_input_tokens", 0)
            usage = {
                "prompt_tokens": step.usage.get("input_tokens", tokens) + cached,
                "completion_tokens": step.usage.get("output_tokens", 20),
                "prompt_tokens_details": {"cached_tokens": cached},
            }
            if self.like != "bare":
                await send(choices=[], usage=usage)
            await response.write(b"data: [DONE]\n\n")
        return response

    def _deltas(self, step):
        yield {"role": "assistant", "content": None}
        if self.like == "deepseek":
            yield from ({"reasoning_content": piece} for piece in ("Let me", " see."))
        half = (len(step.text) + 1) // 2
        yield from ({"content": piece} for piece in (step.text[:half], step.text[half:]) if piece)
        for index, (name, arguments) in enumerate(step.calls):
            text = arguments if isinstance(arguments, str) else json.dumps(arguments)
            head = {} if self.like == "bare" else {"id": f"call_{next(self._ids)}", "type": "function"}
            whole = {"function": {"name": name, "arguments": text}}
            if self.like == "gemini":
                yield {"tool_calls": [head | whole | {"extra_content": _signed(head["id"])}]}
            elif self.like == "ollama":
                yield {"tool_calls": [head | whole | {"index": 0}]}
            else:
                yield {"tool_calls": [head | {"index": index, "function": {"name": name, "arguments": text[:3]}}]}
                yield {"tool_calls": [{"index": index, "function": {"arguments": text[3:]}}]}


def _signed(call_id):
    return {"google": {"thought_signature": f"signed {call_id}"}}
