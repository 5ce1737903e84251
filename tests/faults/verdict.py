"""What a fault run came to, judged by the chat, the providers' state and the database file."""

from collections import Counter, defaultdict

from tests.faults.owner import mailbox_for, tags_in
from tests.letters import read


def effects(real):
    """How often each event was made and each mail sent."""
    events = [event["summary"] for calendar in real.google.events.values() for event in calendar.values()]
    return Counter([*events, *(mail["Subject"] for _, mail in sent(real))])


def sent(real):
    """Each mail that left, with the mailbox that it left through."""
    return [(mailbox, read(raw)) for mailbox in (real.gmail, real.work) for _, raw in mailbox.delivered]


def receipts(real):
    """The last thing that the owner was told of each approved card."""
    headings = {"🧾 Event added": "done", "🧾 Sent to": "done", "🧾 ❓ Outcome unknown": "unknown", "🧾 ⚠️": "not done"}
    told = {}
    for message in real.chat:
        if outcome := next((said for heading, said in headings.items() if message.text.startswith(heading)), None):
            told |= dict.fromkeys(tags_in(message.text), outcome)
    return told


def repeats(real):
    """Chat messages about an errand that came again, with the same buttons."""
    return sum(times - 1 for (text, _), times in Counter(real.telegram.originals).items() if tags_in(text))


def missing(real, owner):
    """What the program still owes."""
    said, told = _said(real), receipts(real)
    arrived = " ".join(words for (words,) in real.sql("SELECT head FROM mail_texts"))
    return [
        *(f"{tag} was not answered" for tag in sorted(owner.unanswered)),
        *(f"{tag} did not ring" for tag in owner.asked["remind"] + owner.asked["alarm"] if not said["⏰", tag]),
        *(f"{tag} was approved and has no receipt" for tag in sorted(owner.approved - told.keys())),
        *(f"{tag} is not in the mirror" for tag in sorted(set(owner.asked["letter"]) - tags_in(arrived))),
    ]


def wrong(real, owner, storm):
    """What the program should never have done."""
    done, told, found = effects(real), receipts(real), []
    found += [f"{tag} was done {times} times" for tag, times in done.items() if times > 1]
    found += [f"{tag} was done without approval" for tag in done.keys() - owner.approved]
    found += [f"{tag} was reported done and was not" for tag in told if told[tag] == "done" and not done[tag]]
    found += [f"{tag} was approved and given up" for tag in told if told[tag] == "not done"]
    found += [f"{tag} has {len(each)} of “{what}”" for (what, tag), each in _said(real).items() if len(each) > 1]
    for mailbox, mail in sent(real):
        if mailbox is not mailbox_for(real, mail["Subject"]) or mail["From"] != mailbox.address:
            found.append(f"{mail['Subject']} left from the wrong mailbox")
    if repeats(real) > storm.excuses:
        found.append(f"{repeats(real)} chat messages were repeated, and only {storm.excuses} faults explain one")
    found += [f"the program ended by itself with code {code}" for code in storm.exits]
    found += [f"the log says: {line}" for line in real.log.read_text().splitlines() if " ERROR " in line]
    found += [f"integrity_check: {line}" for (line,) in real.sql("PRAGMA integrity_check") if line != "ok"]
    return found + [f"foreign_key_check: {row}" for row in real.sql("PRAGMA foreign_key_check")]


def _said(real):
    """Rings, cards and local receipts. A repeated message has the same buttons, and a repeated effect has new ones."""
    said = defaultdict(set)
    for text, buttons in real.telegram.originals:
        for what in ("⏰", "🧾 Reminder set", "🧾 Task added", "New event", "Subject: "):
            for tag in tags_in(text) if what in text else ():
                said[what, tag].add(buttons)
    return said
