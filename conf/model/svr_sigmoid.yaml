# This kernel is indefinite: a fit meets the optimality conditions but need not be the optimum.
estimator: SVR
params: {kernel: sigmoid}
grid: {C: auto, gamma: auto, epsilon: auto}
max_rows: 100000
