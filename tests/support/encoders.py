"""Encoders of a user's own, which need nothing but numpy, and folders for them."""

import numpy as np

ROWS = f"{__file__}:rows"
ECHO = f"{__file__}:echo"


def rows_of(data):
    return np.frombuffer(data, np.uint8).astype(np.float32)[:, None] * np.array([1, 0.5, -2], np.float32)


def rows(device):
    """A row for each byte of an item's first file. It fails on a file that holds `bad`."""

    def encode(items):
        files = [next(data for key, data in item.items() if key != "name") for item in items]
        if b"bad" in files:
            raise ValueError("it says that it is bad")
        return [{"features": rows_of(data)} for data in files]

    return encode


def echo(device):
    """Each file as text, and the size of the batch."""

    def encode(items):
        texts = [{key: data if key == "name" else data.decode() for key, data in item.items()} for item in items]
        return [{"size": np.array([len(items)]), **fields} for fields in texts]

    return encode


def write(root, *paths):
    """Each file holds its own path."""
    for path in paths:
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(path)
    return root


def clips(root):
    write(root, *(f"{number}.wav" for number in range(8, 12)))
