"""Opening a list's page once, and pressing its one button at most once."""

from dataclasses import dataclass, replace
from functools import partial
from urllib.parse import urlencode, urlsplit

from tools.core.errors import Code, Failure
from tools.core.net.guarded_fetch import GuardedFetcher, Page, UnfollowedRedirect
from tools.core.reader.safe_reader import SafeReader
from tools.core.text.i18n import deferred, tr
from tools.mail.content.html import leaving_page
from tools.mail.content.html.leaving_page import Form, LeavingPage, Obstacle
from tools.mail.write.unsubscribe import sites

LARGEST_PAGE = 1_000_000

_READABLE = ("text/html", "application/xhtml+xml", "text/plain")
_OBSTACLES = {
    Obstacle.SAYS_DONE_BUT_ASKS: deferred("It reads as if that was enough, but it still offers to unsubscribe."),
    Obstacle.TOO_LARGE: deferred("It is too large for me to read."),
    Obstacle.NO_BUTTON: deferred("I found no button that unsubscribes."),
    Obstacle.SEVERAL_BUTTONS: deferred("It has more than one way to unsubscribe."),
    Obstacle.MAY_END_MORE: deferred("Its button may end something other than mail."),
    Obstacle.NOT_A_PLAIN_FORM: deferred("Its button needs a browser."),
    Obstacle.PASSWORD_OR_FILE: deferred("It asks for a password or a file."),
    Obstacle.TYPING: deferred("It wants something typed in."),
    Obstacle.CHOICE: deferred("It wants you to make a choice."),
}


@dataclass(frozen=True)
class Visit:
    """What was done at a site, and what it said."""

    is_opened: bool = True
    # The label of the button that was pressed.
    pressed: str = ""
    says: str = ""
    # Why the owner has to look for themselves.
    doubt: str = ""


class Visitor:
    def __init__(self, web: GuardedFetcher, reader: SafeReader) -> None:
        self._web = web
        self._reader = reader

    async def visit(self, url: str, host: str, sender: str) -> Visit:
        """It raises only `UNCERTAIN`: after another failure it would be run again, and opening can be the act."""
        web = self._web.for_one_visit()
        try:
            page = await web.get(url, LARGEST_PAGE)
        except UnfollowedRedirect as failure:
            if failure.is_answer_lost:
                raise
            return Visit(doubt=tr("It led on to an address that I could not follow."))
        except Failure as failure:
            if failure.code == Code.UNCERTAIN:
                raise
            return Visit(is_opened=False, doubt=tr("The site is out of reach, or not a public one."))
        read = await self._read(page)
        if isinstance(read, Visit):
            return read
        step = read.next_step
        if step == Obstacle.SAYS_DONE:
            return Visit(says=read.says)
        if isinstance(step, Obstacle):
            return Visit(says=read.says, doubt=tr(_OBSTACLES[step]))
        if doubt := _misdirection(page.url, step, host, sender):
            return Visit(says=read.says, doubt=doubt)
        if not step.is_post and _with_query(step) in (url, page.url):
            return Visit(says=read.says, doubt=tr("Its button would only open the same link again."))
        return await self._press(web, step, page.url)

    async def _press(self, web: GuardedFetcher, form: Form, page_url: str) -> Visit:
        site = urlsplit(page_url)
        try:
            if form.is_post:
                page = await web.submit(form.action, form.fields, LARGEST_PAGE, origin=f"{site.scheme}://{site.netloc}")
            else:
                page = await web.get(_with_query(form), LARGEST_PAGE)
        except UnfollowedRedirect as failure:
            if failure.is_answer_lost:
                raise
            return Visit(pressed=form.label, doubt=tr("The site got my request, but did not confirm it."))
        except Failure as failure:
            if failure.code == Code.UNCERTAIN:
                raise
            return Visit(doubt=tr("I could not reach the address that its button leads to."))
        read = await self._read(page)
        if isinstance(read, Visit):
            return replace(read, pressed=form.label)
        if read.next_step in (Obstacle.SAYS_DONE, Obstacle.SAYS_DONE_BUT_ASKS):
            return Visit(pressed=form.label, says=read.says)
        return Visit(pressed=form.label, says=read.says, doubt=tr("I cannot tell whether that was enough."))

    async def _read(self, page: Page) -> LeavingPage | Visit:
        """A `Visit` where the answer is the end of it."""
        if page.status // 100 != 2:
            return Visit(doubt=tr("The site refused my request, with status {status}.", status=page.status))
        if page.is_cut:
            return Visit(doubt=tr(_OBSTACLES[Obstacle.TOO_LARGE]))
        if page.media_type not in _READABLE:
            return Visit(doubt=tr("The answer is not a web page."))
        try:
            call = partial(leaving_page.read, page.content, page.charset, page.url)
            return await self._reader.read(call, page.content)
        except Failure:
            return Visit(doubt=tr("I could not read the answer."))


def _misdirection(page_url: str, form: Form, host: str, sender: str) -> str | None:
    """The tap approved a button at the host on the card, or at the sender's own."""
    for url in (page_url, form.action):
        reached = sites.host_of(url)
        if reached is None:
            return tr("Its button leads to an address that I do not open.")
        if not (sites.belongs_to(reached, host) or sites.is_senders(reached, sender)):
            return tr("It leads on to another site, {host}.", host=reached)
    if urlsplit(page_url).scheme == "https" and urlsplit(form.action).scheme != "https":
        return tr("Its form would be sent unencrypted.")
    return None


def _with_query(form: Form) -> str:
    return urlsplit(form.action)._replace(query=urlencode(form.fields), fragment="").geturl()
