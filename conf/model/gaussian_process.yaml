# A Matern kernel of smoothness nu; its length scale and noise are fitted by likelihood.
estimator: GaussianProcessRegressor
grid: {nu: auto}
max_rows: 2000
