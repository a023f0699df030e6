estimator: PolynomialRegressor
params: {drop_first: true}
grid: {degree: auto, alpha: auto}
