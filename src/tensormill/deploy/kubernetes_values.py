"""Names and amounts as Kubernetes takes them, so that a wrong one is refused before any pod is."""

import re
from collections.abc import Callable
from typing import Annotated

from pydantic import AfterValidator, ByteSize, TypeAdapter

_DNS_LABEL = r"[a-z0-9]([-a-z0-9]*[a-z0-9])?"
_DNS_NAME = rf"{_DNS_LABEL}(\.{_DNS_LABEL})*"
_LABEL_WORD = r"[A-Za-z0-9]([-\w.]{0,61}[A-Za-z0-9])?"


def is_object_name(text: str) -> bool:
    return len(text) <= 253 and re.fullmatch(_DNS_NAME, text) is not None


def is_volume_name(text: str) -> bool:
    return len(text) <= 63 and re.fullmatch(_DNS_LABEL, text) is not None


def cores(amount: str) -> float:
    return float(amount[:-1]) / 1000 if amount.endswith("m") else float(amount)


def byte_count(amount: str) -> int:
    return int(TypeAdapter(ByteSize).validate_python(f"{amount}B"))


def literal(text: str) -> str:
    """Kubernetes expands $(NAME) in a variable's value or a command, unless the dollar is doubled."""
    return text.replace("$", "$$")


def _requiring(is_right: Callable[[str], object], rule: str) -> AfterValidator:
    def check(text: str) -> str:
        if not is_right(text):
            raise ValueError(rule)  # Without the text, which may be a secret in the wrong place.
        return text

    return AfterValidator(check)


def _matching(pattern: str, rule: str) -> AfterValidator:
    return _requiring(re.compile(pattern, re.ASCII).fullmatch, rule)


ObjectName = Annotated[str, _requiring(is_object_name, "a name has up to 253 small letters, digits, - and .")]
SecretKey = Annotated[str, _matching(r"[-\w.]+", "a secret's key has letters, digits, -, _ and .")]
LabelKey = Annotated[str, _matching(f"({_DNS_NAME}/)?{_LABEL_WORD}", "a key is like team or example.com/team")]
LabelValue = Annotated[
    str, _matching(f"({_LABEL_WORD})?", "a label has up to 63 letters and digits, with -, _ and . between them")
]
VariableName = Annotated[str, _matching(r"[A-Za-z_]\w*", "a variable's name has letters, digits and _")]
Text = Annotated[str, _requiring(lambda text: "{{" not in text, "Argo would take {{ for a template of its own")]
Image = Annotated[str, _matching(r"\w[\w.:/@+-]*", "an image is like registry.example.com/team/tensormill:1")]
Url = Annotated[str, _matching(r"https?://[\w.:\[\]-]+(/[\w./-]*)?", "give a URL, such as http://minio.storage:9000")]
Cpu = Annotated[str, _matching(r"\d+(\.\d+)?m?", "give cores, such as 2 or 500m")]
Bytes = Annotated[str, _matching(r"\d+(\.\d+)?([KMGT]i|[kMGT])", "give a number with its unit, such as 6Gi or 500M")]
