"""Infers a schema from a folder's listing and one fixed sample of headers. This is tensormill's only guessing.

Structure decides. No file is left out for its name, and a doubt is returned as a question for the user.
"""

from tensormill.dataset.describe.description import Answers, Description, describe
from tensormill.dataset.describe.doubts import Doubt, Result
from tensormill.dataset.describe.reading import describe_inputs

__all__ = ["Answers", "Description", "Doubt", "Result", "describe", "describe_inputs"]
