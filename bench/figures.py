"""One line of the table: clpipe's figure, what it is compared with, and the target."""

from dataclasses import dataclass
from typing import Literal

MEBIBYTE = 2**20
LAYOUT = "{:<16} {:<54} {:>10} {:>10}  {:<16} {:>14} {:>14}  {}"
HEADING = LAYOUT.format("row", "work", "clpipe", "peer", "peer is", "ratio", "target", "").rstrip()


@dataclass(frozen=True)
class Figure:
    work: str
    ours: float
    theirs: float
    peer: str
    # "times" is ours / theirs and "more" is ours - theirs, which the target bounds from above; "faster" is
    # theirs / ours, which it bounds from below.
    relation: Literal["times", "faster", "more"] = "times"
    target: float | None = None
    unit: Literal["seconds", "bytes"] = "seconds"

    @property
    def ratio(self) -> float | None:
        """None where noise has made a difference of two times negative."""
        if self.relation == "more":
            return self.ours - self.theirs
        if min(self.ours, self.theirs) <= 0:
            return None
        return self.theirs / self.ours if self.relation == "faster" else self.ours / self.theirs

    @property
    def met(self) -> bool | None:
        if self.target is None or self.ratio is None:
            return None
        return self.ratio >= self.target if self.relation == "faster" else self.ratio <= self.target

    def amount_text(self, amount: float) -> str:
        if self.unit == "bytes":
            return f"{amount / MEBIBYTE:.1f} MiB"
        scale, unit = (1e6, "µs") if abs(amount) < 1e-3 else (1e3, "ms") if abs(amount) < 1 else (1, "s")
        return f"{amount * scale:.4g} {unit}"

    def ratio_text(self, ratio: float | None) -> str:
        if ratio is None:
            return "-"
        if self.relation == "more":
            return f"{self.amount_text(ratio)} more"
        return f"{ratio:.4g}x" + (" faster" if self.relation == "faster" else "")

    def line(self, row: str) -> str:
        amounts = map(self.amount_text, (self.ours, self.theirs))
        ratios = map(self.ratio_text, (self.ratio, self.target))
        verdict = {True: "met", False: "MISSED", None: ""}[self.met]
        return LAYOUT.format(row, self.work, *amounts, self.peer, *ratios, verdict).rstrip()
