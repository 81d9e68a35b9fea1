import numpy as np
import pytest

from gemel.vectors.calibration import calibrate_confidence, calibrate_cross_entropy

RNG = np.random.default_rng(0)
LOGITS = 2 * RNG.standard_normal((2000, 3), np.float32)
LABELS = (LOGITS + RNG.gumbel(size=LOGITS.shape)).argmax(axis=1)  # drawn from the logits' softmax


@pytest.mark.parametrize("scale", [0.5, 4])
def test_the_temperature_undoes_a_scale_and_the_loss_ignores_it(scale):
    assert calibrate_confidence(scale * LOGITS, LABELS, expected=1) == pytest.approx(scale, rel=0.15)
    temperature, loss = calibrate_cross_entropy(scale * LOGITS, LABELS)
    assert temperature == pytest.approx(scale, rel=0.15)
    assert loss == pytest.approx(calibrate_cross_entropy(LOGITS, LABELS)[1], abs=0.005)


def test_a_few_right_answers_do_not_justify_certainty():
    logits, labels = np.eye(2, dtype=np.float32), np.arange(2)
    assert calibrate_confidence(logits, labels, expected=1) > 0.5
    assert calibrate_cross_entropy(logits, labels)[0] > 0.4
