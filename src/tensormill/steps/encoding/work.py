"""Encodes one unit. Threads read and decode ahead of the model, and the samples are written in order."""

import codecs
import math
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Any

import numpy as np

from tensormill import storage
from tensormill.dataset.describe import raw
from tensormill.dataset.label_tables import Label
from tensormill.dataset.layouts.packed import TARGET
from tensormill.dataset.raw import RawItem
from tensormill.engine import devices, runners
from tensormill.engine.records import Record
from tensormill.errors import BadFileError, DataError, TensormillError, UsageError, counted
from tensormill.formats import dtypes, limits, opening, values, webdataset
from tensormill.steps.encoding.encoder import IN_PARTS, Encoder, Item, UsersEncoder, is_the_machines
from tensormill.steps.encoding.plan import EncodeJob, EncodeTask, stamp
from tensormill.steps.encoding.settings import EncodeSettings
from tensormill.storage import Entry
from tensormill.storage.store import IN_FLIGHT
from tensormill.writers import growth, output

PASS = "encode"
ITEM_BYTES = 512 << 20
"""An item's files are in memory whole."""
_THREADS_TO_A_MODEL = 8
_AHEAD_BYTES = 64 << 20
_MOST_NAMED = 20


@dataclass
class Encoded:
    """What a unit has to say, beside its samples."""

    split: str
    device_name: str
    lines: list[int] = field(default_factory=list)
    """The samples' positions in their manifest."""
    lengths: list[int] = field(default_factory=list)
    """Of the first axis of each sample's first array."""
    too_long: list[str] = field(default_factory=list)
    skipped: list[tuple[str, str]] = field(default_factory=list)
    """Each bad item's name, and what is wrong with it."""


ENCODED = Record("encoded", Encoded)


@dataclass
class _Sample:
    """On its way: `value` is first what was decoded and then the fields, or else the error that stopped it."""

    name: str
    item: RawItem
    size: int
    read: Callable[[], Item]
    label: Label | None = None
    value: Any = None


def most_workers(settings: EncodeSettings) -> int | None:
    """On the CPU, threads share a Hugging Face model, which saves memory and the seconds that loading takes."""
    on_cpu = math.ceil(runners.allowed_cores() / _THREADS_TO_A_MODEL) if settings.is_hugging_face else None
    return devices.most_workers(settings.device) or on_cpu


@lru_cache(maxsize=1)
def encoder_of(job: EncodeJob) -> Encoder:
    """Once in each process."""
    plan, settings = job.plan, job.settings
    if plan.function:
        return UsersEncoder(plan.function, settings.device, settings.batch_size)
    from tensormill.steps.encoding import models

    assert plan.model
    return models.load(plan.model, plan.kind, settings)


def work(task: EncodeTask) -> None:
    job, settings = task.job, task.job.settings
    encoded = Encoded(task.unit.split, devices.require_gpu() if settings.device == "cuda" else "cpu")
    encoder, counted_items = encoder_of(job), set[str]()
    cause = None  # For --debug to show.
    with (
        _one_torch_thread(),
        task.saving() as result,
        output.unit(task, result, job.plan.output, task.unit.split) as samples,
    ):
        for sample in _encoded(task, encoder):
            if isinstance(sample.value, BadFileError):
                encoded.skipped.append((sample.name, sample.value.reason))
                cause = cause or sample.value
                if settings.on_bad == "fail" and len(encoded.skipped) == _MOST_NAMED:
                    break
                continue
            if sample.label is not None and TARGET in sample.value and len(sample.value) > 1:
                raise UsageError(
                    f"The field {TARGET!r} has the name that labels get. Rename it, or give --labels none."
                )
            samples.add(sample.name, sample.value, sample.label)
            if job.plan.output.layout == "pack" and sample.item.name not in counted_items:
                counted_items.add(sample.item.name)
                samples.count_input(growth.sums(stamp(sample.item), job.plan.output))
            encoded.lines.append(sample.item.line)
            encoded.lengths += [len(value) for value in sample.value.values() if np.ndim(value)][:1]
            encoded.too_long += [sample.name] * (sample.name in encoder.too_long)
        if encoded.skipped and settings.on_bad == "fail":
            raise refusal(
                encoded.skipped, "Mend them, leave them out with --exclude, or give --on-bad skip."
            ) from cause
        result.save(ENCODED, encoded)


def refusal(skipped: list[tuple[str, str]], cure: str) -> DataError:
    lines = [f"{name}: {reason}" for name, reason in skipped[:_MOST_NAMED]]
    return DataError("\n".join([*lines, f"{counted(len(skipped), 'item')} could not be encoded. {cure}"]))


@contextmanager
def _one_torch_thread() -> Iterator[None]:
    """torch's sums depend on its number of threads. So workers run side by side, and each product has one thread."""
    torch = sys.modules.get("torch")
    before = torch.get_num_threads() if torch else 0
    if torch:
        torch.set_num_threads(1)
    try:
        yield
    finally:
        if torch:
            torch.set_num_threads(before)


def _encoded(task: EncodeTask, encoder: Encoder) -> Iterator[_Sample]:
    settings, items = task.job.settings, task.unit.items
    read = partial(_of_shard, encoder=encoder, settings=settings) if task.job.plan.has_shards else _of_files
    windows = _windows((sample for item in items for sample in read(item)), encoder)
    is_remote = storage.at(items[0].files[0].uri).high_latency

    def share(window: list[_Sample]) -> float:
        """Enough items are under way to hide a bucket's latency, and at least the next window."""
        return min(0.9, max(len(window) / IN_FLIGHT, sum(sample.size for sample in window) / _AHEAD_BYTES))

    threads = task.threads if settings.device == "cpu" else 1
    with (
        ThreadPoolExecutor(IN_FLIGHT // 2 if is_remote else task.threads) as pool,
        ThreadPoolExecutor(threads) as cores,
    ):
        decoding = storage.ahead(lambda window: list(pool.map(partial(_prepare, encoder), window)), windows, share)
        decoded, encode = (get() for _, get in decoding), partial(_encode, encoder, settings, cores)
        if encoder.is_thread_safe:
            for _, get in storage.ahead(encode, decoded, lambda _: 0.9 / threads, threads):
                yield from get()
        else:
            for window in decoded:
                yield from encode(window)


def _windows(samples: Iterable[_Sample], encoder: Encoder) -> Iterator[list[_Sample]]:
    """They depend on the unit alone, so that no batch depends on the number of workers."""
    window: list[_Sample] = []
    size = 0
    for sample in samples:
        window.append(sample)
        size += sample.size
        if len(window) >= encoder.batch_size * encoder.batches_in_window or size >= encoder.window_bytes:
            yield window
            window, size = [], 0
    if window:
        yield window


def _of_files(item: RawItem) -> Iterator[_Sample]:
    def read() -> Item:
        return {raw.extension(entry.uri): _fetch(entry) for entry in item.files}

    yield _Sample(item.name, item, item.size, read, item.label)


def _fetch(entry: Entry) -> bytes:
    data = storage.at(entry.uri).fetch(entry)
    if raw.kind_of(entry.uri) in (raw.PICTURE, raw.AUDIO):
        opening.check_placeholder(entry.uri, data[:64])
    return data


def _of_shard(item: RawItem, encoder: Encoder, settings: EncodeSettings) -> Iterator[_Sample]:
    def read(members: Mapping[str, webdataset.Member]) -> Item:
        return {suffix: bytes(member.read(0, member.size)) for suffix, member in members.items()}

    try:
        held = webdataset.samples(storage.open_entry(item.files[0]))
    except BadFileError as error:
        yield _Sample(item.name, item, 0, dict, value=error)
        return
    if unknown := [name for name in item.without if name not in held]:
        raise UsageError(f"{settings.exclude_from}: {item.name} has no sample {unknown[0]!r}. Check that name.")
    for name in item.without:
        del held[name]
    for name, members in held.items():
        wanted = {suffix: member for suffix, member in members.items() if encoder.wants(suffix)}
        size = sum(member.size for member in wanted.values())
        sample = _Sample(f"{item.name}#{name}", item, size, partial(read, wanted))
        if settings.labels != "none" and (label := members.get("cls")):
            word = bytes(label.read(0, min(label.size, 256))).removeprefix(codecs.BOM_UTF8).strip()
            sample.label = int(word) if word.removeprefix(b"-").isdigit() else word.decode(errors="replace")
        yield sample


def _prepare(encoder: Encoder, sample: _Sample) -> _Sample:
    if sample.size > ITEM_BYTES:
        sample.value = limits.exceeded(sample.name, f"it has {sample.size:,} bytes", ITEM_BYTES, IN_PARTS)
    if sample.value is None:
        try:
            item = sample.read() | {"name": sample.name}
        except BadFileError as error:
            sample.value = error
        else:
            sample.value = _blaming(sample.name, partial(encoder.prepare, item))
    return sample


def _encode(encoder: Encoder, settings: EncodeSettings, cores: Executor, window: list[_Sample]) -> list[_Sample]:
    """If the window fails, each item is tried alone, which shows the bad one."""
    sound = [sample for sample in window if not isinstance(sample.value, BadFileError)]
    try:
        results: list[Any] = encoder.encode([sample.value for sample in sound], cores)
    except Exception as error:
        if isinstance(error, UsageError) or is_the_machines(error):
            raise

        def alone(sample: _Sample) -> Mapping[str, Any]:
            return encoder.encode([sample.value], cores)[0]

        results = [_blaming(sample.name, partial(alone, sample)) for sample in sound]
    for sample, fields in zip(sound, results, strict=True):
        is_bad = isinstance(fields, BadFileError)
        sample.value = (
            fields if is_bad else _blaming(sample.name, partial(_stored, sample.name, fields, settings.dtype))
        )
    return window


def _blaming(name: str, call: Callable[[], Any]) -> Any:
    """What `call` gives, or else the error that is this item's."""
    try:
        return call()
    except BadFileError as error:
        return error
    except UsageError:
        raise
    except TensormillError as error:
        raise type(error)(f"{name}: {error}") from error
    except Exception as error:
        if is_the_machines(error):
            raise
        problem = BadFileError(name, f"the encoder failed on it. {type(error).__name__}: {error!s:.300}")
        problem.__cause__ = error
        return problem


def _stored(name: str, fields: Mapping[str, Any], dtype: str) -> dict[str, Any]:
    """The encoder's values as text or as finite arrays of the chosen type."""
    stored: dict[str, Any] = {}
    for key, value in fields.items():
        if isinstance(key, str) and isinstance(value, str):
            stored[key] = value
            continue
        is_tensor = "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor)
        array = dtypes.from_torch(value.detach().cpu()) if is_tensor else np.asarray(value)
        if not isinstance(key, str) or not dtypes.is_numeric(array.dtype):
            held = f"an array of {array.dtype}" if isinstance(value, np.ndarray) else type(value).__name__
            raise UsageError(
                f"{name}: the encoder gave {key!r} as {held}. A field has a name, and holds an array "
                "of numbers, a number or a str."
            )
        values.check_finite(name, array, key=key)
        if dtype not in ("auto", dtypes.name_of(array.dtype)) and dtypes.is_float(array.dtype):
            with np.errstate(over="ignore"):
                array = dtypes.narrow(dtypes.widen(array), dtypes.named(dtype))
            if not np.isfinite(dtypes.widen(array)).all():
                raise UsageError(f"{name}: {key!r} has values that are too large for {dtype}. Give another --dtype.")
        stored[key] = array
    return stored
