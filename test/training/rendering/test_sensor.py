import numpy as np
import pytest

from support_surfaces.core.errors import InputError
from support_surfaces.training.rendering.sensor import SENSORS, corrupt_depth, knock_out

REAL = ("structured-light", "stereo", "time-of-flight")


def post_before_wall():
    depth = np.full((120, 160), 3.0, np.float32)
    depth[:, 70:90] = 1.0
    return depth


def measure(depth, sensor, seed=0, absorption=None):
    return corrupt_depth(depth, 280.0, np.random.default_rng(seed), sensor, absorption)


@pytest.mark.parametrize("sensor", REAL)
def test_noise_is_unbiased_and_grows_with_distance(sensor):
    spreads = []
    for distance in (1.2, 4.0):
        readings = np.array([measure(np.full((120, 160), distance), sensor, seed) for seed in range(6)])
        assert (readings > 0).mean() > 0.8
        assert np.median(readings[readings > 0]) == pytest.approx(distance, rel=0.01)
        spreads.append(readings[readings > 0].std())
    assert 0 < 2 * spreads[0] < spreads[1] < 0.1


def test_stereo_loses_the_wall_just_left_of_a_post():
    lost = measure(post_before_wall(), "stereo") == 0
    assert lost[:, 63:67].mean() > 0.95
    assert lost[:, 94:98].mean() < 0.2


def test_time_of_flight_has_flying_pixels():
    depth = measure(post_before_wall(), "time-of-flight")
    assert set(np.nonzero((depth > 1.2) & (depth < 2.8))[1]) == {69, 70, 89, 90}


@pytest.mark.parametrize("sensor", REAL)
def test_glass_returns_nothing(sensor):
    glass = np.zeros((120, 160))
    glass[40:80, 100:130] = 1
    assert not measure(post_before_wall(), sensor, absorption=glass)[glass > 0].any()


def test_in_painted_depth_has_no_holes():
    assert measure(post_before_wall(), "in-painted").min() > 0.9


@pytest.mark.parametrize("sensor", SENSORS)
def test_result_is_finite_and_the_input_is_left_alone(sensor):
    depth = post_before_wall()
    depth[:9, :9], depth[-9:, -9:] = np.nan, np.inf
    before, measured = depth.copy(), measure(depth, sensor)
    np.testing.assert_array_equal(depth, before)
    assert measured.dtype == np.float32 and np.isfinite(measured).all() and measured.min() >= 0
    assert not measure(np.zeros((12, 16)), sensor).any()


@pytest.mark.parametrize("fraction", [0, 0.2, 1])
def test_knock_out_takes_the_fraction_in_blobs(fraction):
    result = knock_out(np.full((120, 160), 2000, np.uint16), fraction, np.random.default_rng(0))
    assert result.dtype == np.uint16
    assert (result == 0).mean() == pytest.approx(fraction, abs=0.001)
    assert (result[:, 1:] != result[:, :-1]).mean() < 0.06


def test_unknown_sensor_is_refused():
    with pytest.raises(InputError, match="there is no sensor 'sonar'"):
        measure(post_before_wall(), "sonar")
