# The baseline that every other model has to beat.
estimator: DummyRegressor
