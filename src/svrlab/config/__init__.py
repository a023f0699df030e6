"""The validated, typed configuration. Only `compose` sees Hydra or OmegaConf."""
