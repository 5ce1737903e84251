"""The workload of a fault run: an owner with errands, and a model that does what they ask.

Each errand has a tag, like `event-17`, by which it is found again in the chat and at the providers.
"""

import asyncio
import itertools
import json
import re
from collections import defaultdict
from datetime import UTC, datetime, timedelta

from tests.fakes.anthropic import call, say, together
from tests.letters import ANN, letter

TAG = re.compile(r"\b(?:chat|remind|alarm|todo|event|mail|letter)-\d+\b")
# `alarm` and `todo` are commands, and a `letter` arrives. The others go to the model.
_ERRANDS = ("chat", "event", "mail", "remind", "alarm", "event", "mail", "todo", "letter")
_FATES = ("approve", "cancel", "approve twice", "leave", "approve", "cancel, then approve")
WORK = "me@work.example"
_MOST_UNANSWERED = 3
_MOST_LEFT = 10


def tags_in(text):
    return set(TAG.findall(text))


def mailbox_for(real, tag):
    """Where a letter arrives, and which a mail must leave from."""
    return real.work if int(tag.partition("-")[2]) % 2 else real.gmail


def _dealt(cards, random):
    """Shuffled anew for each round, so that a short run meets them all."""
    while True:
        yield from random.sample(cards, len(cards))


class Owner:
    def __init__(self, real, random):
        self._real, self._random = real, random
        self._errands, self._fates = _dealt(_ERRANDS, random), _dealt(_FATES, random)
        self._numbers = itertools.count(1)
        self.asked = defaultdict(list)
        self.approved, self.cancelled, self.left = set(), set(), []
        self.unanswered, self.refused = set(), set()
        # How the model's next streamed answers break: members of `Step`.
        self.mishaps = []
        self._read, self._seen_buttons = 0, set()
        real.model.otherwise = self._answer

    async def work(self):
        while True:
            await asyncio.sleep(self._random.uniform(0.05, 0.3))
            self.read()
            if len(self.unanswered) < _MOST_UNANSWERED:
                self._ask(next(self._errands), next(self._numbers))

    def _ask(self, kind, number):
        tag, telegram = f"{kind}-{number}", self._real.telegram
        self.asked[kind].append(tag)
        if kind == "letter":
            self._real.arrives(letter(tag), into=mailbox_for(self._real, tag))
            return
        self.unanswered.add(tag)
        telegram.message({"alarm": f"/remind 0.05m {tag}", "todo": f"/todo {tag}"}.get(kind, f"please {tag}"))
        if number % 25 == 0:
            telegram.message("/new")

    def read(self):
        """Look at what is new in the chat, and decide on each card once, however often it is shown."""
        new, self._read = self._real.telegram.sent[self._read :], len(self._real.telegram.sent)
        for message in new:
            self.unanswered -= tags_in(message.text)
            if (buttons := tuple(message.buttons.values())) not in self._seen_buttons:
                self._seen_buttons.add(buttons)
                if "Try again" in message.buttons:
                    self._real.telegram.tap(message, message.buttons["Try again"])
                elif message.buttons.keys() & {"Add", "Send"}:
                    self._decide(message, next(self._fates))
        while len(self.left) > _MOST_LEFT:
            self._decide(self.left.pop(0), "cancel")

    def _decide(self, card, fate):
        yes, no = card.buttons.get("Add") or card.buttons["Send"], card.buttons["Cancel"]
        taps = {"approve": [yes], "approve twice": [yes, yes], "cancel": [no], "cancel, then approve": [no, yes]}
        if fate == "leave":
            self.left.append(card)
            return
        (self.approved if fate.startswith("approve") else self.cancelled).update(tags_in(card.text))
        for token in taps[fate]:
            self._real.telegram.tap(card, token)

    def _answer(self):
        """One call a step for each errand of the turn, and then the words."""
        messages = self._real.model.requests[-1]["messages"]
        opening = max(at for at, message in enumerate(messages) if _requests(message))
        tags = _requests(messages[opening])
        results = [block for each in messages[opening:] for block in each["content"] if block["type"] == "tool_result"]
        chats, deeds = ([tag for tag in tags if tag.startswith("chat") == wanted] for wanted in (True, False))
        calls = [_call_for(self._real, tag) for tag in deeds[len(results) :]]
        # A card cannot be made while its provider is out, and saying so is an answer.
        refused = [tag for tag, result in zip(deeds, results, strict=False) if _met_an_outage(result)]
        self.refused.update(refused)
        words = " ".join(["Answer:", *chats, *refused])
        mishap = self.mishaps.pop() if self.mishaps else {}
        # Only an answer with words in it can pause.
        steps = [say("One moment." * ("pause" in mishap)), calls[0]] if calls else [say(words)]
        return together(*steps, **mishap)


def _requests(message):
    texts = (block.get("text", "") for block in message["content"])
    return [text.removeprefix("please ") for text in texts if text.startswith("please ")]


def _met_an_outage(result):
    return json.loads(result["content"]).get("retryable")


def _call_for(real, tag):
    kind, _, number = tag.partition("-")
    if kind == "mail":
        return call("mail_compose", to=[ANN], subject=tag, body="Hello.", **{"from": mailbox_for(real, tag).address})
    if kind == "remind":
        return call("reminder_create", text=tag, in_minutes=0.05)
    start = datetime.now(UTC).replace(minute=0, second=0, microsecond=0) + timedelta(days=2, hours=int(number))
    return call("calendar_create", title=tag, start=start.isoformat(), end=(start + timedelta(minutes=30)).isoformat())
