"""Silero's voice detector, and sounds to give it."""

import importlib.metadata

import numpy as np

# The package is never imported: only its model is wanted.
MODEL = importlib.metadata.distribution("silero-vad").locate_file("silero_vad/data/silero_vad.jit")
CHUNK = {16000: 512, 8000: 256}

# The first three formants of five vowels, in Hz.
VOWELS = np.array(
    [(730, 1090, 2440), (270, 2290, 3010), (570, 840, 2410), (530, 1840, 2480), (300, 870, 2240)]
)


def babble(rate, seconds=4.0, seed=0):
    """Vowels on a wavering pitch, with a pause of faint noise in every other second."""
    random = np.random.default_rng(seed)
    time = np.arange(int(rate * seconds)) / rate
    pitch = 125 + 25 * np.sin(2 * np.pi * 1.3 * time) + 8 * np.sin(2 * np.pi * 4.7 * time)
    phase = 2 * np.pi * np.cumsum(pitch) / rate
    turns = np.arange(0, seconds + 0.2, 0.2)
    spoken = VOWELS[random.integers(len(VOWELS), size=len(turns))]
    formants = [np.interp(time, turns, track) for track in spoken.T]
    voice = np.zeros_like(time)
    for harmonic in range(1, 24):
        gain = sum(1 / (1 + ((harmonic * pitch - formant) / 70) ** 2) for formant in formants)
        voice += gain / np.sqrt(harmonic) * np.sin(harmonic * phase)
    syllables = np.abs(np.sin(np.pi * 5 * time)) ** 0.7 * (time % 2 >= 0.8)
    return (0.3 * voice * syllables + 0.002 * random.normal(size=len(time))).astype(np.float32)
