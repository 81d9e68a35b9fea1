import numpy as np
import pytest

from gemel.vectors.calibration import calibrated_brier_scores, calibrated_cross_entropy, fit_temperature

RNG = np.random.default_rng(0)
LOGITS = 2 * RNG.standard_normal((2000, 3), np.float32)
LABELS = (LOGITS + RNG.gumbel(size=LOGITS.shape)).argmax(axis=1)  # drawn from the logits' softmax


@pytest.mark.parametrize("scale", [0.5, 4])
def test_the_temperature_undoes_a_scale_and_the_losses_ignore_it(scale):
    assert fit_temperature(scale * LOGITS, LABELS) == pytest.approx(scale, rel=0.15)
    for loss in (calibrated_cross_entropy, calibrated_brier_scores):
        assert np.mean(loss(scale * LOGITS, LABELS)) == pytest.approx(
            np.mean(loss(LOGITS, LABELS)), abs=0.005
        )


def test_a_few_right_answers_do_not_justify_certainty():
    assert fit_temperature(np.eye(2, dtype=np.float32), np.arange(2)) > 0.5
