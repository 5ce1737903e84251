"""A real Dovecot on loopback, on which any name is an account."""

import grp
import os
import pwd
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

PASSWORD = "dummy-mail-password"
FOLDERS = {
    "inbox": "INBOX",
    "sent": "Sent",
    "archive": "Archive",
    "trash": "Trash",
    "spam": "Junk",
    "drafts": "Drafts",
}
SPECIAL_USE = {name: f"\\{name}" for name in FOLDERS.values() if name != "INBOX"}

CONFIGURATION = """
base_dir = {home}/run
state_dir = {home}/state
log_path = {home}/log
protocols = imap
listen = 127.0.0.1
ssl = no
disable_plaintext_auth = no
auth_failure_delay = 0
default_login_user = {user}
default_internal_user = {user}
default_internal_group = {group}
first_valid_uid = 1
mail_location = maildir:~/Maildir:LAYOUT=fs:INBOX=~/Maildir/INBOX
mail_fsync = never
mail_max_userip_connections = 100
passdb {{
  driver = static
  args = password={password}
}}
userdb {{
  driver = static
  args = uid={user} gid={group} home={home}/mail/%u
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  service_count = 0
  inet_listener imap {{
    port = {port}
  }}
  inet_listener imaps {{
    port = {tls_port}
  }}
}}
namespace inbox {{
  inbox = yes
  separator = /
{folders}
}}
"""


def program(name):
    return shutil.which(name, path=os.pathsep.join([os.environ.get("PATH", ""), "/usr/sbin", "/usr/local/sbin"]))


class Dovecot:
    def __init__(self, home):
        self.home = home
        # Dovecot refuses to handle mail as root.
        self.owner = pwd.getpwnam("nobody") if os.getuid() == 0 else pwd.getpwuid(os.getuid())
        with socket.create_server(("127.0.0.1", 0)) as one, socket.create_server(("127.0.0.1", 0)) as other:
            self.port, self.tls_port = one.getsockname()[1], other.getsockname()[1]

    def give(self, path):
        """To the user that handles mail."""
        if os.getuid() == 0:
            os.chown(path, self.owner.pw_uid, self.owner.pw_gid)

    def administer(self, *arguments):
        subprocess.run([program("doveadm"), "-c", self.home / "conf", *arguments], check=True, capture_output=True)

    def configure(self, folders, certificate, extra):
        self.home.chmod(0o755)
        (self.home / "mail").mkdir()
        self.give(self.home / "mail")
        if certificate:
            certificate.private_key_and_cert_chain_pem.write_to_path(self.home / "pem")
            extra += f"\nssl = yes\nssl_cert = <{self.home}/pem\nssl_key = <{self.home}/pem"
        text = CONFIGURATION.format(
            home=self.home,
            user=self.owner.pw_name,
            group=grp.getgrgid(self.owner.pw_gid).gr_name,
            password=PASSWORD,
            port=self.port,
            tls_port=self.tls_port if certificate else 0,
            folders="\n".join(
                f'mailbox "{name}" {{\nauto = create\nspecial_use = {use}\n}}' for name, use in folders.items()
            ),
        )
        (self.home / "conf").write_text(f"{text}{extra}\n")

    def greets(self):
        try:
            with socket.create_connection(("127.0.0.1", self.port), timeout=10) as probe:
                return probe.recv(4) == b"* OK"
        except OSError:
            return False


@contextmanager
def running_dovecot(*, folders=SPECIAL_USE, certificate=None, extra=""):
    # Not pytest's folder: the path of a socket must be short, and the mail user must be able to enter it.
    with tempfile.TemporaryDirectory(prefix="dovecot", dir="/tmp", ignore_cleanup_errors=True) as home:
        server = Dovecot(Path(home))
        server.configure(folders, certificate, extra)
        with subprocess.Popen([program("dovecot"), "-F", "-c", server.home / "conf"]) as process:
            try:
                while not server.greets():
                    assert process.poll() is None, "Dovecot did not start"
                    time.sleep(0.02)
                yield server
            finally:
                process.terminate()
