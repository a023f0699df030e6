# coef0 1 keeps the lower powers; without them an even degree cannot fit a line.
estimator: SVR
params: {kernel: poly, coef0: 1}
grid: {degree: auto, C: auto, gamma: auto, epsilon: auto}
max_rows: 100000
