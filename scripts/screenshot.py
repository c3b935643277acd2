#!/usr/bin/env python3
"""Take the README's picture from the real console, running the demo in tmux.

Needs tmux, Pillow and DejaVu Sans Mono:

    scripts/screenshot.py target/debug/secondkey docs/console.png
"""

from __future__ import annotations

import argparse
import re
import subprocess
import tempfile
import time
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from PIL import Image, ImageColor, ImageDraw, ImageFont

COLUMNS, ROWS = 120, 32
FONT_SIZE, CELL_WIDTH, CELL_HEIGHT, MARGIN = 25, 15, 29, 24
FOREGROUND, BACKGROUND = "#dde1e8", "#16181d"
PALETTE = [
    "#16181d",
    "#f2727f",
    "#8fcf82",
    "#ebc06d",
    "#6cb0f5",
    "#cf8fea",
    "#62c8d3",
    "#dde1e8",
]
STYLE_CODE = re.compile(r"\x1b\[([0-9;]*)m")


@dataclass(frozen=True)
class Style:
    foreground: str = FOREGROUND
    background: str = BACKGROUND
    bold: bool = False
    dim: bool = False
    reverse: bool = False

    def after(self, parameters: str) -> Style:
        """Apply one SGR sequence."""
        style = self
        codes = (int(code or 0) for code in parameters.split(";"))
        for code in codes:
            if code == 0:
                style = Style()
            elif code in (1, 2, 7):
                style = replace(
                    style,
                    bold=style.bold or code == 1,
                    dim=style.dim or code == 2,
                    reverse=style.reverse or code == 7,
                )
            elif 30 <= code <= 39:
                style = replace(style, foreground=colour(code - 30, codes) or FOREGROUND)
            elif 40 <= code <= 49:
                style = replace(style, background=colour(code - 40, codes) or BACKGROUND)
        return style

    def colours(self) -> tuple[str, str]:
        ink, paper = self.foreground, self.background
        if self.dim:
            pairs = zip(ImageColor.getrgb(ink), ImageColor.getrgb(paper), strict=True)
            ink = "#" + "".join(f"{(3 * a + 2 * b) // 5:02x}" for a, b in pairs)
        return (paper, ink) if self.reverse else (ink, paper)


def colour(number: int, codes: Iterator[int]) -> str | None:
    """One of eight colours; 8 takes an index or an RGB triple from `codes`, and 9 is the default."""
    if number != 8:
        return PALETTE[number] if number < 8 else None
    if next(codes) == 5:
        return PALETTE[next(codes) % 8]
    return f"#{next(codes):02x}{next(codes):02x}{next(codes):02x}"


def cells(screen: str) -> Iterator[tuple[int, int, str, Style]]:
    """Each character of a captured screen, with its position in pixels."""
    style = Style()
    for row, line in enumerate(screen.splitlines()):
        column = 0
        for n, piece in enumerate(STYLE_CODE.split(line)):
            if n % 2:
                style = style.after(piece)
                continue
            for character in piece:
                yield (
                    MARGIN + column * CELL_WIDTH,
                    MARGIN + row * CELL_HEIGHT,
                    character,
                    style,
                )
                column += 2 if unicodedata.east_asian_width(character) in "WF" else 1


def render(screen: str) -> Image.Image:
    drawn = list(cells(screen))
    size = (
        max(x for x, *_ in drawn) + CELL_WIDTH + MARGIN,
        drawn[-1][1] + CELL_HEIGHT + MARGIN,
    )
    image = Image.new("RGB", size, drawn[0][3].background)
    draw = ImageDraw.Draw(image)
    fonts = [ImageFont.truetype(f"DejaVuSansMono{weight}.ttf", FONT_SIZE) for weight in ("", "-Bold")]
    for x, y, _, style in drawn:
        draw.rectangle((x, y, x + CELL_WIDTH - 1, y + CELL_HEIGHT - 1), style.colours()[1])
    for x, y, character, style in drawn:
        draw.text((x, y), character, style.colours()[0], fonts[style.bold])
    return image.quantize(128, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE)


def capture(binary: Path) -> str:
    """The demo's screen once its queue has filled, with the payment to an untrusted account selected."""
    with tempfile.TemporaryDirectory() as folder:

        def tmux(*arguments: str) -> str:
            command = [
                "tmux",
                "-u",
                "-f",
                "/dev/null",
                "-S",
                f"{folder}/tmux",
                *arguments,
            ]
            return subprocess.run(command, check=True, capture_output=True, encoding="utf-8").stdout

        demo = [
            "env",
            "LC_ALL=C.UTF-8",
            "DBUS_SESSION_BUS_ADDRESS=disabled:",
            str(binary.resolve()),
            "demo",
        ]
        tmux(
            "new-session",
            "-d",
            "-x",
            str(COLUMNS),
            "-y",
            str(ROWS),
            *demo,
            "--theme",
            "default",
        )
        try:
            for _ in range(120):
                time.sleep(0.5)
                text = tmux("capture-pane", "-p")
                if "!! UNTRUSTED" not in text:
                    tmux("send-keys", "j")
                elif re.search(r"Queue \([3-9]\)", text):
                    return tmux("capture-pane", "-p", "-e", "-N")
            raise SystemExit("the demo never showed an untrusted value with three calls waiting")
        finally:
            tmux("send-keys", "q")


def without_operator(screen: str) -> str:
    """Blank the login name of whoever takes the picture, which stands before the state of the link."""
    name = r"(?<= )[\w.-]+(?= +(?:\x1b\[[0-9;]*m)*● live)"
    return re.sub(name, lambda found: " " * len(found[0]), screen, count=1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=Path, help="the secondkey program")
    parser.add_argument("picture", type=Path, help="the PNG file to write")
    arguments = parser.parse_args()
    render(without_operator(capture(arguments.binary))).save(arguments.picture, optimize=True)


if __name__ == "__main__":
    main()
