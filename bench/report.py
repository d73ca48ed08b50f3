"""Putting figures into docs/performance.md, and drawing its chart from that page."""

import math
import re
from collections.abc import Iterable
from html import escape
from pathlib import Path

PAGE = Path(__file__).resolve().parent.parent / "docs/performance.md"
HEAD = "| What | helve | Beside | Figure | At most |\n| --- | --- | --- | --- | --- |"
PEERS = "curl|jq|agent-browser|pyatspi"
# A time beside a peer's, in a row of the page.
ROW = re.compile(rf"^\| (.+?) \| [\d.]+ ms \| ({PEERS}) [\d.]+ ms \| ([\d.]+)x \|", re.MULTILINE)

WIDTH, LABELS, LINE, TOP = 900, 430, 19, 56
TICKS = (0.125, 0.25, 0.5, 1, 2, 4)


def replace(part: str, lines: Iterable[str]) -> None:
    """Rewrites what stands between the page's two marks for `part`."""
    begin, end = f"<!-- {part} -->\n", f"<!-- /{part} -->\n"
    before, rest = PAGE.read_text(encoding="utf-8").split(begin)
    text = "".join(f"{line}\n" for line in lines)
    PAGE.write_text(before + begin + text + end + rest.split(end)[1], encoding="utf-8")


def across(ratio: float) -> float:
    """A ratio's place on a scale on which half and twice are as far from 1."""
    low, high = math.log2(TICKS[0]) - 0.4, math.log2(TICKS[-1]) + 0.4
    share = (min(max(math.log2(max(ratio, 0.001)), low), high) - low) / (high - low)
    return LABELS + 45 + share * (WIDTH - LABELS - 90)


def label(x: float, y: float, anchor: str, text: str) -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(text)}</text>'


def draw() -> None:
    found = ROW.findall(PAGE.read_text(encoding="utf-8"))
    rows = sorted((float(ratio), name.replace("`", ""), peer) for name, peer, ratio in found)
    height = TOP + LINE * len(rows) + 10
    shapes = [f'<rect width="{WIDTH}" height="{height}" fill="#fff"/>']
    shapes.append(label(across(1), 20, "middle", "helve's time over its peer's: left is faster"))
    for tick in TICKS:
        x, color = across(tick), "#444" if tick == 1 else "#e4e4e4"
        shapes.append(f'<path d="M{x:.0f} {TOP - 8}V{height - 8}" stroke="{color}"/>')
        shapes.append(label(x, TOP - 14, "middle", f"{tick:g}x"))
    for place, (ratio, name, peer) in enumerate(rows):
        y, x = TOP + place * LINE, across(ratio)
        color, anchor, gap = ("#2b7bba", "end", -5) if ratio <= 1 else ("#d9822b", "start", 5)
        shapes.append(label(LABELS, y + 11, "end", f"{name} ({peer})"))
        shapes.append(
            f'<path d="M{across(1):.0f} {y}H{x:.0f}v13H{across(1):.0f}z" fill="{color}"/>'
        )
        shapes.append(label(x + gap, y + 11, anchor, f"{ratio:.2f}x"))
    root = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}"'
    root += ' font-family="sans-serif" font-size="12" fill="#222">'
    PAGE.with_suffix(".svg").write_text("\n".join([root, *shapes, "</svg>\n"]), encoding="utf-8")
