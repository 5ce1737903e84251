import subprocess
import sys

from tests.fakes.telegram import TOKEN

PROGRAM = f"""
import logging
from bot.redaction import Redactor, log_to_stderr
log_to_stderr(Redactor(["dummy-password", "a"]), logging.INFO)
logging.getLogger("httpx").info("a library's request line")
logging.getLogger("bot").exception("at /bot%s/x", {TOKEN!r}, exc_info=ValueError("dummy-password ya29." + "x" * 30))
"""


def test_log_hides_credentials_in_messages_and_tracebacks():
    logged = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True, check=True).stderr
    assert logged.partition("ERROR ")[2] == "bot: at /bot[secret]/x\nValueError: [secret] [secret]\n"
    assert "library" not in logged
