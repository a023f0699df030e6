# Epsilon-SVR with the Gaussian kernel: the one to try first.
estimator: SVR
params: {kernel: rbf}
grid: {C: auto, gamma: auto, epsilon: auto}
approximate_above: 100000
