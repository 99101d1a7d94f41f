"""Command lines that can be pasted into a shell, whatever the names in them."""

import os
import shlex
from dataclasses import dataclass

from tensormill import storage
from tensormill.formats.documents import Json

Option = tuple[str] | tuple[str, str]


@dataclass(frozen=True)
class Shell:
    """Writes the commands about one input."""

    root: str
    typed: str
    """The input as the user gave it."""
    out: str
    """The folder under which the commands write."""

    def path(self, uri: str) -> str:
        """A place below the input, spelled as the input was."""
        rest = uri[len(self.root) :].lstrip("/")
        path = f"{self.typed.rstrip('/')}/{rest}" if rest else self.typed
        return f"./{path}" if path.startswith("-") else path

    def folder_for(self, uri: str, name: str) -> str:
        """Where a command about `uri` writes."""
        return "/".join(filter(None, (self.out, uri[len(self.root) :].strip("/"), name)))

    def command(self, why: str, name: str, argument: str, *options: Option) -> Json:
        words = ["tensormill", name, argument]
        for option in options:
            words += option
        return {"why": why, "command": " ".join(map(quoted, words))}


def out_folder(root: str, taken: list[str]) -> str:
    """`out/NAME`, unless that lies inside the input, where it could pass for a class folder."""
    name = storage.basename(root) or "data"
    folder = f"{root}-out" if storage.is_within(os.path.abspath("out"), root) else f"out/{name}"
    return f"{folder}-{len(taken) + 1}" if folder in taken else folder


def quoted(word: str) -> str:
    """What a terminal would act on, or cannot show, is written as bytes in the $'...' form of bash and zsh."""
    if word.isprintable():
        return shlex.quote(word)
    letters = (letter if letter.isprintable() and letter not in "\\'!" else _as_bytes(letter) for letter in word)
    return f"$'{''.join(letters)}'"


def _as_bytes(letter: str) -> str:
    return "".join(f"\\x{byte:02x}" for byte in letter.encode("utf-8", "surrogateescape"))
