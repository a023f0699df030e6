# The root of every run's configuration. docs/configuration.md lists each key and its default.
# Every file in model/ is available as `model.<name>`; `models` says which of them are compared.
defaults:
  - data: null
  - validation: null
  - _self_
  - experiment: null
