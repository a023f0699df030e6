# scikit-learn's LinearSVR. Unlike svr_linear, it penalises the intercept too.
estimator: LinearSVR
params: {max_iter: 20000}
grid: {C: auto, epsilon: auto}
max_rows: 100000
