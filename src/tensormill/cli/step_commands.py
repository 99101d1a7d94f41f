"""Which step declares each command, so that the others need not be imported."""

# `make generate` writes this file. To change it, edit the declarations, or the templates in codegen/.
# ruff: noqa: E501, I001, RUF100
# fmt: off

STEP_OF_COMMAND = {
    "stats": "statistics",
    "pool": "pooling",
    "shard": "sharding",
    "search": "sharding",
    "validate": "validation",
    "pack": "packing",
    "mix": "mixing",
}
