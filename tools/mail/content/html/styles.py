"""Enough CSS to tell whether a reader would see an element's text. Where it cannot tell, the text counts as seen."""

import re
from collections.abc import Mapping
from typing import NamedTuple

MAX_CSS_CHARACTERS = 300_000
MAX_CLASSES = 20
SMALLEST_FONT = 2.5
OFF_SCREEN = -500
# A picture no wider or higher than this shows nothing.
TINY = 3

Colour = tuple[float, ...]
# A property's value, and whether it is `!important`.
Declarations = dict[str, tuple[str, bool]]

_CLEAR: Colour = ()
_NAMED: dict[str, Colour] = {
    "transparent": _CLEAR,
    "white": (255, 255, 255),
    "snow": (255, 250, 250),
    "ghostwhite": (248, 248, 255),
    "black": (0, 0, 0),
    "red": (255, 0, 0),
    "green": (0, 128, 0),
    "blue": (0, 0, 255),
    "yellow": (255, 255, 0),
    "gray": (128, 128, 128),
    "grey": (128, 128, 128),
    "silver": (192, 192, 192),
}
_PIXELS = {"": 1, "px": 1, "pt": 4 / 3, "pc": 16, "in": 96, "cm": 38, "mm": 3.8, "rem": 16, "vw": 8, "vh": 8}
_OFFSETS = ("left", "top", "right", "text-indent", "margin", "margin-left", "margin-top")
_SIZES = ("height", "max-height", "width", "max-width")
_PROPERTIES = frozenset(
    {"display", "visibility", "opacity", "overflow", "overflow-x", "overflow-y", "position", "clip", "clip-path"}
    | {"transform", "color", "background", "background-color", "background-image", "font", "font-size", "white-space"}
    | {*_OFFSETS, *_SIZES}
)
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)|<!--|-->", re.DOTALL)
_ESCAPE = re.compile(r"\\(?:0{0,4}([2-7][0-9a-f]) ?|(.))")
_LENGTH = re.compile(r"([+-]?(?:\d{1,9}(?:\.\d*)?|\.\d+))([a-z%]*)")
_FONT_SIZE = re.compile(r"(?:^| )(0|[\d.]{1,9}[a-z%]+)(?:[/ ]|$)")
_SIMPLE = re.compile(r"([a-z][a-z0-9]*)?([.#][\w-]+)?")
_COLLAPSED = re.compile(r"scale[xy]?\(0[,)]|inset\((?:50|100)%\)|rect\((?:[01](?:px)?[ ,]*){4}\)")


class Appearance(NamedTuple):
    """What an element hands down to its children. A colour is None where it is not known."""

    # Unlike the rest, no child can undo this.
    gone: bool = False
    invisible: bool = False
    size: float = 16
    colour: Colour | None = (0, 0, 0)
    background: Colour | None = (255, 255, 255)
    preformatted: bool = False
    hides_text: bool = False


class Sheet:
    """The rules of a page's `<style>` elements, outside `@media` and its kin."""

    def __init__(self, css: str) -> None:
        self._rules: dict[str, dict[str, tuple[bool, int, int, str]]] = {}
        self._looks: dict[tuple[object, ...], Appearance] = {}
        depth = 0
        selectors = ""
        previous = ""
        for order, piece in enumerate(re.split(r"([{}])", _COMMENT.sub("", css[:MAX_CSS_CHARACTERS].lower()))):
            if piece == "{":
                selectors = previous.rpartition(";")[2].strip() if depth == 0 else "@"
                depth += 1
            elif piece == "}" and depth:
                depth -= 1
                if depth == 0 and not selectors.startswith("@"):
                    self._add(selectors, _declarations(previous), order)
            previous = piece

    def _add(self, selectors: str, declarations: Declarations, order: int) -> None:
        for selector in selectors.split(",") if declarations else ():
            selector = selector.strip()
            meant = declarations
            if not _SIMPLE.fullmatch(selector):
                # It may or may not apply, so the colours and the size it sets are no longer known.
                selector = re.split(r"[:\[]", re.split(r"[\s>+~]", selector)[-1])[0]
                meant = {
                    name: ("?", False) for name in declarations if name.startswith(("color", "background", "font"))
                }
            rule = self._rules.setdefault(selector, {})
            weight = _specificity(selector)
            for name, (value, important) in meant.items():
                rule[name] = max(rule.get(name, (False, 0, 0, "")), (important, weight, order, value))

    def look(self, parent: Appearance, tag: str, attributes: Mapping[str, str | None]) -> Appearance:
        if parent.gone:
            return parent
        get = attributes.get
        hints = ("hidden" in attributes, get("color") or get("text"), get("bgcolor"), get("background"), get("size"))
        key = (parent, tag, get("style"), get("class"), get("id"), hints)
        if (look := self._looks.get(key)) is None:
            look = self._looks[key] = _inherit(parent, self._style(tag, attributes))
        return look

    def is_tiny(self, tag: str, attributes: Mapping[str, str | None]) -> bool:
        """By any size that its attributes or its style give it."""
        style = self._style(tag, attributes)
        sizes = [style.get(name, "") for name in _SIZES]
        sizes += [(attributes.get(name) or "").strip().lower() for name in ("width", "height")]
        return any(_pixels(size, 16 if size.endswith("em") else 1000, 1000) <= TINY for size in sizes)

    def _style(self, tag: str, attributes: Mapping[str, str | None]) -> dict[str, str]:
        ranked = {name: (False, 0, 0, value) for name, value in _hints(tag, attributes).items()}
        if self._rules:
            for selector in _selectors(tag, attributes):
                for name, rule in self._rules.get(selector, {}).items():
                    ranked[name] = max(ranked.get(name, rule), rule)
        for name, (value, important) in _declarations(attributes.get("style") or "").items():
            if important or name not in ranked or not ranked[name][0]:
                ranked[name] = (important, 0, 0, value)
        return {name: rule[3] for name, rule in ranked.items()}


def _selectors(tag: str, attributes: Mapping[str, str | None]) -> list[str]:
    """The simple selectors that match an element."""
    names = [f".{name}" for name in (attributes.get("class") or "").lower().split()[:MAX_CLASSES]]
    if identifier := attributes.get("id"):
        names.append(f"#{identifier.lower()}")
    return [tag, *names, *(tag + name for name in names)]


def _hints(tag: str, attributes: Mapping[str, str | None]) -> dict[str, str]:
    """What tags and attributes say, which any CSS overrides."""
    hints = {}
    if "hidden" in attributes:
        hints["display"] = "none"
    if tag == "a":
        hints["color"] = "blue"
    elif tag == "pre":
        hints["white-space"] = "pre"
    elif tag in ("font", "body") and (colour := attributes.get("color" if tag == "font" else "text")):
        hints["color"] = colour.strip().lower()
    if tag == "font" and attributes.get("size"):
        hints["font-size"] = "medium"
    if attributes.get("background"):
        hints["background-image"] = "?"
    if colour := attributes.get("bgcolor"):
        hints["background"] = colour.strip().lower()
    return hints


def _declarations(css: str) -> Declarations:
    css = css.lower()
    if "/*" in css:
        css = _COMMENT.sub("", css)
    if "\\" in css:
        css = _ESCAPE.sub(lambda match: match[2] or chr(int(match[1], 16)).lower(), css)
    found: Declarations = {}
    for declaration in css.split(";"):
        name, _, value = declaration.partition(":")
        name = name.strip()
        if name not in _PROPERTIES:
            continue
        value, important, _ = value[:200].partition("!")
        name, value = _longhand(name, value)
        if important or name not in found or not found[name][1]:
            found[name] = (value.strip(), bool(important))
    return found


def _longhand(name: str, value: str) -> tuple[str, str]:
    """The one property of a shorthand that matters here. `background` stands for its colour."""
    if name == "font" and (size := _FONT_SIZE.search(value)):
        return "font-size", size[1]
    if name == "background-color":
        return "background", value
    if name == "background" and ("url(" in value or "gradient(" in value):
        return "background-image", value
    return name, value


def _inherit(parent: Appearance, style: dict[str, str]) -> Appearance:
    if not style:
        return parent
    if _is_gone(style):
        return Appearance(gone=True, hides_text=True)
    _, invisible, size, colour, _, preformatted, _ = parent
    if (value := style.get("visibility")) in ("hidden", "collapse", "visible"):
        invisible = value != "visible"
    if (value := style.get("font-size", "inherit")) != "inherit":
        size = _pixels(value, size, 16)
    if (value := style.get("color", "inherit")) not in ("inherit", "currentcolor"):
        colour = _colour(value)
    if value := style.get("white-space", ""):
        preformatted = value.startswith("pre")
    background = _background(parent, style)
    hides_text = invisible or _blends(colour, background) or size < SMALLEST_FONT
    return Appearance(False, invisible, size, colour, background, preformatted, hides_text)


def _background(parent: Appearance, style: dict[str, str]) -> Colour | None:
    """None where it is not one known colour."""
    if style.get("background-image", "none") != "none":
        return None
    value = style.get("background", "none")
    if value in ("none", "inherit", "initial", "unset", ""):
        return parent.background
    painted = _colour(value)
    if painted == _CLEAR:
        return parent.background
    return painted


def _blends(colour: Colour | None, background: Colour | None) -> bool:
    if colour and background:
        return all(abs(colour[channel] - background[channel]) < 9 for channel in range(3))
    return colour == _CLEAR and background is not None


def _is_gone(style: dict[str, str]) -> bool:
    return any(_removes(name, value, style) for name, value in style.items())


def _removes(name: str, value: str, style: dict[str, str]) -> bool:
    """Whether this declaration takes the element out of sight."""
    if name == "display":
        return value == "none"
    if name == "opacity":
        return _pixels(value, 1, 1) < 0.06
    if name in _OFFSETS:
        takes_effect = name.startswith(("margin", "text")) or style.get("position", "static") != "static"
        return takes_effect and _is_off_screen(value)
    if name.startswith("overflow"):
        return value != "visible" and _has_no_room(style)
    return name in ("transform", "clip", "clip-path") and _COLLAPSED.search(value) is not None


def _is_off_screen(offsets: str) -> bool:
    return "-" in offsets and any(_pixels(side, 16, 0) <= OFF_SCREEN for side in offsets.split())


def _has_no_room(style: dict[str, str]) -> bool:
    return any(_pixels(style[size], 1000, 1000) <= 1 for size in _SIZES if size in style)


def _pixels(value: str, base: float, unknown: float) -> float:
    if not (match := _LENGTH.fullmatch(value)):
        return unknown
    unit = match[2]
    return float(match[1]) * (base / 100 if unit == "%" else _PIXELS.get(unit, base))


def _colour(value: str) -> Colour | None:
    if digits := re.fullmatch(r"#?([0-9a-f]{6}(?:[0-9a-f]{2})?|[0-9a-f]{3,4})", value):
        channels: list[float] = [*bytes.fromhex(digits[1] if len(digits[1]) > 4 else re.sub("(.)", r"\1\1", digits[1]))]
        alpha = channels[3] / 255 if len(channels) > 3 else 1
    elif value.startswith("rgb") and len(numbers := re.findall(r"[\d.]+%?", value)) in (3, 4):
        channels = [_pixels(number, 255, 0) for number in numbers[:3]]
        alpha = _pixels(numbers[3], 1, 1) if len(numbers) > 3 else 1
    else:
        return _NAMED.get(value)
    if alpha < 0.06:
        return _CLEAR
    return tuple(channels[:3]) if alpha > 0.94 else None


def _specificity(selector: str) -> int:
    """As CSS ranks a simple selector: an id above a class, and a class above a tag."""
    weight = 0
    if "#" in selector:
        weight += 100
    if "." in selector:
        weight += 10
    if selector[:1].isalpha():
        weight += 1
    return weight
