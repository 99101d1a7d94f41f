import collections
import itertools
import json
import random

import numpy as np
import pytest
from infinibatch.iterators import MultiplexIterator

from tensormill.loading import MixtureSampler, NativeCheckpointableIterator, WeightIterator, apply_to_sample


def take(iterator, count):
    return list(itertools.islice(iterator, count))


def multiplexed():
    sources = [NativeCheckpointableIterator(range(start, start + 99)) for start in (0, 100)]
    return MultiplexIterator(NativeCheckpointableIterator(WeightIterator([3, 1], 2)), sources)


MAKERS = {
    "weights": lambda: WeightIterator([1, 0, 2.5], 7),
    "list": lambda: NativeCheckpointableIterator(list("abcdefghij")),
    "iterable": lambda: NativeCheckpointableIterator(dict.fromkeys("abcdefghij")),
    "wrapped weights": lambda: NativeCheckpointableIterator(WeightIterator([1, 2], 7)),
    "sampler": lambda: NativeCheckpointableIterator(MixtureSampler([4], [1], seed=0, global_batch_size=3)),
    "infinibatch": multiplexed,
}


@pytest.mark.parametrize("kind", MAKERS)
def test_restoring_at_every_step(kind):
    expected, running = take(MAKERS[kind](), 20), MAKERS[kind]()
    for step in range(11):
        state = json.loads(json.dumps(running.getstate()))
        for iterator in (MAKERS[kind](), running):
            for _ in range(2):
                iterator.setstate(state)
                assert take(iterator, 20 - step) == expected[step:]
        running.setstate(None)
        assert take(running, step + 1) == expected[: step + 1]


def test_draws_and_states_are_the_originals():
    generator = random.Random(7)
    draws = [generator.choices(range(3), [1, 0, 2.5])[0] for _ in range(30)]
    iterator = MAKERS["weights"]()
    assert take(iterator, 30) == draws
    assert iterator.state_dict() == {"random_state": generator.getstate()}
    iterator.load_state_dict({"random_state": None})
    wrapped = NativeCheckpointableIterator(iterator)
    take(wrapped, 9)
    wrapped.setstate({"num_items_yielded": 4})
    assert take(wrapped, 26) == draws[4:]
    assert MAKERS["list"]().getstate() == {"num_items_yielded": 0}


def test_a_source_that_restores_itself_is_not_replayed():
    iterator = MAKERS["wrapped weights"]()
    iterator.setstate(iterator.getstate() | {"num_items_yielded": 10**15})
    assert take(iterator, 9) == take(MAKERS["wrapped weights"](), 9)


def test_generators_go_forward_only_and_are_closed():
    iterator = NativeCheckpointableIterator(source := (n for n in range(9)))
    next(iterator)
    iterator.setstate({"num_items_yielded": 4})
    assert next(iterator) == 4
    with pytest.raises(ValueError, match="cannot go back"):
        iterator.setstate(None)
    iterator.close()
    assert list(source) == []
    with pytest.raises(ValueError, match="ends after 10"):
        MAKERS["list"]().setstate({"num_items_yielded": 11})


@pytest.mark.parametrize("weights", [[], [0, 0], [2, -1], [1, float("nan")], [float("inf")]])
def test_bad_weights(weights):
    with pytest.raises(ValueError, match="weights must be"):
        WeightIterator(weights, 0)


def test_apply_to_sample():
    pair, ordered = collections.namedtuple("pair", "x y"), collections.OrderedDict(a=np.ones(2))
    ordered._metadata = "kept"
    found = apply_to_sample(
        np.sum, {"list": [np.ones(3), "text"], "pair": pair(np.array(5), (np.ones(4), {1})), "o": ordered}
    )
    assert found == {"list": [3, "text"], "pair": (5, (4, {1})), "o": {"a": 2}}
    assert (type(found["pair"]), found["o"]._metadata) == (pair, "kept")
    assert (apply_to_sample(np.negative, np.array(5)), apply_to_sample(np.sum, [])) == (-5, {})
