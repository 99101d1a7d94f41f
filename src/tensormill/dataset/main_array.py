"""Which array is meant when no key is given."""

from collections.abc import Sequence
from typing import NamedTuple

from tensormill.dataset import fields, guesses, signatures, words
from tensormill.dataset.header_sample import HeaderSample, Seen
from tensormill.dataset.signatures import generic
from tensormill.dataset.survey import commonest
from tensormill.errors import DataError, UsageError
from tensormill.formats.container import BARE, listed

_NAMED = 8
"""With more arrays than this, a message names those of all episodes or sizes once."""


class Guess(NamedTuple):
    key: str | None
    """None where no key is needed."""
    why: str


def only_arrays(sample: HeaderSample, *, strict: bool) -> list[Seen]:
    """The one array of each file. It asks for a key if most files have several, or many have another."""
    usual, *others = sample.kinds()
    rivals = [kind for kind in others if len(kind) > 1 and not kind[0].is_bare and not usual[0].is_bare]
    choices = list(dict.fromkeys(name for kind in (usual, *rivals) for header in kind for name in header.main))
    if not usual[0].main:
        raise DataError(f"{usual[0].uri}: it holds no numeric array with an axis. Its keys: {listed(usual[0].keys)}.")
    if len(usual[0].main) > 1 or (strict and rivals and len(set(map(generic, choices))) > 1):
        shown = listed(list(dict.fromkeys(map(generic, choices))) if len(choices) > _NAMED else choices)
        raise UsageError(f"{sample.where}: the files hold several arrays: {shown}. {_advice(sample)}")
    seen = [Seen.of(header, header.main[0]) for header in sample.data() if len(header.main) == 1]
    name = commonest([generic(each.field) for each in seen if each.field] or [BARE])
    return [each for each in seen if generic(each.field) in (BARE, name)]


def guess(sample: HeaderSample) -> Guess:
    """The main one of several arrays. It asks for a key if the headers leave that open."""
    if not sample.headers:
        return Guess(None, "No file has any rows.")
    kinds = sample.kinds()
    kinds = [kind for kind in kinds if len(kind) > 1] or kinds
    if kinds[0][0].is_bare:
        return Guess(None, "Each file holds one tensor.")
    mains = [[guesses.main_field(header.forms) or BARE for header in kind] for kind in kinds if not kind[0].is_bare]
    latents = [found for found in mains if words.names_a_latent(found[0])]
    chosen = [name for found in latents or mains for name in found]
    everything = list(dict.fromkeys(name for kind in kinds for header in kind for name in header.main))
    if len(everything) == 1:
        return Guess(None, f"Each file holds one array, {everything[0]!r}.")
    if not all(chosen) or len(set(map(generic, chosen))) > 1:
        raise UsageError(f"{sample.where}: no array is clearly the main one: {listed(everything)}. Give a key.")
    key = glob_for(chosen[0], sample) if signatures.has_size(chosen[0]) or len(set(chosen)) > 1 else chosen[0]
    return Guess(key, f"The key {key!r} is taken for the main array, out of {listed(everything)}.")


def glob_for(name: str, sample: HeaderSample) -> str:
    """A key for this field at any size, such as `latents_*` for latents_64x96, which matches no other field."""
    glob = generic(name)
    others: Sequence[str] = [key for header in sample.headers for key in header.keys if generic(key) != glob]
    return glob.replace("*", "[0-9]*") if fields.resolve(glob, others) else glob


def _advice(sample: HeaderSample) -> str:
    try:
        key = guess(sample).key
    except UsageError:
        key = None
    return f"Choose with --key, such as --key {key!r}." if key else "Choose one or more with --key."
