# A straight line that ignores small errors and is not swayed by large ones.
estimator: SVR
params: {kernel: linear}
grid: {C: auto, epsilon: auto}
