# Squared loss for small errors, absolute loss beyond epsilon times their scale.
estimator: HuberRegressor
params: {max_iter: 1000, drop_first: true}
grid: {alpha: auto, epsilon: auto}
