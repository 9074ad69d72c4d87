"""Silero's voice detector, a TorchScript archive that keeps state, against PyTorch."""

import subprocess
import wave

import numpy as np
import pytest
import torch

import keyrail
from comparison import TOLERANCE
from silero import CHUNK, MODEL, babble

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


@pytest.fixture
def ours(pytestconfig):
    return keyrail.load(MODEL, pytestconfig.getoption("device"), fallback="allow")


@pytest.fixture
def theirs():
    with torch.no_grad():
        yield torch.jit.load(MODEL)


def stream(model, sound, rate, convert):
    """The probability of speech in each chunk of each row."""
    size = CHUNK[rate]
    starts = range(0, sound.shape[-1] - size + 1, size)
    return np.array([model(convert(sound[..., i : i + size]), rate).tolist() for i in starts])


def check_stream(ours, theirs, sound, rate):
    expected = stream(theirs, sound, rate, torch.tensor)
    assert len(expected) >= 100
    assert expected.min() < 0.1 < 0.9 < expected.max()
    actual = stream(ours, sound, rate, keyrail.tensor)
    assert actual.shape == expected.shape
    difference = np.abs(actual - expected).max()
    assert difference <= TOLERANCE
    return difference


@pytest.mark.parametrize("rate", [16000, 8000])
def test_a_stream_matches_also_after_a_reset(ours, theirs, rate, record_property):
    record_property("fresh", check_stream(ours, theirs, babble(rate), rate))
    check_stream(ours, theirs, babble(rate, seed=1), rate)
    ours.reset_states()
    theirs.reset_states()
    record_property("reset", check_stream(ours, theirs, babble(rate, seed=2), rate))


def test_it_resets_itself_when_the_rate_or_the_batch_changes(ours, theirs):
    check_stream(ours, theirs, babble(16000), 16000)
    check_stream(ours, theirs, babble(8000), 8000)
    check_stream(ours, theirs, np.stack([babble(8000), babble(8000, seed=1)]), 8000)


def test_it_raises_its_own_message_for_a_wrong_rate(ours, theirs):
    message = r"Supported sampling rates: \[8000, 16000\] \(or multiply of 16000\)"
    with pytest.raises(torch.jit.Error, match=message):
        theirs(torch.zeros(512), 44100)
    with pytest.raises(ValueError, match=message):
        ours(keyrail.zeros(512), 44100)


def test_clones_follow_streams_of_their_own(ours, theirs):
    first, second = babble(16000), babble(16000, seed=1)
    clone = ours.clone()
    stream(ours, first, 16000, keyrail.tensor)
    check_stream(clone, theirs, second, 16000)


def test_the_command_runs_an_exported_method(theirs, keyrail_run, tmp_path):
    sound = babble(48000, seconds=1.5)
    np.save(tmp_path / "sound.npy", sound)

    keyrail_run(
        MODEL, tmp_path / "sound.npy", "48000", "--method=audio_forward", "-o", tmp_path / "out.npy"
    )

    expected = theirs.audio_forward(torch.tensor(sound), 48000).numpy()
    np.testing.assert_allclose(np.load(tmp_path / "out.npy"), expected, rtol=0, atol=TOLERANCE)


def test_it_can_be_saved_in_the_middle_of_a_stream(ours, theirs, tmp_path):
    check_stream(ours, theirs, babble(16000), 16000)
    ours.save(tmp_path / "silero.safetensors")
    check_stream(keyrail.load(tmp_path / "silero.safetensors"), theirs, babble(16000), 16000)


def test_the_example_host_streams_a_wav_file(theirs, pytestconfig, tmp_path):
    samples = (babble(16000) * 32768).astype("<i2")
    with wave.open(str(tmp_path / "sound.wav"), "wb") as file:
        file.setparams((1, 2, 16000, 0, "NONE", ""))
        file.writeframes(samples.tobytes())
    host = pytestconfig.getoption("keyrail").parents[1] / "examples/voice_detector"

    printed = subprocess.check_output([host, MODEL, tmp_path / "sound.wav"], text=True, timeout=60)

    expected = stream(theirs, samples.astype(np.float32) / 32768, 16000, torch.tensor).ravel()
    actual = [float(line.split()[2]) for line in printed.splitlines()]
    # It prints three decimals.
    np.testing.assert_allclose(actual, expected, rtol=0, atol=0.0005 + TOLERANCE)
