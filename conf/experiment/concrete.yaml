# @package _global_
defaults:
  - override /data: concrete

description: The strength of concrete from its mix and age, a curved problem in eight features.
models: [svr_rbf, svr_linear, svr_poly, nu_svr, polynomial, ols, mean]
