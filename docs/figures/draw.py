"""Draws pipeline.svg and race.svg from the tables of the manual. Run it after changing one of those tables."""

import itertools
from pathlib import Path
from xml.etree import ElementTree

FIGURES = Path(__file__).parent
WIDTH = 760
INK = "#24292f"
SIDES = {"tessir": "#0969da", "ONNX Runtime": "#6e7781", "PyTorch": "#afb8c1", "IREE": "#d0d7de"}
LEVELS = ["#ddf4ff", "#dafbe1", "#fff8c5", "#ffebe9"]

Row = dict[str, str]


class Picture:
    """An SVG on a white ground, so that it reads the same on a dark page."""

    def __init__(self, height: int) -> None:
        attributes = {"viewBox": f"0 0 {WIDTH} {height}", "font-family": "sans-serif", "font-size": "13"}
        self.root = ElementTree.Element("svg", attributes, xmlns="http://www.w3.org/2000/svg")
        self.box(0, 0, WIDTH, height, "white")

    def box(self, x: float, y: float, width: float, height: float, fill: str) -> None:
        place = {"x": x, "y": y, "width": width, "height": height}
        ElementTree.SubElement(self.root, "rect", {name: f"{it:.0f}" for name, it in place.items()}, fill=fill, rx="2")

    def text(self, x: float, y: float, words: str, anchor: str = "start") -> None:
        attributes = {"x": f"{x:.0f}", "y": f"{y:.0f}", "text-anchor": anchor, "fill": INK}
        ElementTree.SubElement(self.root, "text", attributes).text = words

    def save(self, name: str) -> None:
        ElementTree.indent(self.root)
        (FIGURES / name).write_text(ElementTree.tostring(self.root, encoding="unicode") + "\n", encoding="utf-8")


def first_table(page: str, heading: str) -> list[Row]:
    """The rows of the first table after a heading."""
    lines = (FIGURES.parent / page).read_text(encoding="utf-8").splitlines()
    after = itertools.dropwhile(lambda line: not line.startswith("|"), lines[lines.index(heading) :])
    table = itertools.takewhile(lambda line: line.startswith("|"), after)
    names, _, *rows = ([cell.strip(" *") for cell in line.split("|")[1:-1]] for line in table)
    return [dict(zip(names, row, strict=True)) for row in rows]


def draw_pipeline() -> None:
    """A band for each level of the IR, with the stages that work on it."""
    stages = first_table("pipeline.md", "## Stages")
    levels = [(level, list(rows)) for level, rows in itertools.groupby(stages, key=lambda row: row["on"])]
    picture = Picture(64 * len(levels))
    for number, (level, rows) in enumerate(levels):
        top = 64 * number + 6
        picture.box(6, top, WIDTH - 12, 52, LEVELS[number % len(LEVELS)])
        picture.text(16, top + 31, level)
        for position, row in enumerate(rows):
            left = 110 + 160 * position
            picture.box(left, top + 10, 136, 32, "white")
            picture.text(left + 68, top + 31, row["stage"], "middle")
            picture.text(left + 148, top + 31, "→" if row is not stages[-1] else "", "middle")
    picture.save("pipeline.svg")


def draw_race() -> None:
    """For each model on one thread, the speed of each side over that of the fastest peer."""
    rows = [row for row in first_table("performance.md", "## Pretrained models") if row["threads"] == "1"]
    picture = Picture(72 * len(rows) + 40)
    for position, (side, colour) in enumerate(SIDES.items()):
        picture.box(130 + 120 * position, 10, 12, 12, colour)
        picture.text(148 + 120 * position, 21, side)
    picture.text(WIDTH - 10, 21, "longer is faster", "end")
    for number, row in enumerate(rows):
        top = 72 * number + 38
        times = {side: float(row[side]) for side in SIDES if row[side] != "fails"}
        fastest_peer = min(time for side, time in times.items() if side != "tessir")
        picture.text(120, top + 33, row["model"], "end")
        for position, (side, time) in enumerate(times.items()):
            length = 240 * fastest_peer / time
            picture.box(130, top + 15 * position, length, 13, SIDES[side])
            picture.text(136 + length, top + 15 * position + 11, f"{time:g} ms")
    picture.save("race.svg")


if __name__ == "__main__":
    draw_pipeline()
    draw_race()
