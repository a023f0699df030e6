# @package _global_
defaults:
  - override /data: sine

description: >-
  A noisy sine with a growing share of outliers. SVR's and Huber's losses grow in a straight line,
  so an outlier pulls on them no harder than any other miss; squared loss lets it take over.
  The verdict is for the clean rows, and the robustness figure for the spoilt ones.
models: [svr_rbf, huber, kernel_ridge, polynomial]
model:
  # Huber regression is linear, so it needs powers of x to follow a curve.
  huber:
    params: {basis_degree: 9}
# Outliers would dominate RMSE, and so the choice of every model's parameters.
validation:
  metric: mae
robustness:
  outlier_shares: [0, 0.05, 0.1, 0.2, 0.3]
  draws: 3
