"""Real rows for the benchmarks of k-means and PCA: a text model's embeddings of the tokens in Python's docstrings."""

import ast
import os
import sysconfig
from collections.abc import Iterator
from pathlib import Path

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
ROWS = 300_000
_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "tensormill", "benchmark-tokens.npz")
"""The model takes minutes, so its output is kept between runs."""


def _paragraphs() -> Iterator[str]:
    from pydoc_data.topics import topics

    yield from (paragraph for topic in topics.values() for paragraph in topic.split("\n\n"))
    library = Path(sysconfig.get_path("stdlib"))
    for path in sorted([*library.glob("*.py"), *library.glob("*/*.py")]):
        if path.parent.name not in ("test", "site-packages"):
            for node in ast.walk(ast.parse(path.read_bytes())):
                if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
                    yield from (ast.get_docstring(node) or "").split("\n\n")


def _embed() -> None:
    import numpy as np
    import torch
    from transformers import AutoModel, AutoTokenizer

    tokenizer, model = AutoTokenizer.from_pretrained(MODEL), AutoModel.from_pretrained(MODEL).eval()
    texts: dict[tuple[int, ...], None] = {}
    count = 0
    for paragraph in _paragraphs():
        ids = tuple(tokenizer(paragraph, truncation=True, max_length=128).input_ids)
        if len(ids) >= 16 and ids not in texts:
            texts[ids], count = None, count + len(ids)
        if count >= ROWS:
            break
    embedded = {}
    with torch.inference_mode():
        for length in {len(ids) for ids in texts}:  # Texts of one length need no padding.
            alike = [ids for ids in texts if len(ids) == length]
            for start in range(0, len(alike), 16):
                batch = alike[start : start + 16]
                embedded.update(zip(batch, model(torch.tensor(batch)).last_hidden_state.numpy(), strict=True))
    _CACHE.parent.mkdir(parents=True, exist_ok=True)
    unfinished = _CACHE.with_suffix(".unfinished.npz")
    np.savez(unfinished, rows=np.concatenate([embedded[ids] for ids in texts]), lengths=list(map(len, texts)))
    unfinished.rename(_CACHE)


def tokens(folder: str, rows: int) -> None:
    """A `train` split in fairseq's layout, with a paragraph for an utterance. Past `ROWS`, the paragraphs repeat."""
    import numpy as np
    from npy_append_array import NpyAppendArray

    if not _CACHE.exists():
        _embed()
    cached = np.load(_CACHE)
    features, lengths = cached["rows"], cached["lengths"]
    with NpyAppendArray(f"{folder}/train.npy") as array, open(f"{folder}/train.lengths", "w") as lines:
        while rows > 0:
            own = lengths[: np.searchsorted(lengths.cumsum(), rows) + 1]
            array.append(features[: own.sum()])
            lines.writelines(f"{length}\n" for length in own)
            rows -= own.sum()
