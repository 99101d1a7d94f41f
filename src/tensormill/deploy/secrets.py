"""Recognizes a secret in the cluster file, whose values are copied into the compiled pipeline for anyone to read."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

_SECRET_WORD = re.compile(
    r".*(TOKEN|SECRETS?|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|APIKEY|ACCESSKEY|SECRETKEY|PRIVATEKEY)"
    r"|KEYS?|PASS|PWD?|PAT|SAS|AUTH|AUTHORIZATION|COOKIE|CREDS|WEBHOOK"
)
_WHEREABOUTS = {"FILE", "PATH", "DIR", "NAME", "ARN", "ENDPOINT", "TYPE", "MODE"}
"""A name that ends in one of these tells where or what a secret is, as AWS_WEB_IDENTITY_TOKEN_FILE does."""
_SWITCHES = {"", "0", "1", "true", "false", "yes", "no", "on", "off"}
_SECRET_TEXT = re.compile(
    r"""
    ://[^\s/:@]*:\S*@                           # A password in a URL.
    | https?://[^\s/@]+@                        # A token in the user's place.
    | ^[^\s/:@]+:[^\s/@]+@(?!sha256:)           # A proxy without its scheme. An image's digest is none.
    | (?i:(password|pwd|secret|token|\bsig|signature|(api|access|account|private)[-_]?key)(=|"\s*:))
    | (?i:\bbearer\s+\S{8}|authorization[=:])
    | PRIVATE\ KEY-----
    | \beyJ[\w-]+\.[\w-]+\.                     # A JSON Web Token.
    | \b(AKIA|ASIA)[A-Z0-9]{16}\b               # Vendors mark their keys, so that scanners find them.
    | \b(hf_|gh[opsu]_|github_pat_|glpat-|xox[bp]-|sk-|AIza|ya29\.)(?=[\w-]*[A-Z])[\w-]{20}
    """,
    re.VERBOSE,
)


def places_in(settings: Mapping[str, Any]) -> list[str]:
    """The entries that seem to hold a secret, such as `env.HF_TOKEN`."""
    places = [place for place, text in _texts(settings, "") if _SECRET_TEXT.search(text)]
    if isinstance(variables := settings.get("env"), Mapping):
        places += [f"env.{name}" for name, value in variables.items() if _names_a_secret(str(name), str(value or ""))]
    return list(dict.fromkeys(places))


def _texts(value: Any, place: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield place, value
    elif isinstance(value, Mapping):
        for name, item in value.items():
            yield from _texts(item, f"{place}.{name}" if place else name)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _texts(item, place)


def _names_a_secret(name: str, value: str) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).upper().split("_")
    # A key in base64 may start with a slash too, but it has capitals and no dot.
    is_path = value.startswith("/") and (value.islower() or "." in value)
    if is_path or value.lower() in _SWITCHES or words[-1] in _WHEREABOUTS:
        return False
    return any(map(_SECRET_WORD.fullmatch, words))
