# @package _global_
defaults:
  - override /data: tips

description: >-
  A restaurant bill from its tip and its party. The tutorial scales nothing, and its grid's winner
  is a corner.

variants:
  tutorial default:
    description: scikit-learn's default SVR, with nothing scaled.
    estimator: SVR
    preprocess: &raw {feature_scaling: none, scale_target: false, drop_first: true}
    validation: &tutorial
      test_size: 0.25
      seed: 10
      shuffle: false
      keep_copies_together: false
      metric: r2
      pooled: false
  tutorial grid:
    description: The tutorial's grid, on unshuffled folds.
    estimator: SVR
    grid:
      C: [0.1, 1, 10, 100, 1000]
      gamma: [1, 0.1, 0.01, 0.001, 0.0001]
    preprocess: *raw
    validation: *tutorial
  tutorial ols:
    description: Least squares on the tutorial's split.
    estimator: PolynomialRegressor
    params: {degree: 1}
    preprocess: *raw
    validation: *tutorial

expect:
  source: A public tutorial on the tips table
  solver: libsvm
  values:
    tutorial default: {test.r2: "0.462", test.mae: "4.117", n_support: "180"}
    tutorial grid: {params.C: "1000", params.gamma: "0.0001", test.r2: "0.508", test.mae: "3.868"}
