"""A real aiosmtpd on loopback, which can refuse, stall or hang up at each stage of a send."""

import asyncio
import threading
from contextlib import contextmanager

from aiosmtpd.smtp import SMTP, AuthResult

# Each is the moment before the server answers. At "content" it has the whole mail but has not taken it; at
# "accepted" the mail has left.
STAGES = ("mail", "rcpt", "data", "content", "accepted", "quit")


class Hold:
    def __init__(self):
        self.reached = threading.Event()
        self.released = threading.Event()

    async def wait(self):
        """Until a send has come this far."""
        async with asyncio.timeout(30):
            while not self.reached.is_set():
                await asyncio.sleep(0.005)

    def release(self):
        self.released.set()


class Conversation(SMTP):
    async def smtp_DATA(self, arg):
        if answer := await self.event_handler.reach("data", self):
            await self.push(answer)
        else:
            await super().smtp_DATA(arg)


class SmtpServer:
    def __init__(self, username, password):
        self.port = None
        self.delivered = []
        self.refuse = set()
        # The names that clients gave in EHLO, and for each login whether it was encrypted.
        self.greetings = []
        self.logins = []
        self._credentials = (username.encode(), password.encode())
        self._next = {}

    def hold_next(self, stage):
        return self._plan(stage, Hold())

    def drop_next(self, stage):
        self._plan(stage, "drop")

    def answer_next(self, stage, answer):
        self._plan(stage, answer)

    def _plan(self, stage, what):
        assert stage in STAGES
        self._next[stage] = what
        return what

    async def reach(self, stage, conversation):
        what = self._next.pop(stage, None)
        if what == "drop":
            conversation.transport.abort()
            # aiosmtpd cancels the conversation when its connection is lost.
            await asyncio.Event().wait()
        if not isinstance(what, Hold):
            return what
        what.reached.set()
        while not what.released.is_set():
            await asyncio.sleep(0.005)
        return None

    def authenticate(self, conversation, session, envelope, mechanism, given):
        self.greetings.append(session.host_name)
        self.logins.append(conversation.transport.get_extra_info("ssl_object") is not None)
        return AuthResult(success=(given.login, given.password) == self._credentials, handled=False)

    async def handle_MAIL(self, conversation, session, envelope, address, options):
        if not session.authenticated:
            return "530 5.7.0 Authentication required"
        if answer := await self.reach("mail", conversation):
            return answer
        envelope.mail_from = address
        return "250 OK"

    async def handle_RCPT(self, conversation, session, envelope, address, options):
        if answer := await self.reach("rcpt", conversation):
            return answer
        if address in self.refuse:
            return f"550 5.1.1 <{address}> is unknown"
        if not address.isascii() and not envelope.smtp_utf8:
            return "553 5.6.7 SMTPUTF8 was not asked for"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, conversation, session, envelope):
        if answer := await self.reach("content", conversation):
            return answer
        self.delivered.append((list(envelope.rcpt_tos), envelope.original_content))
        return await self.reach("accepted", conversation) or "250 OK"

    async def handle_QUIT(self, conversation, session, envelope):
        return await self.reach("quit", conversation) or "221 Bye"


@contextmanager
def running_smtp(username, password, *, tls=None, starttls=None, **options):
    """It has a thread of its own, so it serves a test's event loop and a real process alike."""
    handler, loop, conversations = SmtpServer(username, password), asyncio.new_event_loop(), []
    options = {"enable_SMTPUTF8": True, "auth_require_tls": False, "hostname": "smtp.example.com"} | options

    def converse():
        conversations.append(
            Conversation(handler, authenticator=handler.authenticate, tls_context=starttls, loop=loop, **options)
        )
        return conversations[-1]

    async def serve():
        async with await loop.create_server(converse, "127.0.0.1", 0, ssl=tls) as listener:
            handler.port = listener.sockets[0].getsockname()[1]
            listening.set()
            await stopping.wait()
            for conversation in conversations:
                if conversation.transport:
                    conversation.transport.abort()
            await asyncio.sleep(0)

    def run():
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            runner.run(serve())

    listening, stopping = threading.Event(), asyncio.Event()
    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    assert listening.wait(30)
    try:
        yield handler
    finally:
        loop.call_soon_threadsafe(stopping.set)
        thread.join()
