"""One adapter for each tool. Each is imported only in its own process."""

from typing import Any

from sklearn import model_selection, svm
from sklearn.linear_model import Ridge
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

CACHE_MB = 2000


class Svrlab:
    name = "svrlab"
    polynomial_keys = ("degree", "alpha")

    def regressor(self, kind: str, in_search: bool = False, **params: Any) -> Any:
        import svrlab

        return getattr(svrlab, kind)(**{"cache_size": CACHE_MB, **params})

    def polynomial(self) -> Any:
        from svrlab.models.polynomial import PolynomialRegressor

        return PolynomialRegressor()

    def search(self, *args: Any, **options: Any) -> Any:
        from svrlab import GridSearchCV

        return GridSearchCV(*args, **options)


class ScikitLearn:
    name = "scikit-learn"
    polynomial_keys = ("terms__degree", "ridge__alpha")

    def regressor(self, kind: str, in_search: bool = False, **params: Any) -> Any:
        return getattr(svm, kind)(**{"cache_size": CACHE_MB, **params})

    def polynomial(self) -> Any:
        terms = PolynomialFeatures(include_bias=False)
        return Pipeline([("terms", terms), ("scale", StandardScaler()), ("ridge", Ridge())])

    def search(self, *args: Any, **options: Any) -> Any:
        return model_selection.GridSearchCV(*args, **options)


class Intelex(ScikitLearn):
    name = "intelex"

    def regressor(self, kind: str, in_search: bool = False, **params: Any) -> Any:
        from sklearnex import svm as intelex_svm

        # In a search, a process per core with two threads each did as well as or better than
        # processes alone or threads alone, on two cores and tables of 500 to 4,000 rows.
        threads = 2 if in_search else -1
        return getattr(intelex_svm, kind)(**{"cache_size": CACHE_MB, "n_jobs": threads, **params})


Tool = Svrlab | ScikitLearn
OURS, LIBSVM, INTELEX = Svrlab(), ScikitLearn(), Intelex()
