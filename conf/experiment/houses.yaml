# @package _global_
defaults:
  - override /data: houses

description: >-
  Ten houses and a tube of ±3, small enough to check by hand. The line is 10 + 3 × size, and the
  tutorial's row table shows each residual, slack and support vector.
probes: [0, 1]

variants:
  tutorial:
    description: A linear kernel, with nothing scaled.
    estimator: SVR
    params: {kernel: linear, C: 10, epsilon: 3}
    preprocess: {feature_scaling: none, scale_target: false}
    validation: {scheme: in_sample, seed: 0}

expect:
  source: A public tutorial's worked example
  solver: libsvm
  values:
    # b = 10 and w = 3; a loss of 1 + 2 over ten houses; residuals of 25 in all.
    tutorial: {at 0: "10", at 1: "13", n_support: "5", n_outside: "2", loss: "0.3", train.mae: "2.5"}
