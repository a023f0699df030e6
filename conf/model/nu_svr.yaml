# Finds the tube's width itself: at most a share nu of the rows lies outside it.
estimator: NuSVR
params: {kernel: rbf}
grid: {C: auto, gamma: auto, nu: auto}
max_rows: 100000
