"""The fitted curve of a table that has a single numeric feature."""

import numpy as np
import pandas as pd

from svrlab.data.dataset import Dataset
from svrlab.evaluation.assessment import Assessment
from svrlab.evaluation.probes import ProbePoints
from svrlab.models.tube import tube_bounds
from svrlab.training.fitting import Fit


def only_feature(dataset: Dataset) -> str | None:
    """The feature's name, if there is just one and it is a number."""
    first, *others = dataset.schema.features
    return first.name if not others and first.levels is None else None


def curve(fit: Fit, assessment: Assessment, dataset: Dataset, probes: ProbePoints) -> pd.DataFrame:
    """As in `Results.curves`."""
    known = dataset.X[fit.split.train, 0]
    low, high = np.nanmin(known), np.nanmax(known)
    shown = np.concatenate([dataset.X[:, 0], probes.X[:, 0]])
    margin = 0.1 * (high - low)
    wide = np.linspace(np.nanmin(shown) - margin, np.nanmax(shown) + margin, 100)
    x = np.concatenate([wide[wide < low], np.linspace(low, high, 300), wide[wide > high]])

    scaled = fit.model.predict_scaled(x[:, None])
    predicted = fit.model.target_.inverse_transform(scaled)
    frame = pd.DataFrame({"x": x, "prediction": predicted, "in_range": (low <= x) & (x <= high)})
    if intervals := assessment.summary.intervals:
        frame["lower"], frame["upper"] = assessment.calibration.bounds(predicted, intervals.level)
    if assessment.epsilon is not None:
        frame["tube_lower"], frame["tube_upper"] = tube_bounds(
            fit.model, assessment.epsilon, scaled
        )
    return frame
