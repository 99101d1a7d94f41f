"""The names that packing and mixing write, and that loading reads."""

STEP_NAME = "packing"
TARGETS = "targets.npy"
NAMES = "names.jsonl"
MIXTURE = "mixture.json"


def shard_name(index: int) -> str:
    return f"shard_{index:05d}.npy"
