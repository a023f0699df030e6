# SVR's kernel with squared loss. Its time grows with the cube of the rows.
estimator: KernelRidge
params: {kernel: rbf}
grid: {alpha: auto, gamma: auto}
max_rows: 5000
