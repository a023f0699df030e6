estimator: Lasso
params: {max_iter: 20000, precompute: true}
grid: {alpha: auto}
