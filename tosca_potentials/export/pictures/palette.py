"""The colours of pictures. The page swaps each light colour for its dark one, so no two light ones may be equal."""

from __future__ import annotations

from attrs import frozen


@frozen
class Colour:
    """A colour for the light theme and for the dark one. As text it is the light one."""

    light: str
    dark: str

    def __str__(self) -> str:
        return self.light


PAPER = Colour("#ffffff", "#12161c")
INK = Colour("#1c2430", "#e6ebf2")
FAINT = Colour("#525e6e", "#a9b4c4")
FRAME = Colour("#8793a3", "#66758a")
LINE = Colour("#3d5875", "#9db7d6")
BOX = Colour("#f4f6f9", "#232b36")
HOST = Colour("#fbfcfe", "#181e27")
EXISTING = Colour("#e7ddf5", "#3a2f52")
NETWORK = Colour("#ffe3c2", "#54391b")
FOCUSED = Colour("#fff3bf", "#4d4218")
REQUIREMENT = Colour("#d6e8ff", "#1d3f69")
CAPABILITY = Colour("#d5f2dc", "#1b4a30")
CONDITIONAL = Colour("#a85f00", "#f0b050")
ALARM = Colour("#c01c28", "#ff8a8a")
ALARM_FILL = Colour("#ffdcdc", "#5c1f24")
GOOD = Colour("#1a7f37", "#5fd38a")
USED = Colour("#3584e4", "#5ea3f5")
FREE = Colour("#d3dae4", "#3b4656")

BY_CSS_NAME = {
    "paper": PAPER,
    "ink": INK,
    "faint": FAINT,
    "frame": FRAME,
    "line": LINE,
    "box": BOX,
    "host": HOST,
    "existing": EXISTING,
    "network": NETWORK,
    "focused": FOCUSED,
    "requirement": REQUIREMENT,
    "capability": CAPABILITY,
    "conditional": CONDITIONAL,
    "alarm": ALARM,
    "alarm-fill": ALARM_FILL,
    "good": GOOD,
    "used": USED,
    "free": FREE,
}
