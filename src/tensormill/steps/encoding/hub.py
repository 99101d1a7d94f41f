"""Pins a Hugging Face model to one revision, and says what it takes, without loading it."""

import importlib.util
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tensormill import storage
from tensormill.dataset.describe.raw import AUDIO, MARKDOWN, PICTURE, TEXT
from tensormill.errors import TransientError, UsageError
from tensormill.storage import Digest

_LIBRARIES = ("torch", "transformers", "PIL", "soundfile", "soxr")
_MODEL_FILES = (".json", ".txt", ".model", ".codes", ".safetensors", ".bin")


@dataclass(frozen=True)
class Model:
    name: str
    """On the hub, or a folder's URI."""
    revision: str
    """The hub's commit, or a checksum of the folder's files."""
    is_folder: bool
    kinds: tuple[str, ...]
    """Of file that it takes, by preference."""


def pin(spelling: str) -> Model:
    """From NAME, NAME@REVISION, or a folder, which may be in a bucket."""
    if missing := [name for name in _LIBRARIES if importlib.util.find_spec(name) is None]:
        raise UsageError(
            f"hf: models need {', '.join(missing)}. Install the extra `tensormill[encode]`, or use the image from "
            "`make image-cuda`, which also runs without a GPU."
        )
    if os.path.isdir(spelling) or spelling.startswith(("/", ".", "~")) or "://" in spelling:
        folder = storage.normalize(spelling)
        storage.require_folder(folder)
        kinds = _kinds(folder, lambda file: storage.at(folder).read(f"{folder}/{file}"))
        return Model(folder, _checksum(folder), True, kinds)
    name, _, revision = spelling.partition("@")
    config = _download(name, revision or None, "config.json")
    if config is None:
        raise UsageError(
            f"{name}: it is no folder here, and neither the hub nor its cache has a config.json for it. Check the name "
            "and the revision. A private or gated model needs HF_TOKEN."
        )
    commit = config.parent.name
    return Model(name, commit, False, _kinds(name, partial(_read, name, commit)))


def _kinds(name: str, read: Callable[[str], bytes | None]) -> tuple[str, ...]:
    if read("config.json") is None:
        raise UsageError(f"{name}: it has no config.json. Give a folder that save_pretrained wrote.")
    preprocessor = read("preprocessor_config.json") or read("processor_config.json")
    if preprocessor and b'"sampling_rate"' in preprocessor:
        return (AUDIO,)
    kinds: tuple[str, ...] = (PICTURE,) if preprocessor else ()
    if any(map(read, ("tokenizer_config.json", "tokenizer.json", "vocab.txt", "vocab.json", "spiece.model"))):
        kinds += (TEXT, MARKDOWN)
    if not kinds:
        raise UsageError(
            f"{name}: it has no tokenizer and no preprocessor_config.json, so it is not known how to prepare its "
            "input. Save its tokenizer or processor there too."
        )
    return kinds


def _read(name: str, commit: str, file: str) -> bytes | None:
    path = _download(name, commit, file)
    return path.read_bytes() if path else None


def _download(name: str, revision: str | None, file: str) -> Path | None:
    """A file in the hub's cache, whose folder is named after the commit. None if it is not to be had.

    The hub says that a file is absent, but a mirror may refuse it, and an offline cache knows nothing of it.
    """
    from huggingface_hub import constants, errors, hf_hub_download

    try:
        return Path(hf_hub_download(name, file, revision=revision))
    except (errors.LocalEntryNotFoundError, errors.HfHubHTTPError) as error:
        answer = error if isinstance(error, errors.HfHubHTTPError) else error.__cause__
        status = answer.response.status_code if isinstance(answer, errors.HfHubHTTPError) else 0
        if status not in (400, 401, 403, 404) and not constants.HF_HUB_OFFLINE:
            raise unreachable(name) from error
    except (errors.EntryNotFoundError, errors.HFValidationError):
        pass
    return None


def unreachable(name: str) -> TransientError:
    return TransientError(
        f"{name}: it is not in the cache, and the hub cannot be reached. Run again, or give a folder, as in "
        "hf:s3://bucket/model."
    )


def _files(folder: str) -> list[storage.Entry]:
    return [entry for entry in storage.at(folder).children(folder)[0] if entry.uri.endswith(_MODEL_FILES)]


def _checksum(folder: str) -> str:
    digests = [(storage.basename(entry.uri), storage.at(folder).digest(entry.uri)) for entry in _files(folder)]
    return f"{Digest.of([repr(digests).encode()]).crc32c:08x}"


@contextmanager
def local(model: Model) -> Iterator[str]:
    """What `from_pretrained` takes. A folder in a bucket is copied to the temporary one, for as long as the block."""
    if not model.is_folder:
        yield model.name
        return
    with tempfile.TemporaryDirectory(prefix="tensormill-") as copy:
        folder = model.name if storage.is_path(model.name) else copy
        for entry in _files(model.name) if folder == copy else ():
            with storage.using_scratch(), open(f"{copy}/{storage.basename(entry.uri)}", "wb") as file:
                file.writelines(storage.open_entry(entry).chunks())
        if _checksum(folder) != model.revision:
            raise UsageError(f"{model.name}: it has changed since the run began. Run again.")
        yield folder
