"""A real Cyrus and a real Xandikos on loopback. Only `scripts/other-servers` fetches them, and says where they are."""

import email
import grp
import os
import pwd
import socket
import subprocess
import tempfile
import time
import uuid
from contextlib import contextmanager
from pathlib import Path

from imapclient import IMAPClient

from tests.fakes.dovecot import FOLDERS, PASSWORD
from tests.fakes.mail_servers import ImapAccount

# The folder into which Debian's packages were unpacked, and the program.
CYRUS = os.environ.get("TEST_CYRUS")
XANDIKOS = os.environ.get("TEST_XANDIKOS")

OPTIONS = """
configdirectory: {home}/conf
defaultpartition: default
partition-default: {home}/part
sievedir: {home}/sieve
proc_path: {home}/conf/proc
mboxname_lockpath: {home}/conf/lock
idlesocket: {home}/conf/socket/idle
notifysocket: {home}/conf/socket/notify
lmtpsocket: {home}/conf/socket/lmtp
cyrus_user: {user}
cyrus_group: {group}
admins: admin
servername: example.com
virtdomains: off
allowplaintext: yes
sasl_pwcheck_method: auxprop
sasl_auxprop_plugin: sasldb
sasl_sasldb_path: {home}/sasldb
sasl_mech_list: PLAIN LOGIN
altnamespace: yes
unixhierarchysep: yes
delete_mode: immediate
autocreate_quota: 0
autocreate_inbox_folders: Sent|Drafts|Trash|Archive|Junk
xlist-sent: Sent
xlist-drafts: Drafts
xlist-trash: Trash
xlist-archive: Archive
xlist-junk: Junk
httpmodules: caldav
caldav_allowscheduling: on
calendar_user_address_set: example.com
# No mail leaves, so a message to anyone without an account here fails.
smtp_backend: sendmail
sendmail: /bin/false
"""
SERVICES = """
START {{
  recover cmd="{programs}/ctl_cyrusdb -C {home}/imapd.conf -r"
}}
SERVICES {{
  imap cmd="{programs}/imapd -C {home}/imapd.conf" listen="127.0.0.1:{port}" proto="tcp4" prefork=0
  http cmd="{programs}/httpd -C {home}/imapd.conf" listen="127.0.0.1:{http_port}" proto="tcp4" prefork=0
}}
DAEMON {{
  idled cmd="{programs}/idled -C {home}/imapd.conf"
}}
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@contextmanager
def serving(command, port, environment=None):
    with subprocess.Popen(command, env=environment) as process:
        try:
            while True:
                assert process.poll() is None, f"{command[0]} did not start"
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.1)
            yield
        finally:
            process.terminate()


class Cyrus:
    def __init__(self, home):
        self.home, self.root = home, Path(CYRUS)
        self.programs = self.root / "usr/lib/cyrus/bin"
        self.port, self.http_port = free_port(), free_port()
        self.url = f"http://127.0.0.1:{self.http_port}"
        # Cyrus refuses to run as root.
        self.owner = pwd.getpwnam("nobody") if os.getuid() == 0 else pwd.getpwuid(os.getuid())
        libraries = {path.parent for path in self.root.glob("**/lib*.so*")}
        self.environment = {
            "LD_LIBRARY_PATH": os.pathsep.join(map(str, libraries)),
            "SASL_PATH": str(next(self.root.glob("usr/lib/*/sasl2"))),
            "CYRUS_USER": self.owner.pw_name,
        }

    def configure(self):
        for folder in ("db", "socket", "proc", "lock", "log", "msg", "sync", "../part", "../sieve"):
            (self.home / "conf" / folder).mkdir(parents=True)
        group = grp.getgrgid(self.owner.pw_gid).gr_name
        (self.home / "imapd.conf").write_text(OPTIONS.format(home=self.home, user=self.owner.pw_name, group=group))
        (self.home / "cyrus.conf").write_text(SERVICES.format(**vars(self)))
        self.set_password("admin")
        for path in (self.home, *self.home.rglob("*")):
            os.chown(path, self.owner.pw_uid, self.owner.pw_gid)

    def set_password(self, name):
        command = [
            self.root / "usr/sbin/saslpasswd2",
            "-p",
            "-c",
            "-f",
            self.home / "sasldb",
            "-u",
            "example.com",
            name,
        ]
        subprocess.run(command, input=PASSWORD.encode(), env=self.environment, check=True)

    def log_in(self, name):
        client = IMAPClient("127.0.0.1", self.port, ssl=False, timeout=30)
        client.login(name, PASSWORD)
        return client

    def new_account(self):
        """The first IMAP login makes it. Before that, CalDAV answers 500."""
        name = uuid.uuid4().hex
        self.set_password(name)
        self.log_in(name).logout()
        return name


class CyrusAccount(ImapAccount):
    """A handle is the Message-ID."""

    def put(self, raw, folder="inbox", *, at, unread=True):
        self.app.append(self._made(folder), raw, [] if unread else ["\\Seen"], at)
        return email.message_from_bytes(raw)["Message-ID"]

    def search_terms(self, handle):
        return ["HEADER", "Message-ID", handle]

    def invalidate(self):
        """As when an account is restored from a backup: it is made anew."""
        kept = []
        for name in FOLDERS.values():
            self.app.select_folder(name)
            found = self.app.fetch(self.app.search("ALL"), ["BODY.PEEK[]", "FLAGS", "INTERNALDATE"]).values()
            kept += [
                (name, each[b"BODY[]"], set(each[b"FLAGS"]) - {b"\\Recent"}, each[b"INTERNALDATE"]) for each in found
            ]
        self.close()
        with self.dovecot.log_in("admin") as admin:
            admin.setacl(f"user/{self.login.username}", "admin", "lrswipkxtecda")
            admin.delete_folder(f"user/{self.login.username}")
        self.app = self._connect()
        for name, raw, flags, at in kept:
            self.app.append(name, raw, list(flags), at)


@contextmanager
def running_cyrus():
    # Not pytest's folder: the path of a socket must be short, and Cyrus's user must be able to enter it.
    with tempfile.TemporaryDirectory(prefix="cyrus", dir="/tmp", ignore_cleanup_errors=True) as folder:
        home = Path(folder)
        cyrus = Cyrus(home)
        cyrus.configure()
        master = [cyrus.programs / "master", "-C", home / "imapd.conf", "-M", home / "cyrus.conf", "-p", home / "pid"]
        with serving([*master, "-D"], cyrus.port, cyrus.environment):
            yield cyrus


@contextmanager
def running_xandikos(home):
    """It has one account, and takes any password."""
    port = free_port()
    folders = ["--directory", home / "data", "--state-dir", home / "state", "--defaults"]
    with serving([XANDIKOS, "serve", *folders, "--no-detect-systemd", "-l", "127.0.0.1", "-p", str(port)], port):
        yield f"http://127.0.0.1:{port}"
