"""What most of a dataset's files look like, and how one file departs from that."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from tensormill.datasets import classes
from tensormill.files.container import BARE, listed
from tensormill.files.documents import Json

T = TypeVar("T")
ANY = -1
Shape = tuple[int, ...]


class Form(NamedTuple):
    dtype: str
    shape: Shape

    def to_json(self) -> Json:
        return {"dtype": self.dtype, "shape": [None if length == ANY else length for length in self.shape]}


class Signature(NamedTuple):
    keys: tuple[str, ...] | None
    arrays: tuple[tuple[str, str, Shape], ...]
    """Each numeric array's key, dtype and shape."""

    def named(self, main: str) -> Iterator[tuple[str, str, Shape]]:
        """A bare tensor counts as the main array."""
        return ((main if self.keys is None else key, dtype, shape) for key, dtype, shape in self.arrays)


def fits(shape: Sequence[int], wanted: Sequence[int]) -> bool:
    return len(shape) == len(wanted) and all(want in (ANY, length) for length, want in zip(shape, wanted, strict=True))


@dataclass(frozen=True)
class Schema:
    main: str
    keys: list[str]
    arrays: dict[str, Form]

    @classmethod
    def infer(cls, files: Mapping[Signature, int], key: str | None, shape: Shape, *, may_vary: bool) -> "Schema":
        dicts, keys, with_axes = 0, Counter[str](), Counter[str]()
        for signature, count in files.items():
            if signature.keys is not None:
                dicts += count
                keys.update(dict.fromkeys(signature.keys, count))
                with_axes.update({name: count for name, _, found in signature.arrays if found})
        main = key or classes.default_key(with_axes) or (_top(with_axes) if with_axes else BARE)
        usual = sorted(name for name, count in keys.items() if 2 * count > dicts or name == main)
        dtypes = {name: Counter[str]() for name in (main, *usual)}
        shapes = {name: Counter[Shape]() for name in dtypes}
        for signature, count in files.items():
            for name, dtype, found in signature.named(main):
                if name in dtypes:
                    dtypes[name][dtype] += count
                    shapes[name][found] += count
        arrays = {}
        for name, votes in dtypes.items():
            if name == main and votes:
                arrays[name] = Form(_top(votes), shape or _usual_shape(shapes[name], may_vary))
            elif 2 * votes.total() > keys[name]:
                arrays[name] = Form(_top(votes), _usual_shape(shapes[name], may_vary=True))
        return cls(main, usual, arrays)

    def departures(self, signature: Signature) -> Iterator[tuple[str, str]]:
        """Each problem's code and message."""
        found = {name: (dtype, shape) for name, dtype, shape in signature.named(self.main)}
        if signature.keys is not None:
            if missing := [key for key in self.keys if key not in signature.keys]:
                yield (
                    "missing-key",
                    f"it lacks {listed(missing)}, which most files have. Its keys: {listed(signature.keys)}.",
                )
            elif self.main not in signature.keys and not found:
                yield "missing-key", "it holds no numeric array."
        for name, (dtype, shape) in self.arrays.items():
            what = f"{name!r}" if name and signature.keys is not None else "its tensor"
            if name not in found:
                if name in (signature.keys or ()):
                    yield "wrong-dtype", f"{what} is not a numeric array, as it is in most files."
                continue
            if found[name][0] != dtype:
                yield "wrong-dtype", f"{what} is {found[name][0]}, but {dtype} in most files."
            if not fits(found[name][1], shape):
                yield "wrong-shape", f"{what} has the shape {list(found[name][1])}, not {shown(shape)}."

    def to_json(self) -> Json:
        arrays = {name: form.to_json() for name, form in self.arrays.items()}
        main = arrays.pop(self.main, {"dtype": None, "shape": None})
        return {"key": self.main or None, **main, "keys": self.keys, "others": arrays}


def shown(shape: Sequence[int]) -> str:
    return f"[{', '.join('any' if length == ANY else str(length) for length in shape)}]"


def _top(votes: Counter[T]) -> T:
    return votes.most_common(1)[0][0]


def _usual_shape(shapes: Counter[Shape], may_vary: bool) -> Shape:
    """An axis varies if no length has a majority, or if several others together take over a tenth."""
    if not may_vary:
        return _top(shapes)
    ranks = Counter[int]()
    for shape, count in shapes.items():
        ranks[len(shape)] += count
    rank, usual = _top(ranks), []
    for axis in range(rank):
        lengths = Counter[int]()
        for shape, count in shapes.items():
            if len(shape) == rank:
                lengths[shape[axis]] += count
        share = lengths[_top(lengths)] / ranks[rank]
        recurring = len(lengths) < 5 and ranks[rank] >= 3 * len(lengths)
        several_models = axis == rank - 1 and (recurring or (rank > 1 and len(lengths) == 2))
        varies = (share <= 0.5 and not several_models) or (len(lengths) >= 5 and share < 0.9)
        usual.append(ANY if varies else _top(lengths))
    return tuple(usual)
