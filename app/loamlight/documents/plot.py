"""Just enough geometry to draw a plot as SVG; templates/plot.svg holds the markup."""

from dataclasses import dataclass, field
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from loamlight.arrays import Floats

Shape = Literal["dots", "line", "second-line", "guide", "band"]

LEFT, TOP, RIGHT, BOTTOM = 64, 10, 14, 42  # margins, in pixels
MOST_TICKS = 7


def round_step(least: float) -> float:
    """The next number up that is 1, 2 or 5 times a power of ten."""
    return float(next(step for step in np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(least)) if step >= least))


@dataclass(frozen=True)
class Axis:
    title: str
    low: float
    high: float
    descending: bool = False

    @classmethod
    def around(cls, title: str, values: ArrayLike, margin: float = 0.05) -> Self:
        low, high = float(np.min(values)), float(np.max(values))
        room = margin * (high - low) or abs(high) / 10 or 1
        return cls(title, low - room, high + room)

    def ticks(self) -> list[float]:
        step = round_step((self.high - self.low) / MOST_TICKS)
        return [float(step * count) for count in range(int(np.ceil(self.low / step)), int(self.high // step) + 1)]

    def share(self, values: ArrayLike) -> Floats:
        share = np.asarray(np.subtract(values, self.low) / (self.high - self.low), float)
        return 1 - share if self.descending else share


@dataclass
class Plot:
    title: str
    caption: str
    x: Axis
    y: Axis
    width: int = 700
    height: int = 200
    marks: list[tuple[Shape, str]] = field(default_factory=list)  # each with its SVG path

    left, top = LEFT, TOP

    @property
    def right(self) -> int:
        return self.width - RIGHT

    @property
    def bottom(self) -> int:
        return self.height - BOTTOM

    def across(self, values: ArrayLike) -> Floats:
        return np.round(self.left + self.x.share(values) * (self.right - self.left), 1)

    def down(self, values: ArrayLike) -> Floats:
        return np.round(self.bottom - self.y.share(values) * (self.bottom - self.top), 1)

    def draw(self, shape: Shape, xs: ArrayLike, ys: ArrayLike) -> None:
        points = [f"{x:g} {y:g}" for x, y in zip(self.across(xs), self.down(ys), strict=True)]
        # A stroke of no length shows only its round cap, which makes the smallest markup for a dot.
        path = "".join(f"M{point}h0" for point in points) if shape == "dots" else "M" + "L".join(points)
        self.marks.append((shape, path))
