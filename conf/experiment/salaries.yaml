# @package _global_
defaults:
  - override /data: salaries

description: >-
  Is a claimed salary of 160,000 at level 6.5 believable? The tutorial scores its settings on the
  ten rows that they were fitted to; the comparison here leaves each row out in turn.
probes: [6.5, 12]

studies:
  rbf:
    estimator: SVR
    params: {C: 1, epsilon: 0.1, gamma: 1}
    vary:
      C: [10, 100]
      gamma: [0.1, 10]
      epsilon: [0.01, 0.5, 1]
    extra:
      C=10 epsilon=0.01: {C: 10, epsilon: 0.01}
    validation: &in_sample {scheme: in_sample, seed: 0}

variants:
  raw target:
    description: The default SVR with the salaries left unscaled, broken on purpose.
    estimator: SVR
    preprocess: {scale_target: false}
    validation: *in_sample
  degree 4:
    description: The tutorial's polynomial.
    estimator: PolynomialRegressor
    params: {degree: 4}
    validation: *in_sample

expect:
  source: Public tutorials on the position-and-salary table
  solver: libsvm
  values:
    rbf base: {train.r2: "0.7516", at 6.5: "170,370", at 12: "461,423", n_support: "5", half_width: "28,401"}
    rbf C=10: {train.r2: "0.9886", at 6.5: "163,534", at 12: "1,174,312", n_support: "6"}
    rbf C=100: {train.r2: "0.9928", at 6.5: "193,873", n_support: "5"}
    rbf gamma=0.1: {train.r2: "0.4641", at 6.5: "204,151", n_support: "5"}
    rbf gamma=10: {train.r2: "0.7474", at 6.5: "199,019", n_support: "8"}
    rbf epsilon=0.01: {train.r2: "0.7565", at 6.5: "166,614", n_support: "8", half_width: "2,840"}
    rbf epsilon=0.5: {train.r2: "0.6137", at 6.5: "304,589", n_support: "5", half_width: "142,006"}
    rbf epsilon=1: {train.r2: "0.0912", at 6.5: "448,916", n_support: "4", half_width: "284,011"}
    rbf C=10 epsilon=0.01: {train.r2: "0.9904", at 6.5: "174,144", n_support: "9"}
    raw target: {train.r2: "-0.177", at 6.5: "130,002"}
    degree 4: {train.r2: "0.997", at 6.5: "158,862", at 12: "3,035,985", n_terms: "5"}
