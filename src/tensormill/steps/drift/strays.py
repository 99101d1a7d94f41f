"""Values that the baseline has next to none of. A distance sees them late or never, however ruinous they are."""

import math
from typing import Literal, NamedTuple

from tensormill.distributions.distribution import Distribution

Kind = Literal["non-finite", "far", "beyond"]

_FAR = 10
"""How far outside the baseline's q01 to q99 a far value lies, in widths of that range. It is about 50 deviations."""
_RARE_SHARE = 1 / 20
"""Of the maximum distance: the share of all values that may be far, or not finite."""
_GROWTH = 3
"""A share that the baseline has too, such as that of a gripper's seldom used position, may grow by this factor."""


class Strays(NamedTuple):
    kind: Kind
    share: float
    baseline_share: float

    def are_too_many(self, max_distance: float, sizes: list[float], risk: float) -> bool:
        """Whether the share is over what is allowed, by more than chance explains with a risk so small.

        `sizes` are the numbers of independent values, now and in the baseline.
        """
        rows, baseline_rows = sizes
        allowed = max_distance if self.kind == "beyond" else max_distance * _RARE_SHARE
        growth = _GROWTH if self.kind == "far" else 1
        if not self.share > allowed + growth * self.baseline_share:
            return False
        # The next value may lie beyond any sample's two extremes.
        before = (self.baseline_share * baseline_rows + 2) / (baseline_rows + 2)
        pooled = (self.share * rows + before * baseline_rows) / (rows + baseline_rows)
        evidence = rows * _divergence(self.share, pooled) + baseline_rows * _divergence(before, pooled)
        return self.share > before and evidence > -math.log(risk)

    def __str__(self) -> str:
        what = {
            "non-finite": "are NaN or Inf",
            "far": f"lie over {_FAR} widths of the baseline's q01 to q99 outside that range",
            "beyond": "lie beyond the baseline's extremes",
        }[self.kind]
        return f"{self.share:.1%} of its values {what}, against {self.baseline_share:.1%} in the baseline"


def shares(now: Distribution, before: Distribution, q01: float, q99: float) -> list[float]:
    """Those of the far values now and in the baseline, and that of the values beyond the baseline's extremes."""
    margin = _FAR * q99 - _FAR * q01
    low, high = q01 - margin, q99 + margin
    at_most = Distribution(before.high, before.low).share_outside(low, high)
    return [now.share_outside(low, high), at_most, now.share_outside(before.low.values[0], before.high.values[-1])]


def _divergence(share: float, expected: float) -> float:
    """Kullback and Leibler's, of two coins. Times the number of throws, it bounds the log of the chance."""
    sides = ((share, expected), (1 - share, 1 - expected))
    return sum(seen * math.log(seen / wanted) for seen, wanted in sides if seen > 0 and wanted > 0)
