"""Generated folders whose meaning is known, since they are written from it."""

import hashlib
import random
from dataclasses import dataclass, replace

import numpy as np
from hypothesis import strategies as st

WORDS = ["otter", "heron", "lynx", "finch", "newt", "stoat", "crane", "vole", "pike", "wren", "moth", "toad"]
LOADED_WORDS = ["max", "mask", "mean", "std", "index", "text", "pitch", "cache", "meta", "target", "ids", "scale"]
"""Each has been taken for a sign of what a file holds."""

SHAPES = {
    "picture": lambda n: (4, 8, 8),
    "buckets": lambda n: (16, *[(8, 8), (6, 10), (10, 6)][n % 3]),
    "tokens": lambda n: (7, 24),
    "frames": lambda n: (21 + 3 * n, 40),
    "vector": lambda n: (32,),
    "signal": lambda n: (21 + 3 * n,),
}
DAMAGES = {
    "rank": lambda array: array[None, None],
    "dtype": lambda array: array.astype("f2"),
    "integers": lambda array: array.astype("i4"),
    "channels": lambda array: np.concatenate([array, array], 0 if array.ndim == 3 else -1),
    "nan": lambda array: array * np.nan,
}


@dataclass(frozen=True)
class Folder:
    samples: int
    kinds: tuple[str, ...]
    """A key of SHAPES for each part."""
    naming: str
    groups: int
    """Subfolders, which are classes or speakers."""
    splits: tuple[str, ...]
    marked_by: str
    is_bare: bool
    words: tuple[str, ...] = tuple(WORDS)

    def renamed(self, seed):
        words = random.Random(seed).sample(LOADED_WORDS, len(LOADED_WORDS))
        return replace(self, words=tuple(words))

    @property
    def training_samples(self):
        return sum(self.splits[n % len(self.splits)] in ("", "train") for n in range(self.samples))

    def path(self, sample, part):
        words = self.words[6:]
        stem = {
            "numbers": str(sample),
            "prefixed": f"{words[0]}{sample:04}",
            "hashes": hashlib.md5(bytes([sample])).hexdigest(),
            "words": f"{words[sample % 6]}_{words[sample // 6 % 6]}",
        }[self.naming]
        folders = [self.splits[sample % len(self.splits)]]
        mark = self.words[3 + part] if len(self.kinds) > 1 else ""
        if self.marked_by == "folder":
            folders.append(mark)
        elif mark:
            stem += f".{mark}"
        if self.groups:
            folders.append(self.words[sample // len(self.splits) % self.groups])
        return "/".join([*filter(None, folders), stem + (".npy" if self.is_bare else ".npz")])

    def array(self, sample, part):
        """Its first value is the sample's number."""
        array = np.random.default_rng([sample, part]).normal(size=SHAPES[self.kinds[part]](sample)).astype("f4")
        array.flat[0] = sample
        return array

    def save(self, root, sample, part, damage=None):
        path, array = root / self.path(sample, part), self.array(sample, part)
        path.parent.mkdir(parents=True, exist_ok=True)
        array = DAMAGES[damage](array) if damage else array
        np.save(path, array) if self.is_bare else np.savez(path, **{"xyz"[part]: array})

    def write(self, root):
        for sample in range(self.samples):
            for part in range(len(self.kinds)):
                self.save(root, sample, part)
        return root


folders = st.builds(
    Folder,
    samples=st.integers(6, 20),
    kinds=st.lists(st.sampled_from(sorted(SHAPES)), min_size=1, max_size=3).map(tuple),
    naming=st.sampled_from(["numbers", "prefixed", "hashes", "words"]),
    groups=st.sampled_from([0, 0, 2, 3]),
    splits=st.sampled_from([("",), ("train", "val")]),
    marked_by=st.sampled_from(["folder", "suffix"]),
    is_bare=st.booleans(),
)
