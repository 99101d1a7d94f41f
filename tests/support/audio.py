"""Real speech at 16 kHz, from Debian's pocketsphinx-testdata, and fairseq's manifests for it."""

import os
import shutil
import wave
from pathlib import Path

import pytest


def real_clips():
    """The shortest seven, by split."""
    root = Path(os.environ.get("TENSORMILL_REAL_AUDIO", "/usr/share/pocketsphinx/test/data"))
    clips = sorted([*root.glob("cards/*.wav"), *root.glob("librivox/*.wav")], key=lambda path: path.stat().st_size)
    if not clips:
        pytest.skip("install pocketsphinx-testdata, or set TENSORMILL_REAL_AUDIO to its test/data folder")
    return {"train": clips[1:7], "valid": clips[:1]}


def write_manifests(folder, clips, seen_as=None):
    """Copy the clips into `folder`. `seen_as` is that folder's path for whoever reads the manifests."""
    (folder / "audio").mkdir(parents=True)
    for split, paths in clips.items():
        lines = [f"{seen_as or folder}/audio"]
        for path in paths:
            with wave.open(str(shutil.copy(path, folder / "audio"))) as clip:
                lines.append(f"{path.name}\t{clip.getnframes()}")
        (folder / f"{split}.tsv").write_text("\n".join(lines) + "\n")
        (folder / f"{split}.wrd").write_text("".join(f"{path.stem}\n" for path in paths))
    return folder
