"""A list's page for unsubscribing: what it says, and the one form that may be submitted. No script runs."""

import re
from dataclasses import dataclass
from enum import Enum, auto
from typing import TYPE_CHECKING
from urllib.parse import urljoin

from tools.core.text.clean import one_line
from tools.mail.content import charsets
from tools.mail.content.html import dom, leaving_words, sight
from tools.mail.content.html.sight import Sighting, attribute
from tools.mail.content.parts import reading

if TYPE_CHECKING:
    from selectolax.lexbor import LexborHTMLParser, LexborNode

LONGEST_QUOTE = 300

_UNSHOWN = frozenset({"head", "title", "style", "script", "template", "iframe", "svg", "dialog", "option", "textarea"})
_BLOCKS = frozenset({"p", "div", "h1", "h2", "h3", "h4", "li", "td", "br", "form", "button", "label", "footer"})
_BUTTON_TYPES = ("submit", "image", "button", "reset")
# In the address, id or class of what is no part of the list: a cookie banner, or the way to log out.
_FURNITURE = re.compile(r"cookie|consent|onetrust|ccpa|(?:log|sign)[_-]?(?:out|off)", re.IGNORECASE)
_REMARK = re.compile(r"reason|comment|feedback|grund|motif|motivo|raison|reden", re.IGNORECASE)
_DECLARED = re.compile(rb"""<meta[^>]{0,200}charset=["']?([\w-]+)""", re.IGNORECASE)


class Obstacle(Enum):
    """Why nothing on a page is pressed."""

    SAYS_DONE = auto()
    SAYS_DONE_BUT_ASKS = auto()
    TOO_LARGE = auto()
    NO_BUTTON = auto()
    SEVERAL_BUTTONS = auto()
    MAY_END_MORE = auto()
    NOT_A_PLAIN_FORM = auto()
    PASSWORD_OR_FILE = auto()
    TYPING = auto()
    CHOICE = auto()


@dataclass(frozen=True, repr=False)
class Form:
    label: str
    action: str
    is_post: bool
    fields: tuple[tuple[str, str], ...]


@dataclass(frozen=True, repr=False)
class LeavingPage:
    # The page's own words, from where they come to the point.
    says: str
    next_step: Form | Obstacle


def read(content: bytes, charset: str | None, url: str) -> LeavingPage:
    with reading("The page cannot be read."):
        if not charset and (declared := _DECLARED.search(content[:2000])):
            charset = declared[1].decode()
        html, is_cut = dom.Allowance().html(charsets.decode(content, charset or ""))
        page = dom.parse(html)
        shown = [each for each in sight.walk(page, sight.sheet_of(page), _UNSHOWN) if each.is_shown]
        lines = _lines(shown)
        step = Obstacle.TOO_LARGE if is_cut else _next_step(page, shown, lines, url)
        return LeavingPage(_gist(lines), step)


def _lines(shown: list[Sighting]) -> list[str]:
    pieces = []
    for each in shown:
        before = each.node.prev
        if each.tag in _BLOCKS or (before is not None and before.tag in _BLOCKS):
            pieces.append("\n")
        if each.tag == "-text" and not each.look.hides_text:
            pieces.append((each.node.text_content or "").replace("\n", " "))
    return [line for text in "".join(pieces).split("\n") if (line := one_line(text))]


def _gist(lines: list[str]) -> str:
    """A long page starts with its menus."""
    if len(" ".join(lines)) > LONGEST_QUOTE:
        for is_the_point in (leaving_words.says_done, leaving_words.mentions_leaving):
            for number, line in enumerate(lines):
                if is_the_point(line):
                    return one_line(" ".join(lines[number:]), LONGEST_QUOTE)
    return one_line(" ".join(lines), LONGEST_QUOTE)


def _next_step(page: "LexborHTMLParser", shown: list[Sighting], lines: list[str], url: str) -> Form | Obstacle:
    buttons = [each.node for each in shown if _is_button(each.node)]
    links = [each.node for each in shown if each.tag == "a"]
    plausible = [node for node in (*buttons, *links) if _leaves(node)]
    if any(map(leaving_words.says_done, lines)):
        return Obstacle.SAYS_DONE_BUT_ASKS if plausible else Obstacle.SAYS_DONE
    if not plausible:
        plausible = [node for node in buttons if _confirms_leaving(node)]
    if not plausible:
        return Obstacle.NO_BUTTON
    if len(plausible) > 1:
        return Obstacle.SEVERAL_BUTTONS
    [button] = plausible
    if leaving_words.may_end_more_than_mail(_label(button), " ".join(lines)):
        return Obstacle.MAY_END_MORE
    return _form(page, button, {each.node.mem_id for each in shown}, url)


def _leaves(control: "LexborNode") -> bool:
    label = _label(control)
    return leaving_words.leaves(label) and (leaving_words.has_one_meaning(label) or not _is_furniture(control))


def _is_furniture(control: "LexborNode") -> bool:
    node: LexborNode | None = control
    while node is not None and node.tag != "body":
        if any(_FURNITURE.search(attribute(node, name)) for name in ("href", "action", "id", "class")):
            return True
        node = node.parent
    return False


def _confirms_leaving(button: "LexborNode") -> bool:
    """A bare "Confirm" counts only if what stands with its form speaks of leaving."""
    form = _form_around(button) if leaving_words.confirms(_label(button)) else None
    if form is None or form.parent is None:
        return False
    around = one_line(form.parent.text(separator=" "))
    if len(around) > LONGEST_QUOTE:
        return False
    # The "No" or "Cancel" beside it says nothing of what is asked.
    for other in form.parent.css(f"button, {dom.PREFIX}a"):
        around = around.replace(one_line(other.text()), "", 1)
    return leaving_words.is_only_about_leaving(around)


def _form(page: "LexborHTMLParser", button: "LexborNode", shown: set[int], url: str) -> Form | Obstacle:
    form = _form_around(button)
    if form is None or _type(button) != "submit" or "disabled" in button.attributes:
        return Obstacle.NOT_A_PLAIN_FORM
    method = (attribute(button, "formmethod") or attribute(form, "method") or "get").lower()
    encoding = (attribute(button, "formenctype") or attribute(form, "enctype")).lower()
    is_scripted = "onclick" in button.attributes or "onsubmit" in form.attributes
    is_unusual = method not in ("get", "post") or encoding not in ("", "application/x-www-form-urlencoded")
    # With `form`, a field belongs to a form that it does not stand in.
    has_outliers = any(attribute(each, "form") == attribute(form, "id") for each in page.css("[form]"))
    # The last two are marks of a captcha.
    is_odd = form.css_first("[form], fieldset[disabled], [data-sitekey], [class*=captcha]") is not None
    if is_scripted or is_unusual or has_outliers or is_odd:
        return Obstacle.NOT_A_PLAIN_FORM
    controls = form.css("input, select, textarea")
    if any(_type(control) in ("password", "file") for control in controls):
        return Obstacle.PASSWORD_OR_FILE
    fields = []
    for control in controls:
        if _is_button(control) or "disabled" in control.attributes:
            continue
        value = _value(control, is_shown=control.mem_id in shown)
        if isinstance(value, Obstacle):
            return value
        if value is not None:
            fields.append((attribute(control, "name"), value))
    fields.append((attribute(button, "name"), button.attributes.get("value") or ""))
    action = attribute(button, "formaction") or attribute(form, "action")
    named = tuple((name, value) for name, value in fields if name)
    declared = page.css_first("base[href]")
    base = urljoin(url, attribute(declared, "href")) if declared else url
    return Form(_label(button), urljoin(base, action) if action else url, method == "post", named)


def _value(control: "LexborNode", *, is_shown: bool) -> str | Obstacle | None:
    """What a browser would send for it untouched. A choice that the page has made for the owner is still a choice."""
    kind = _type(control)
    attributes = control.attributes
    is_required = "required" in attributes or attribute(control, "aria-required") == "true"
    if kind == "checkbox":
        return Obstacle.CHOICE
    if kind == "radio":
        return Obstacle.CHOICE if is_required or "checked" in attributes else None
    if kind == "select":
        option = control.css_first("option[selected]") or control.css_first("option")
        is_empty = option is None or not option.attributes.get("value", option.text().strip())
        return "" if is_empty and not is_required else Obstacle.CHOICE
    value = control.text() if kind == "textarea" else attributes.get("value") or ""
    # A field out of sight is a trap for robots, which a person leaves empty. An address is needed even if unmarked.
    is_spare = kind == "textarea" or not is_shown or _REMARK.search(attribute(control, "name")) is not None
    may_stay_empty = kind == "hidden" or (is_spare and not is_required)
    return value if value or may_stay_empty else Obstacle.TYPING


def _form_around(node: "LexborNode") -> "LexborNode | None":
    outer = node.parent
    while outer is not None and outer.tag != "form":
        outer = outer.parent
    return outer


def _type(node: "LexborNode") -> str:
    if node.tag == "input":
        return attribute(node, "type").lower() or "text"
    if node.tag == "button":
        return attribute(node, "type").lower() or "submit"
    return node.tag or ""


def _is_button(node: "LexborNode") -> bool:
    return node.tag in ("input", "button") and _type(node) in _BUTTON_TYPES


def _label(node: "LexborNode") -> str:
    if node.tag == "input":
        return one_line(attribute(node, "value") or attribute(node, "alt"))
    return one_line(node.text()) or one_line(attribute(node, "aria-label"))
