"""The types that a model file may hold, besides those that skops trusts itself.

skops trusts NumPy's and SciPy's arrays and scikit-learn's estimators. Stored files name these
classes by module, so one that is moved or renamed needs a new format version.
"""

_BY_MODULE = {
    "svrlab.models.approximate": ["ApproximateSVR"],
    "svrlab.models.basis": ["PolynomialBasis"],
    "svrlab.models.polynomial": ["PolynomialRegressor"],
    "svrlab.models.preprocessing": ["FeatureEncoder", "TargetScaler"],
    "svrlab.models.svr": ["SVR", "NuSVR"],
    "svrlab.models.table_model": ["TableModel"],
    "sklearn._loss.loss": ["HalfTweedieLoss", "HalfTweedieLossIdentity"],
    "sklearn.ensemble._hist_gradient_boosting.predictor": ["TreePredictor"],
    "sklearn.gaussian_process.kernels": [
        "ConstantKernel",
        "Matern",
        "Product",
        "Sum",
        "WhiteKernel",
    ],
    "sklearn.metrics._dist_metrics": [
        "ChebyshevDistance64",
        "EuclideanDistance64",
        "ManhattanDistance64",
        "MinkowskiDistance64",
    ],
    "sklearn.neighbors._ball_tree": ["BallTree"],
    "sklearn.neighbors._kd_tree": ["KDTree"],
    "sklearn.neural_network._stochastic_optimizers": ["AdamOptimizer", "SGDOptimizer"],
    "sklearn.tree._tree": ["Tree"],
}

TRUSTED_TYPES = frozenset(
    f"{module}.{name}" for module, names in _BY_MODULE.items() for name in names
)
