"""Fast, reproducible support vector regression."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from svrlab.api import run
    from svrlab.errors import SvrlabError
    from svrlab.models.approximate import ApproximateSVR
    from svrlab.models.svr import SVR, NuSVR
    from svrlab.prediction.model_file import load_model
    from svrlab.search.grid_search import GridSearchCV

__all__ = ["SVR", "ApproximateSVR", "GridSearchCV", "NuSVR", "SvrlabError", "load_model", "run"]

# Imported on first use, so that `svrlab --help` does not wait for scikit-learn.
_MODULES = {
    "SVR": "svrlab.models.svr",
    "NuSVR": "svrlab.models.svr",
    "ApproximateSVR": "svrlab.models.approximate",
    "GridSearchCV": "svrlab.search.grid_search",
    "SvrlabError": "svrlab.errors",
    "load_model": "svrlab.prediction.model_file",
    "run": "svrlab.api",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'svrlab' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return __all__
