"""Gmail over IMAP, where a folder is a view of the mail that has a label. It knows only the commands that we send.

One message lies in many folders, with a UID in each. All Mail holds all but Trash and Spam, and a move to either of
those drops the other labels. X-GM-LABELS leaves out the label of the open folder.
"""

import re
import socketserver
import threading
from contextlib import contextmanager, suppress
from datetime import UTC, datetime

from imapclient import imap_utf7

from tests.fakes.dovecot import PASSWORD
from tests.fakes.gmail_store import SYSTEM_LABELS, Store
from tests.fakes.smtp import running_smtp
from tools.mail.adapters.imap.mailbox import ImapLogin

ADDRESS = "owner@example.com"
ALL_MAIL = "[Gmail]/All Mail"
CAPABILITIES = "IMAP4rev1 UNSELECT NAMESPACE X-GM-EXT-1 UIDPLUS MOVE CONDSTORE"
# Each with its flag, and the label that it shows.
FOLDERS = {
    "INBOX": ("", "INBOX"),
    ALL_MAIL: ("\\All", None),
    "[Gmail]/Drafts": ("\\Drafts", "DRAFT"),
    "[Gmail]/Important": ("\\Important", "IMPORTANT"),
    "[Gmail]/Sent Mail": ("\\Sent", "SENT"),
    "[Gmail]/Spam": ("\\Junk", "SPAM"),
    "[Gmail]/Starred": ("\\Flagged", "STARRED"),
    "[Gmail]/Trash": ("\\Trash", "TRASH"),
}
SPELLING = {label: f"\\{label.title()}" for _, label in FOLDERS.values() if label}
BINS = {"TRASH", "SPAM"}
WORD = re.compile(rb'"((?:[^"\\]|\\.)*)"|\{(\d+)\}\r\n|([^\s()\["]+(?:\[[^\]]*\])?)')


def quoted(name):
    return '"' + re.sub(r'["\\]', r"\\\g<0>", imap_utf7.encode(name).decode()) + '"'


def numbers(listed, last):
    found = set()
    for part in listed.decode().replace("*", str(last)).split(","):
        ends = sorted(map(int, part.split(":")))
        found.update(range(ends[0], ends[-1] + 1))
    return found


class GmailImap(Store):
    def __init__(self, smtp, now):
        super().__init__()
        self.smtp, self.now = smtp, now
        self.delivered, self.refuse = smtp.delivered, smtp.refuse
        self.hidden = set()
        self.violations = []
        self.validity = 1
        self._filed = 0
        self._uids = {}
        self._next_uid = {}

    def listen_at(self, port):
        self.port = port
        imap_url, smtp_url = f"imap://127.0.0.1:{port}", f"smtp://127.0.0.1:{self.smtp.port}"
        self.login = ImapLogin(ADDRESS, PASSWORD, imap_url, smtp_url, "mx.google.com")
        self.settings = {
            "MAIL_ADDRESS": ADDRESS,
            "MAIL_PASSWORD": PASSWORD,
            "IMAP_URL": imap_url,
            "SMTP_URL": smtp_url,
            "MAIL_AUTH_SERVER": "mx.google.com",
        }

    def drop_next_send(self, *, after):
        self.smtp.drop_next("accepted" if after else "content")

    def invalidate(self):
        self.validity += 1

    def label(self, handle, *names):
        self.labels |= {name: name for name in names}
        self.relabel(handle, names)

    def file_what_was_sent(self):
        for _, raw in self.delivered[self._filed :]:
            self.put(raw, "sent", at=self.now, unread=False)
            self._filed += 1

    def folders(self):
        own = {name: ("", name) for name in self.labels if name not in SYSTEM_LABELS}
        return {name: about for name, about in (FOLDERS | own).items() if name not in self.hidden}

    def view(self, folder):
        """Its mail by UID. One that leaves and comes back gets a new UID."""
        label = self.folders()[folder][1]
        inside = [
            mail
            for mail in self.mails.values()
            if (label is None or label in mail.labels) and (label in BINS or not mail.labels & BINS)
        ]
        before = self._uids.get(folder, {})
        uids = self._uids[folder] = {mail.id: before.get(mail.id) or self._new_uid(folder) for mail in inside}
        return {uid: self.mails[handle] for handle, uid in sorted(uids.items(), key=lambda pair: pair[1])}

    def _new_uid(self, folder):
        # No two folders count alike, so a UID that is used in the wrong one finds nothing.
        self._next_uid[folder] = self._next_uid.get(folder, 1000 * len(self._next_uid)) + 1
        return self._next_uid[folder]

    def relabel(self, handle, add=(), remove=()):
        if BINS & set(add):
            remove = self.mails[handle].labels - {"UNREAD", "STARRED", "SENT", *add}
        super().relabel(handle, add, remove)
        for folder in list(self._uids.keys() & self.folders().keys()):
            self.view(folder)


class Conversation(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self):
        self.gmail = self.server.gmail
        self.folder = None
        self.say("* OK Gimap ready")
        with suppress(ConnectionError):
            while words := self.read_command():
                tag, command, *arguments = words
                if command.upper() == b"UID":
                    command, *arguments = arguments
                try:
                    self.gmail.file_what_was_sent()
                    answer = getattr(self, f"on_{command.decode().lower()}")(*arguments) or "OK Success"
                except (AssertionError, AttributeError, KeyError) as error:
                    self.gmail.violations.append(f"{words}: {error!r}")
                    answer = "BAD Could not parse command"
                self.say(f"{tag.decode()} {answer}")

    def read_command(self):
        """Its words, without the brackets around lists."""
        words = []
        for line in iter(self.rfile.readline, b""):
            size = None
            for found in WORD.finditer(line):
                text, size, atom = found.groups()
                if size is None:
                    words.append(atom or re.sub(rb"\\(.)", rb"\1", text))
            if size is None:
                return words
            self.say("+ go ahead")
            words.append(self.rfile.read(int(size)))
        return None

    def say(self, line):
        self.wfile.write((line.encode() if isinstance(line, str) else line) + b"\r\n")

    def chosen(self, listed):
        view = self.gmail.view(self.folder)
        wanted = numbers(listed, max(view, default=0))
        return [(number, uid, mail) for number, (uid, mail) in enumerate(view.items(), 1) if uid in wanted]

    def on_capability(self):
        self.say(f"* CAPABILITY {CAPABILITIES}")

    def on_login(self, name, password):
        assert (name.decode(), password.decode()) == (ADDRESS, PASSWORD)

    def on_noop(self, *_):
        pass

    on_subscribe = on_noop

    def on_namespace(self):
        self.say('* NAMESPACE (("" "/")) NIL NIL')

    def on_list(self, *_):
        self.say('* LIST (\\HasChildren \\Noselect) "/" "[Gmail]"')
        for name, (flag, _) in self.gmail.folders().items():
            self.say(f'* LIST ({flag}) "/" {quoted(name)}')

    def on_create(self, name):
        name = imap_utf7.decode(name)
        self.gmail.labels[name] = name

    def on_status(self, name, *_):
        name = imap_utf7.decode(name)
        view = self.gmail.view(name)
        counts = f"MESSAGES {len(view)} UIDNEXT {max(view, default=0) + 1} UIDVALIDITY {self.gmail.validity}"
        self.say(f"* STATUS {quoted(name)} ({counts} HIGHESTMODSEQ {self.gmail.history_id})")

    def on_select(self, name, writable=True):
        self.folder, self.writable = imap_utf7.decode(name), writable
        self.say(f"* {len(self.gmail.view(self.folder))} EXISTS")
        self.say(f"* OK [UIDVALIDITY {self.gmail.validity}] UIDs valid")
        return f"OK [{'READ-WRITE' if writable else 'READ-ONLY'}] Selected"

    def on_examine(self, name):
        return self.on_select(name, writable=False)

    def on_unselect(self):
        self.folder = None

    def on_append(self, name, *rest):
        *flags, raw = rest
        labels = {self.gmail.folders()[imap_utf7.decode(name)][1]} | ({"UNREAD"} if b"\\Seen" not in flags else set())
        self.gmail.add(self.gmail.new(raw, self.gmail.now.timestamp(), labels))

    def on_search(self, *terms):
        view = self.gmail.view(self.folder)
        found = []
        for number, (uid, mail) in enumerate(view.items(), 1):
            rest = list(terms[2:] if terms[0] == b"CHARSET" else terms)
            results = []
            while rest:
                results.append(self.matches(rest, mail, uid, number, len(view)))
            if all(results):
                found.append(str(uid))
        self.say(" ".join(["* SEARCH", *found]))

    def matches(self, rest, mail, uid, number, count):
        """Take one term off `rest`."""

        def text():
            return rest.pop(0).decode().casefold()

        key = rest.pop(0)
        states = {b"UNDELETED": True, b"UNSEEN": "UNREAD" in mail.labels, b"FLAGGED": "STARRED" in mail.labels}
        if key in states:
            return states[key]
        if key == b"OR":
            either = [self.matches(rest, mail, uid, number, count) for _ in range(2)]
            return any(either)
        if key in (b"SINCE", b"BEFORE"):
            day = datetime.strptime(text(), "%d-%b-%Y").replace(tzinfo=UTC)
            return (mail.at >= day.timestamp()) == (key == b"SINCE")
        if key == b"X-GM-RAW":
            boxes = {"-in:inbox": "INBOX", "-in:sent": "SENT", "-in:drafts": "DRAFT"}
            return not mail.labels & {boxes[word] for word in text().split()}
        if key == b"TEXT":
            return text() in mail.text.casefold()
        if key in (b"FROM", b"TO", b"CC", b"HEADER"):
            name = text() if key == b"HEADER" else key.decode()
            return text() in mail.header(name).casefold()
        if key == b"UID":
            return uid in numbers(rest.pop(0), uid)
        return number in numbers(key, count)

    def on_fetch(self, listed, *items):
        for number, uid, mail in self.chosen(listed):
            fields = b" ".join(self.field(mail, item.decode()) for item in items)
            self.say(b"* %d FETCH (UID %d %b)" % (number, uid, fields))

    def field(self, mail, item):
        if item.startswith("BODY.PEEK["):
            content = mail.raw if item == "BODY.PEEK[]" else mail.raw.partition(b"\r\n\r\n")[0] + b"\r\n\r\n"
            return b"%b {%d}\r\n%b" % (item.replace(".PEEK", "").encode(), len(content), content)
        flags = ["\\Seen"] if "UNREAD" not in mail.labels else []
        flags += ["\\Flagged"] if "STARRED" in mail.labels else []
        labels = sorted(mail.labels - {"UNREAD", self.gmail.folders()[self.folder][1]})
        value = {
            "FLAGS": f"({' '.join(flags)})",
            "INTERNALDATE": f'"{datetime.fromtimestamp(mail.at, UTC):%d-%b-%Y %H:%M:%S %z}"',
            "RFC822.SIZE": len(mail.raw),
            "X-GM-LABELS": f"({' '.join(quoted(SPELLING.get(label, label)) for label in labels)})",
        }[item]
        return f"{item} {value}".encode()

    def on_store(self, listed, change, *values):
        assert self.writable
        if values == (b"\\Deleted",):
            assert self.gmail.folders()[self.folder][1] == "DRAFT", "no mail is deleted for good"
            self.deleted = listed
            return
        for _, _, mail in self.chosen(listed):
            for value in map(imap_utf7.decode, values):
                adds = change.startswith(b"+") != (value == "\\Seen")
                if b"X-GM-LABELS" in change:
                    label = self.label_named(value)
                else:
                    label = {"\\Seen": "UNREAD", "\\Flagged": "STARRED"}[value]
                self.gmail.relabel(mail.id, *(({label}, ()) if adds else ((), {label})))

    def on_expunge(self, listed):
        assert listed == self.deleted
        for _, _, mail in self.chosen(listed):
            self.gmail.erase(mail.id)

    def label_named(self, name):
        known = {SPELLING.get(label, label).casefold(): label for label in self.gmail.labels}
        label = known.get(name.casefold(), name)
        assert label not in ("SENT", "DRAFT", self.gmail.folders()[self.folder][1]), "that label cannot be stored"
        return self.gmail.labels.setdefault(label, label)

    def on_copy(self, listed, name, moves=False):
        target = imap_utf7.decode(name)
        chosen = {uid: mail for _, uid, mail in self.chosen(listed)}
        old, new = (self.gmail.folders()[folder][1] for folder in (self.folder, target))
        assert not moves or self.writable
        assert not moves or old or new in BINS, "mail that leaves All Mail may be deleted"
        for mail in chosen.values():
            self.gmail.relabel(mail.id, {new} - {None}, BINS | {old} if moves else BINS)
        uids = {mail.id: str(uid) for uid, mail in self.gmail.view(target).items()}
        arrived = ",".join(uids[mail.id] for mail in chosen.values())
        return f"OK [COPYUID {self.gmail.validity} {','.join(map(str, chosen))} {arrived}] (Success)"

    def on_move(self, listed, name):
        return self.on_copy(listed, name, moves=True)


@contextmanager
def gmail_over_imap(now):
    with (
        running_smtp(ADDRESS, PASSWORD) as smtp,
        socketserver.ThreadingTCPServer(("127.0.0.1", 0), Conversation) as server,
    ):
        server.daemon_threads = True
        server.gmail = GmailImap(smtp, now)
        server.gmail.listen_at(server.server_address[1])
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server.gmail
        finally:
            server.shutdown()
    assert server.gmail.violations == []
