import _thread
import threading

import numpy as np
import pytest

from svrlab.solver import newton, working_set
from svrlab.solver.kernel_loops import RBF
from svrlab.solver.kernels import DenseKernel, KernelFormula
from svrlab.solver.low_rank import LinearKernel
from svrlab.solver.path import check, solve_path
from svrlab.solver.problem import Iterate, epsilon_problem, nu_problem
from svrlab.solver.resources import Resources

ROOMY = Resources(2**26)
rng = np.random.default_rng(0)
X = rng.normal(size=(1100, 4))
y = np.sin(2 * X[:, 0]) + X[:, 1] + 0.2 * rng.normal(size=1100)
ones = np.ones(1100)


def rbf(form=DenseKernel, gamma=0.25):
    return form(KernelFormula(RBF, gamma), X, X, ROOMY)


@pytest.mark.parametrize("make", [epsilon_problem, nu_problem])
def test_a_warm_refit_takes_no_steps(make):
    first, again = solve_path(rbf(), [make(y, ones, 10.0, 0.2)] * 2, tol=1e-3)
    assert first.steps > 0
    assert (again.steps, again.converged) == (0, True)


@pytest.mark.parametrize(
    ("x", "converged"),
    [([1, 0, -1], True), ([0.5, 0, -0.5], False), ([1, 0, -0.9], False), ([2, 0, -2], False)],
    ids=["optimal", "not optimal", "off the equality", "out of bounds"],
)
def test_the_check_accepts_only_the_optimum(x, converged):
    problem = epsilon_problem(np.array([5.0, 0, -5]), np.ones(3), C=1.0, epsilon=0.1)
    x = np.array([x], float)
    tol = 1e-3 if abs(x.sum()) == 0 else 1e3  # so that only the equality can fail
    assert check(problem, Iterate(x, fitted=x[0]), tol, 0, 0).converged == converged


def test_a_running_gradient_that_is_wrong_does_not_pass():
    class Drifting(DenseKernel):
        def multiply_again(self, rows, weights):
            return super().multiply_again(rows, weights) + 0.1 * X[:, 0] * weights.any()

    assert not solve_path(rbf(Drifting), [epsilon_problem(y, ones, 1.0, 0.1)], 1e-3)[0].converged


def test_free_rows_that_fit_neither_method_still_reach_the_optimum(monkeypatch):
    problem = epsilon_problem(y, ones, 10.0, 0.01)
    (expected,) = solve_path(rbf(gamma=3), [problem], 1e-6)
    monkeypatch.setattr(working_set, "LARGEST", 256)
    monkeypatch.setattr(newton, "LARGEST_SYSTEM", 100)
    (solution,) = solve_path(rbf(gamma=3), [problem], 1e-6)
    assert np.count_nonzero((solution.beta != 0) & (abs(solution.beta) < 10)) > 256
    assert solution.converged
    np.testing.assert_allclose(solution.beta, expected.beta, atol=1e-3)


@pytest.mark.parametrize("make", [epsilon_problem, nu_problem])
def test_features_of_very_different_sizes_converge(make):
    kernel = LinearKernel(X * [0.1, 1, 100, 1000], ROOMY)
    problems = [make(y, ones, C, 0.1) for C in (0.1, 1.0, 10.0, 100.0)]
    assert all(solution.converged for solution in solve_path(kernel, problems, 1e-3))


def test_rounding_in_the_equality_does_not_grow_along_a_path():
    problems = [epsilon_problem(X[:, 0].copy(), ones, 10.0**power, 0.5) for power in range(-2, 7)]
    assert all(
        solution.converged for solution in solve_path(LinearKernel(X, ROOMY), problems, 1e-3)
    )


def test_ctrl_c_inside_compiled_code_is_a_keyboard_interrupt():
    problem = epsilon_problem(y, ones, 1000.0, 0.1)

    def solve_until_interrupted(delay):
        threading.Timer(delay, _thread.interrupt_main).start()
        while True:
            solve_path(rbf(), [problem], 1e-8)

    solve_path(rbf(), [problem], 1e-8)
    for delay in np.linspace(0.02, 0.06, 10):
        with pytest.raises(KeyboardInterrupt):
            solve_until_interrupted(delay)
