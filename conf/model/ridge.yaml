estimator: Ridge
grid: {alpha: auto}
