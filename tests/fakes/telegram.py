"""The Bot API, as strict as the real one about limits, offsets and edits."""

import asyncio
import io
import itertools
import json
import time
from contextlib import suppress
from dataclasses import dataclass, field

from aiohttp import web
from PIL import Image

from tests.fakes.server import Server

TOKEN = "4242424242:dummy-bot-token-for-the-tests-0123456"
BOT, OWNER = 4242424242, 1001
_ENTITIES = {"bold", "italic", "strikethrough", "code", "pre", "blockquote", "expandable_blockquote", "text_link"}


@dataclass
class Sent:
    """One of the bot's messages, as the owner sees it now."""

    id: int
    text: str
    entities: list
    buttons: dict
    at: float
    deleted: bool = False
    # Its name and bytes.
    file: tuple | None = None
    silent: bool = False
    is_photo: bool = False
    # By label: the style of each button that has one, and what each copy button copies.
    colours: dict = field(default_factory=dict)
    copies: dict = field(default_factory=dict)

    def styled(self, kind):
        raw = self.text.encode("utf-16-le")
        found = (each for each in self.entities if each["type"] == kind)
        return [raw[2 * e["offset"] : 2 * (e["offset"] + e["length"])].decode("utf-16-le") for e in found]


def _keys(form):
    keys = [key for row in json.loads(form.get("reply_markup", "{}")).get("inline_keyboard", []) for key in row]
    for key in keys:
        assert key["text"] and set(key) - {"text", "style"} in ({"callback_data"}, {"copy_text"}), (
            "not one kind of button"
        )
        assert key.get("style") in (None, "success", "danger", "primary")
        assert "copy_text" not in key or 0 < len(key["copy_text"]["text"]) <= 256
    return keys


def _looks(form):
    colours = {key["text"]: key["style"] for key in _keys(form) if "style" in key}
    return colours, {key["text"]: key["copy_text"]["text"] for key in _keys(form) if "copy_text" in key}


class FakeTelegram(Server):
    def __init__(self, now=time.time):
        super().__init__()
        self._now = now
        self.updates, self.sent, self.drafts, self.toasts, self.deleted, self.menu = [], [], [], [], [], []
        self.files = {}
        self._stoppable = None
        self._allowed = []
        # The text and buttons of each message as it was sent, whatever became of it.
        self.originals = []
        self.webhook = True
        self.refuses_entities = False
        self.first_poll_at = None
        self.arrived = asyncio.Event()
        self._ids, self._update_ids = itertools.count(1), itertools.count(7000)
        self._news = asyncio.Event()

    def skip_ids(self):
        """As if the chat had a past."""
        self._ids, self._update_ids = itertools.count(100_000), itertools.count(100_000)

    def push(self, **update):
        self.updates.append({"update_id": next(self._update_ids), **update})
        self._news.set()
        return self.updates[-1]

    def message(self, text=None, *, sender=OWNER, chat=None, kind="message", reply_to=None, **fields):
        message = {
            "message_id": next(self._ids),
            "date": int(self._now()),
            "from": {"id": sender, "is_bot": False, "first_name": "Owner"},
            "chat": chat or {"id": sender, "type": "private"},
        }
        message |= {"text": text} if text is not None else {}
        if text and text.startswith("/"):
            message["entities"] = [{"type": "bot_command", "offset": 0, "length": len(text.split()[0])}]
        if reply_to:
            message["reply_to_message"] = {**message, "message_id": reply_to.id, "text": reply_to.text}
        self.push(**{kind: message | fields})
        return message | fields

    def upload(self, content, **details):
        self.files[file_id := f"file{len(self.files)}"] = content
        return {"file_id": file_id, "file_unique_id": file_id, "file_size": len(content), **details}

    def document(self, name, content, mime_type=None, **fields):
        typed = {"mime_type": mime_type} if mime_type else {}
        return self.message(document=self.upload(content, file_name=name, **typed), **fields)

    def photo(self, content, **fields):
        return self.message(photo=[self.upload(b"thumbnail"), self.upload(content)], **fields)

    def voice(self, content, seconds=3, **fields):
        return self.message(voice=self.upload(content, duration=seconds, mime_type="audio/ogg"), **fields)

    def tap(self, message, data, sender=OWNER):
        shown = {"message_id": message.id, "date": 1, "chat": {"id": OWNER, "type": "private"}}
        tapper = {"id": sender, "is_bot": False, "first_name": "Owner"}
        self.push(callback_query={"id": str(next(self._ids)), "from": tapper, "message": shown, "data": data})

    def stop_draft(self, chat=OWNER):
        """Tap Stop under the draft. The update names no user."""
        assert self._stoppable and "stopped_message_generation" in self._allowed, "Stop is not shown, or not heard"
        self.push(stopped_message_generation={"chat": {"id": chat, "type": "private"}, "draft_id": self._stoppable})

    def refuse(self, description, status=400):
        return web.json_response({"ok": False, "error_code": status, "description": description}, status=status)

    def flood(self, match, seconds, times=1):
        body = {"ok": False, "description": "Too Many Requests", "parameters": {"retry_after": seconds}}
        return self.fail(match, 429, body, times=times)

    async def handle(self, request):
        if request.path.startswith(f"/file/bot{TOKEN}/"):
            return web.Response(body=self.files[request.path.rpartition("/")[2]])
        if not request.path.startswith(f"/bot{TOKEN}/"):
            return self.refuse("Unauthorized", 401)
        result = await getattr(self, f"_{request.path.rpartition('/')[2]}")(dict(await request.post()))
        return result if isinstance(result, web.Response) else web.json_response({"ok": True, "result": result})

    async def _getMe(self, form):
        return {"id": BOT, "is_bot": True, "first_name": "Secretary", "username": "dummy_bot"}

    async def _deleteWebhook(self, form):
        assert form.get("drop_pending_updates", "false") == "false", "waiting updates would be lost"
        self.webhook = False
        return True

    async def _setMyCommands(self, form):
        self.menu = json.loads(form["commands"])
        assert all(len(each["command"]) <= 32 and 0 < len(each["description"]) <= 256 for each in self.menu)
        return True

    async def _getUpdates(self, form):
        self.first_poll_at = self.first_poll_at or time.perf_counter()
        if self.webhook:
            return self.refuse("Conflict: can't use getUpdates method while webhook is active", 409)
        assert "allowed_updates" in form, "an earlier setting would stay in force"
        self._allowed = json.loads(form["allowed_updates"])
        self.updates = [each for each in self.updates if each["update_id"] >= int(form.get("offset", 0))]
        if not self.updates:
            self._news.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._news.wait(), float(form.get("timeout", 0)))
        return self.updates[: int(form.get("limit", 100))]

    def _content(self, form):
        assert int(form["chat_id"]) == OWNER, "a message to someone else"
        assert json.loads(form.get("link_preview_options", "{}")).get("is_disabled"), "link previews are on"
        text, entities = form["text"], json.loads(form.get("entities", "[]"))
        units = len(text.encode("utf-16-le")) // 2
        assert text.strip() and len(text) <= 4096 and len(text.encode()) <= 32768, "empty or too long"
        assert len(entities) <= 100, "entities past the 100th are ignored"
        for each in entities:
            assert each["type"] in _ENTITIES and each["length"] > 0 and 0 <= each["offset"] <= units - each["length"]
        quotes = sorted((e["offset"], e["offset"] + e["length"]) for e in entities if e["type"].endswith("blockquote"))
        assert all(one[1] <= other[0] for one, other in itertools.pairwise(quotes)), "quotes cannot nest"
        buttons = {key["text"]: key["callback_data"] for key in _keys(form) if "callback_data" in key}
        assert len(buttons) <= 100 and all(len(data.encode()) <= 64 for data in buttons.values())
        return text, entities, buttons

    def _as_json(self, sent):
        self.arrived.set()
        return {"message_id": sent.id, "date": 1, "chat": {"id": OWNER, "type": "private"}, "text": sent.text}

    async def _sendMessage(self, form):
        if self.refuses_entities and "entities" in form:
            return self.refuse("Bad Request: can't parse entities")
        self.sent.append(Sent(next(self._ids), *self._content(form), at=time.time()))
        self.sent[-1].colours, self.sent[-1].copies = _looks(form)
        self.originals.append((self.sent[-1].text, tuple(self.sent[-1].buttons.values())))
        self.sent[-1].silent = form.get("disable_notification") == "true"
        return self._as_json(self.sent[-1])

    def _upload(self, form, name, largest):
        assert int(form["chat_id"]) == OWNER, "a file to someone else"
        with form[name].file as file:
            content = file.read()
        assert 0 < len(content) <= largest, "empty or too large"
        silent = form.get("disable_notification") == "true"
        self.sent.append(
            Sent(next(self._ids), "", [], {}, time.time(), file=(form[name].filename, content), silent=silent)
        )
        return self.sent[-1]

    async def _sendDocument(self, form):
        return self._as_json(self._upload(form, "document", 50 * 2**20))

    async def _sendPhoto(self, form):
        sent = self._upload(form, "photo", 10 * 2**20)
        sent.is_photo = True
        size = Image.open(io.BytesIO(sent.file[1])).size
        assert sum(size) <= 10_000 and max(size) <= 20 * min(size), "a photo of impossible dimensions"
        return self._as_json(sent)

    async def _editMessageText(self, form):
        sent = next((each for each in self.sent if each.id == int(form["message_id"]) and not each.deleted), None)
        if sent is None:
            return self.refuse("Bad Request: message to edit not found")
        if self._content(form) == (sent.text, sent.entities, sent.buttons):
            return self.refuse("Bad Request: message is not modified: specified new message content is the same")
        sent.text, sent.entities, sent.buttons = self._content(form)
        sent.colours, sent.copies = _looks(form)
        return self._as_json(sent)

    async def _deleteMessage(self, form):
        self.deleted.append(int(form["message_id"]))
        for sent in self.sent:
            sent.deleted |= sent.id == self.deleted[-1]
        return True

    async def _sendMessageDraft(self, form):
        assert int(form["draft_id"]) != 0 and len(form["text"]) <= 4096
        self.drafts.append(form["text"])
        self._stoppable = int(form["draft_id"]) if form.get("can_stop") == "true" else None
        return True

    async def _sendChatAction(self, form):
        return True

    async def _answerCallbackQuery(self, form):
        assert len(form.get("text", "")) <= 200
        self.toasts.append(form.get("text"))
        return True

    async def _getFile(self, form):
        if form["file_id"] not in self.files:
            return self.refuse("Bad Request: invalid file_id")
        if len(self.files[form["file_id"]]) > 20 * 2**20:
            return self.refuse("Bad Request: file is too big")
        return {"file_id": form["file_id"], "file_unique_id": "u", "file_path": f"documents/{form['file_id']}"}
