"""Which arrays are optional, where the files that were opened disagree.

Those files lie at even steps, so they can all have an array that is only in every fourth. A fair draw settles it.
"""

import random
from collections import Counter
from contextlib import suppress
from typing import TYPE_CHECKING

from tensormill.dataset.describe.fields import is_rare
from tensormill.dataset.signature import FieldFinder
from tensormill.errors import BadFileError
from tensormill.formats import opening
from tensormill.formats.container import BARE

if TYPE_CHECKING:
    from tensormill.dataset.dataset import Dataset

_FILES_COUNTED = 128


def rare_fields(dataset: "Dataset") -> list[str]:
    """Those that the description took for required."""
    schema, seen, lacking = dataset.schema, dataset.description.headers, []
    for part in schema.parts if schema.layout == "files" and not dataset.options.schema else ():
        required = [field.name for field in part.fields if not field.optional and field.name != schema.labels.where]
        doubtful = [name for name in required[1:] if len(seen.get(name, ())) < len(seen.get(required[0], ()))]
        doubtful = [
            name for name in doubtful if ("*" in schema.field(name).key) == ("*" in schema.field(required[0]).key)
        ]
        if not doubtful:
            continue
        files, finder, counts = dataset.files(required[:1], None), FieldFinder(part), Counter[str]()
        for position in sorted(random.Random(0).sample(range(len(files)), min(len(files), _FILES_COUNTED))):
            with suppress(BadFileError):
                matches = finder.match(tuple(opening.open_headers(files[position]).keys or [BARE])).matches
                counts.update(match.field.name for match in matches)
        total = counts[required[0]]
        lacking += [name for name in doubtful if total and is_rare(counts[name], total)]
    return lacking
