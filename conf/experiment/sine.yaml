# @package _global_
defaults:
  - override /data: sine

description: >-
  A noisy sine. In nu-SVR, at most a share nu of the rows lies outside the tube, and at least that
  share are support vectors.
models: [svr_rbf, nu_svr, polynomial, ols, mean]
probes: [5, 12]

variants:
  tutorial:
    description: The tutorial's setting, with x standardised and y raw.
    estimator: SVR
    params: {C: 10, gamma: 0.5, epsilon: 0.1}
    preprocess: &raw_target {scale_target: false}
    validation: &in_sample {scheme: in_sample, seed: 0}

studies:
  nu-SVR:
    estimator: NuSVR
    params: {C: 10, gamma: 0.5, nu: 0.5}
    vary:
      nu: [0.1, 0.3, 0.7, 0.9]
    preprocess: *raw_target
    validation: *in_sample

expect:
  source: A public tutorial's code, which prints no output; recomputed with scikit-learn 1.9.1
  solver: libsvm
  values:
    tutorial: {train.r2: "0.974", n_support: "68"}
