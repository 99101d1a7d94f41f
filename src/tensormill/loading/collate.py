"""Making one batch of samples whose fields vary in shape."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from torch.utils.data import default_collate

from tensormill.dataset.layouts import packed
from tensormill.errors import UsageError
from tensormill.loading.batches import Batch, Padded


@dataclass(frozen=True)
class Collate:
    """A DataLoader's `collate_fn`. It pads the fields that vary with zeros, and adds FIELD_lengths for each.

    The lengths are [batch] if one axis varies, and [batch, axes] if several do. Samples that are `(tensor, target)`
    give `(tensors, targets)`, followed by the lengths if that field varies.
    """

    varying: Mapping[str, tuple[int, ...]]
    """The axes of each field whose lengths every batch carries, even a batch in which they happen to agree."""

    @classmethod
    def of(cls, packs: Sequence[packed.Pack], bucketed: str | None = None) -> Self:
        """For samples from any of these packs. Each batch has one shape of the `bucketed` field."""
        varying = {}
        for position, name in enumerate(packs[0].fields):
            names = [list(pack.fields)[position] for pack in packs]
            shapes = np.array([pack.fields[own].shape for pack, own in zip(packs, names, strict=True)], np.int64)
            axes = np.flatnonzero(((shapes < 0) | (shapes != shapes[0])).any(axis=0))
            if len(axes) and bucketed not in names:
                varying[name] = tuple(axes.tolist())
        return cls(varying)

    def __call__(self, samples: Sequence[Any]) -> Any:
        request = samples.request if isinstance(samples, Batch) else None
        if request and not request.is_transformed:
            columns: dict[str, Any] = dict(request.padded())
            if request.pack.has_labels:
                targets = torch.from_numpy(request.targets())
                if request.pack.gives_pairs:
                    return self._pair(next(iter(columns.values())), targets)
                columns[packed.TARGET] = targets
            return self._named(columns)
        first = samples[0]
        if isinstance(first, Mapping):
            return self._named({name: _join(name, [sample[name] for sample in samples]) for name in first})
        if isinstance(first, tuple) and len(first) == 2:
            values, labels = zip(*samples, strict=True)
            return self._pair(_join("the sample", values), default_collate(list(labels)))
        return default_collate(list(samples))

    def _named(self, columns: dict[str, Any]) -> dict[str, Any]:
        batch = {}
        for name, column in columns.items():
            batch[name] = column.values if isinstance(column, Padded) else column
            lengths = _lengths(column, self.varying.get(name, ()))
            if lengths is not None and f"{name}_lengths" not in columns:  # A stored field of that name stands.
                batch[f"{name}_lengths"] = lengths
        return batch

    def _pair(self, column: Any, targets: torch.Tensor) -> list[Any]:
        """A list, as torch's own collate gives."""
        values = column.values if isinstance(column, Padded) else column
        lengths = _lengths(column, next(iter(self.varying.values()), ()))
        return [values, targets] if lengths is None else [values, targets, lengths]


def _lengths(column: Any, declared: tuple[int, ...]) -> torch.Tensor | None:
    """Along the declared axes, unless a transform has made others vary."""
    if not isinstance(column, Padded):
        return None
    count, *largest = column.values.shape
    if column.shapes is None:
        lengths = [largest[axis] for axis in declared if axis < len(largest)]
        return torch.from_numpy(np.full((count, len(lengths)), lengths, np.int64)).squeeze(1) if lengths else None
    differing = (column.shapes.min(axis=0) < largest).nonzero()[0].tolist()
    still_holds = set(differing) <= set(declared) <= set(range(len(largest)))
    return torch.from_numpy(column.shapes.take(declared if still_holds else differing, axis=1)).squeeze(1)


def _join(name: str, values: Sequence[Any]) -> Any:
    if not isinstance(values[0], torch.Tensor):
        return default_collate(list(values))
    if len({value.ndim for value in values}) > 1:
        raise UsageError(f"{name!r} has different numbers of axes in one batch, so it cannot be padded.")
    shapes = np.array([value.shape for value in values], np.int64)
    if (shapes == shapes[0]).all():
        return Padded(default_collate(list(values)), None)
    joined = values[0].new_zeros(len(values), *shapes.max(axis=0).tolist())
    for row, value in zip(joined, values, strict=True):
        row[tuple(map(slice, value.shape))] = value
    return Padded(joined, shapes)
