import numpy as np
import pytest
from sklearn.linear_model import LinearRegression

from svrlab.config.data import DataConfig
from svrlab.data.loading import load_dataset
from svrlab.evaluation.intervals import Calibration
from svrlab.evaluation.ranges import feature_ranges
from svrlab.models.table_model import TableModel
from svrlab.prediction.predictor import Predictor


@pytest.fixture(scope="session")
def fit():
    """A predictor of `price` whose 90% interval is ±90."""

    def fit(frame, regressor=None, **settings):
        dataset = load_dataset(DataConfig(target="price", **settings), frame=frame)
        categorical = tuple(i for i, f in enumerate(dataset.schema.features) if f.levels)
        model = TableModel(LinearRegression() if regressor is None else regressor, categorical)
        return Predictor(
            name="model",
            schema=dataset.schema,
            model=model.fit(dataset.X, dataset.y),
            calibration=Calibration.of_one_width(np.arange(1.0, 100)),
            ranges=feature_ranges(dataset.X),
        )

    return fit


@pytest.fixture
def sales(make_sales):
    return make_sales()


@pytest.fixture
def predictor(fit, sales):
    return fit(sales)
