import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.metrics.pairwise import pairwise_kernels

from svrlab.solver.kernel_loops import POLYNOMIAL, RBF, SIGMOID
from svrlab.solver.kernels import DenseKernel, KernelFormula
from svrlab.solver.low_rank import LinearKernel
from svrlab.solver.other_kernels import SparseKernel, StoredKernel
from svrlab.solver.resources import Resources

NAMES = {RBF: "rbf", POLYNOMIAL: "poly", SIGMOID: "sigmoid"}
ROOMY = Resources(2**26)


def forms(formula, X, K):
    points = sparse.csr_array(X)
    return [
        DenseKernel(formula, X, X, ROOMY),
        SparseKernel(formula, points, points, ROOMY),
        StoredKernel(K, ROOMY),
    ]


@settings(max_examples=60)
@given(st.sampled_from(list(NAMES)), st.integers(1, 70), st.integers(1, 20), st.integers(1, 5))
def test_every_form_gives_scikit_learns_products_and_blocks(kind, size, features, degree):
    rng = np.random.default_rng(size)
    X, formula = rng.normal(size=(size, features)), KernelFormula(kind, 1 / features, 0.5, degree)
    K = pairwise_kernels(X, metric=NAMES[kind], filter_params=True, coef0=0.5, degree=degree)
    rows = rng.permutation(size)[: 1 + size // 2]
    weights, unit = rng.normal(size=(3, len(rows))), abs(K).max()
    for kernel in forms(formula, X, K):
        np.testing.assert_allclose(
            kernel.multiply(rows, weights), weights @ K[rows], atol=1e-12 * unit
        )
        for dtype, error in ((np.float32, 1e-5), (np.float64, 1e-13)):
            block = kernel.block(rows, dtype)[:, : len(rows)]
            np.testing.assert_allclose(block, K[np.ix_(rows, rows)], rtol=0, atol=error * unit)


def test_the_exponential_is_exact_to_rounding():
    points = np.linspace(0, 8, 5001)[:, None]
    values = DenseKernel(KernelFormula(RBF, 1.0), points[:1], points, ROOMY).whole()[0]
    assert values[0] == 1
    assert abs(values - np.exp(-(points[:, 0] ** 2))).max() < 5e-16


@pytest.mark.parametrize("size", [1, 5, 16, 17, 50, 600])
def test_factorise_solves_the_shifted_block(size):
    rng = np.random.default_rng(0)
    X, rows = rng.normal(size=(700, 8)), rng.permutation(700)[:size]
    ridge, right = rng.uniform(0.01, 1, size), rng.normal(size=(2, size))
    K = X @ X.T
    for kernel in (*forms(KernelFormula(POLYNOMIAL, 1.0), X, K), LinearKernel(X, ROOMY)):
        solution = kernel.factorise(rows, ridge)(right)
        np.testing.assert_allclose(
            solution @ (K[np.ix_(rows, rows)] + np.diag(ridge)), right, atol=1e-9
        )


def test_factorise_refuses_an_indefinite_block():
    with pytest.raises(np.linalg.LinAlgError):
        StoredKernel(np.array([[1.0, 2], [2, 1]]), ROOMY).factorise(np.arange(2), np.zeros(2))


@pytest.mark.parametrize("form", [DenseKernel, SparseKernel])
@pytest.mark.parametrize("features", [4, 20])
def test_a_cache_of_any_size_gives_the_same_bits(form, features):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(900, features))
    points = sparse.csr_array(X) if form is SparseKernel else X
    K = pairwise_kernels(X, metric="rbf", gamma=0.1)
    limits = (Resources(0), Resources(2**21, threads=2), ROOMY)
    kernels = [form(KernelFormula(RBF, 0.1), points, points, resources) for resources in limits]
    for _ in range(12):
        rows = rng.permutation(500)[: rng.integers(90, 400)]
        weights = rng.normal(size=len(rows))
        first, *others = (kernel.multiply_again(rows, weights) for kernel in kernels)
        np.testing.assert_allclose(first, weights @ K[rows], atol=1e-11)
        np.testing.assert_array_equal(others, [first, first])
