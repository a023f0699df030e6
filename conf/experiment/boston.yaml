# @package _global_
defaults:
  - override /data: boston

description: >-
  House values from rooms alone, where an error within 5,000 dollars is fine. The tutorial chooses C
  on its test rows, which flatters the score.
data:
  tolerance: 5

variants:
  tutorial ols:
    description: Least squares on the tutorial's split.
    estimator: PolynomialRegressor
    params: {degree: 1}
    validation: &split {test_size: 0.2, seed: 12, keep_copies_together: false}
  tutorial C=1:
    description: LinearSVR before tuning.
    estimator: LinearSVR
    params: {C: 1, tol: 1.0e-9, max_iter: 1000000}
    preprocess: &raw {feature_scaling: none, scale_target: false}
    validation: *split
  tutorial chosen C:
    description: The first C that puts the most test rows within the tolerance.
    estimator: LinearSVR
    # At a looser tol the choice depends on the solver's seed.
    params: {tol: 1.0e-9, max_iter: 1000000}
    grid:
      C: {linspace: [0.01, 10, 50]}
    preprocess: *raw
    validation: {<<: *split, scheme: test_rows, metric: within_tolerance}
  tutorial C=0.01:
    description: The start of the tutorial's grid.
    estimator: LinearSVR
    params: {C: 0.01, tol: 1.0e-9, max_iter: 1000000}
    preprocess: *raw
    validation: *split

expect:
  source: Tom Sharp, "An Introduction to Support Vector Regression (SVR)" (2020)
  values:
    # 71 and 70 of the 102 test rows.
    tutorial chosen C: {params.C: "6.13", test.within_tolerance: "0.696", test.mae: "4.48"}
    tutorial C=0.01: {test.mae: "5.78"}
    tutorial ols: {test.within_tolerance: "0.686", test.mae: "4.41"}
