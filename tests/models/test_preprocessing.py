import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from svrlab.models.preprocessing import FeatureEncoder, TargetScaler

NAN = np.nan


def test_blanks_take_the_training_median():
    encoder = FeatureEncoder(scaling="none").fit(np.array([[1.0], [NAN], [3], [100]]))
    assert encoder.transform(np.array([[NAN]])).item() == 3


def test_a_column_that_is_constant_or_blank_in_a_fold_becomes_zero():
    X = np.column_stack([np.full(7, 0.1), np.full(7, NAN)])
    np.testing.assert_allclose(FeatureEncoder().fit(X).transform(X), 0, atol=1e-15)


def test_an_unseen_level_is_the_average_level_and_a_blank_is_its_own():
    X = np.array([[0.0], [0], [1], [NAN]])
    encoder = FeatureEncoder(categorical=(0,), drop_first=True).fit(X)
    encoded = encoder.transform(np.array([[0], [1], [NAN], [-1], [5]]))
    assert encoded.tolist() == [[0, 0], [1, 0], [0, 1], [0.25, 0.25], [0.25, 0.25]]


def test_robust_scaling_ignores_an_outlier():
    X = np.arange(101.0)[:, None]
    spoilt = np.where(X == 100, 1e9, X)
    clean, dirty = (FeatureEncoder(scaling="robust").fit(rows) for rows in (X, spoilt))
    np.testing.assert_array_equal(clean.transform(X), dirty.transform(X))


@settings(max_examples=30)
@given(st.integers(0, 999), st.sampled_from([1e-9, 1, 1e9]))
def test_compression_changes_long_tails_only_and_keeps_their_order_in_any_unit(seed, unit):
    rng = np.random.default_rng(seed)
    rare = np.arange(400) < 12
    X = np.column_stack(
        [rng.lognormal(0, 2, 400), rare * rng.lognormal(size=400), rng.uniform(size=400), rare]
    )
    compressed = FeatureEncoder(scaling="compressed").fit(X).transform(X)
    standard = FeatureEncoder().fit(X).transform(X)
    np.testing.assert_allclose(compressed[:, 2:], standard[:, 2:])
    np.testing.assert_allclose(compressed.std(axis=0), 1)
    np.testing.assert_array_equal(compressed.argsort(0, "stable"), X.argsort(0, "stable"))
    assert (compressed.max(axis=0) < standard.max(axis=0))[:2].all()
    other = (X + 3) * unit
    in_other_unit = FeatureEncoder(scaling="compressed").fit(other).transform(other)
    np.testing.assert_allclose(in_other_unit, compressed, atol=1e-9)


@settings(max_examples=30)
@given(st.integers(0, 999), st.sampled_from(["none", "log", "power"]), st.floats(1e-6, 1e9))
def test_a_target_transform_inverts_and_does_not_depend_on_the_unit(seed, kind, unit):
    y = np.random.default_rng(seed).lognormal(size=40)
    y[0] *= seed % 2
    scaler = TargetScaler(kind).fit(y * unit)
    scaled = scaler.transform(y * unit)
    np.testing.assert_allclose(scaled, TargetScaler(kind).fit(y).transform(y), atol=1e-5)
    np.testing.assert_allclose(scaler.inverse_transform(scaled) / unit, y, atol=1e-9)
    assert not np.isnan(scaler.inverse_transform(np.array([-50.0, 50]))).any()


def test_the_log_of_a_negative_target_is_refused():
    with pytest.raises(ValueError, match="negative"):
        TargetScaler("log").fit(np.array([-1.0, 2]))
