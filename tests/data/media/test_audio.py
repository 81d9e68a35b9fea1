import numpy as np
import pytest
import soundfile

from gemel.data.media.checks import BadItemError
from gemel.data.media.decoding import read_header, read_sound


def flac_without_length(path, samples, rate):
    soundfile.write(path, samples, rate)
    content = bytearray(path.read_bytes())
    content[22:26] = bytes(4)  # as an encoder leaves it that writes to a pipe
    path.write_bytes(content)
    return path


def test_a_flac_that_states_no_length_is_read_to_its_end(tmp_path):
    samples = np.sin(np.arange(300_000) / 9) / 2
    path = flac_without_length(tmp_path / "a.flac", samples, 8000)
    assert read_header(path).width == len(samples)
    np.testing.assert_allclose(read_sound(path).samples, samples, atol=1e-4)
    with pytest.raises(BadItemError, match="30 minutes"):
        read_header(flac_without_length(tmp_path / "long.flac", samples, 100))
