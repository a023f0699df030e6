estimator: PolynomialRegressor
params: {degree: 1, alpha: 0, drop_first: true}
