estimator: ElasticNet
params: {max_iter: 20000, precompute: true}
grid: {alpha: auto, l1_ratio: auto}
