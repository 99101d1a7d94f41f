"""The options of `tensormill drift`."""

from typing import Annotated

from pydantic import Field

from tensormill.distributions.bands import BAND_SIZE, BandSize
from tensormill.engine.settings import Flag, NoReport, Settings, Uri

MAX_DISTANCE = 0.2
MaxDistance = Annotated[
    float,
    Field(ge=0, lt=1, description="The Kolmogorov-Smirnov distance that a dimension may have, from 0 to below 1."),
]


class DriftSettings(Settings):
    input: Annotated[Uri, Flag(metavar="STATS")] = Field(
        description="The statistics to check: an output folder of `stats` or `merge`, or its stats.json."
    )
    baseline: Annotated[Uri, Flag(metavar="STATS")] = Field(description="The statistics to compare them with.")
    max_distance: MaxDistance = MAX_DISTANCE
    unit_size: BandSize = BAND_SIZE
    no_report: NoReport = False
