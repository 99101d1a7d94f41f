"""An encoder that needs only numpy, so that it runs in the CPU image: a log spectrum for each 20 ms of a .wav file."""

import io
import wave

import numpy as np


def log_spectrum(wav):
    with wave.open(io.BytesIO(wav)) as clip:
        samples = np.frombuffer(clip.readframes(clip.getnframes()), "<i2")
    frames = samples[: len(samples) // 320 * 320].reshape(-1, 320) * np.hanning(320)
    return np.log1p(np.abs(np.fft.rfft(frames)[:, :32])).astype(np.float32)


def load(device):
    return lambda items: [{"features": log_spectrum(item["wav"])} for item in items]


def load_far_from_zero(device):
    return lambda items: [{"features": log_spectrum(item["wav"]) + 100} for item in items]
