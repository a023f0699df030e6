# What `dvc repro` runs. Each name is a file in conf/experiment/.
experiments:
  - salaries
  - houses
  - tips
  - boston
  - sine
  - concrete
  - robustness

# For every experiment that has no seed of its own: dvc exp run -S seed=3
seed: 0

# For every experiment, as typed after `svrlab run`: dvc exp run -S 'overrides=["validation.folds=3"]'
overrides: []
