"""Latents that are stored as a Gaussian: each channel's mean, and then its log-variance or its deviation.

A draw's variance is that of the means plus the mean of the variances, so its figures need no sampling.
"""

from typing import Literal

import numpy as np

from tensormill.formats.dtypes import Array

Spread = Literal["logvar", "std"]

LOG_VARIANCE_LIMITS = (-30.0, 20.0)
"""Where `sample_latent` clamps, as Stable Diffusion's autoencoder does."""


def variances(log_variances: Array) -> Array:
    """In float64. A value that is not finite gives NaN, and so is left out as it is from the other figures."""
    wide = np.asarray(log_variances, np.float64)
    return np.where(np.isfinite(wide), np.exp(wide.clip(*LOG_VARIANCE_LIMITS)), np.nan)
