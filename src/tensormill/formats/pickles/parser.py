"""Reads a pickle as data. Nothing that it names is imported or called.

pickle.Unpickler is not safe even with an allow-list: a few bytes make it allocate gigabytes for its memo,
and a deeply nested key crashes the interpreter.
"""

import io
import pickle
import pickletools
import re
import struct
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from tensormill.errors import BadFileError, TensormillError
from tensormill.formats import limits
from tensormill.storage import Source

_WINDOW_BYTES = 1 << 16
_SMALLEST_BLOB = 1024


@dataclass(frozen=True, slots=True)
class Name:
    """A class or function that the pickle refers to, as `module.name`."""

    text: str


@dataclass(eq=False, repr=False, slots=True)
class Call:
    """An object that pickle would have built. A persistent reference has the name `persistent`."""

    name: str
    args: Any
    state: Any = None
    items: dict[Any, Any] | None = None
    appended: list[Any] | None = None


class Parsed(NamedTuple):
    value: Any
    names: set[str]
    persistent: list[Call]
    end: int


class IncompleteError(Exception):
    """The data ends before the pickle does."""


@dataclass(frozen=True, slots=True)
class Blob:
    """Bytes that were left in the file."""

    offset: int
    size: int


class PickleStream:
    """What pickletools needs of a file. It refuses to hand out more than `limits.PICKLE_BYTES` in all."""

    def __init__(self, source: Source, start: int, end: int) -> None:
        self._source, self._end = source, end
        self._window, self._window_start, self._at = b"", start, 0
        self._allowed_end = start + limits.PICKLE_BYTES

    def tell(self) -> int:
        return self._window_start + self._at

    def read(self, size: int) -> bytes:
        if self._at + size > len(self._window):
            self._fill(size)
        data = self._window[self._at : self._at + size]
        self._at += size
        return data

    def readline(self) -> bytes:
        while (end := self._window.find(b"\n", self._at)) < 0:
            held = len(self._window) - self._at
            if self.tell() + held >= self._end:
                return self.read(held)
            self._fill(min(2 * held + 1, self._end - self.tell()))
        return self.read(end + 1 - self._at)

    def bytes_or_blob(self, width: int) -> bytes | Blob:
        """A run of bytes after its length, which is `width` bytes long."""
        size = int.from_bytes(self.read(width), "little")
        return self.read(size) if size < _SMALLEST_BLOB else self.blob(size)

    def blob(self, size: int) -> Blob:
        """Pass over the next bytes."""
        if size < 0:
            raise ValueError(size)
        blob = Blob(self.tell(), size)
        self._at += size
        self._allowed_end += size
        return blob

    def _fill(self, size: int) -> None:
        start = self.tell()
        if start + size > self._end:
            self._window = b""
        elif start + size > self._allowed_end:
            what = "its pickle has too many bytes"
            raise limits.exceeded(self._source.uri, what, limits.PICKLE_BYTES, limits.SAVE_PLAINLY)
        else:
            self._window = bytes(self._source.read(start, min(max(size, _WINDOW_BYTES), self._end - start)))
        self._window_start, self._at = start, 0


def parse_several(uri: str, data: bytes, count: int) -> list[Parsed]:
    """The first pickles of some that follow each other. It raises `IncompleteError` if the data ends too soon."""
    stream = io.BytesIO(data)
    return [_parse(uri, stream, len(data), _OPCODES) for _ in range(count)]


def parse_in_place(
    source: Source, start: int, end: int, after_build: Callable[[Call, PickleStream], None] | None = None
) -> Parsed:
    """Long runs of bytes, which are the values of arrays, become `Blob`s. So the file may be larger than memory.

    `after_build` sees each object once it has its state, and may take bytes that follow it in the stream.
    """
    stream = PickleStream(source, start, end)
    opcodes = _OPCODES | {
        pickle.BINBYTES: ("BINBYTES", partial(PickleStream.bytes_or_blob, width=4)),
        pickle.BINBYTES8: ("BINBYTES8", partial(PickleStream.bytes_or_blob, width=8)),
        pickle.BYTEARRAY8: ("BYTEARRAY8", partial(PickleStream.bytes_or_blob, width=8)),
    }
    try:
        return _parse(source.uri, stream, end, opcodes, after_build and (lambda built: after_build(built, stream)))
    except IncompleteError:
        raise _cut_short(source.uri) from None


def _parse(
    uri: str,
    stream: io.BytesIO | PickleStream,
    end: int,
    opcodes: dict[bytes, tuple[str, Any]],
    after_build: Callable[[Call], None] | None = None,
) -> Parsed:
    machine = _Machine(uri, after_build)
    try:
        return Parsed(machine.run(stream, opcodes), machine.names, machine.persistent, stream.tell())
    except TensormillError:
        raise
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError, struct.error):
        if stream.tell() >= end:
            raise IncompleteError from None
        raise BadFileError(uri, "damaged: its pickle cannot be parsed. Write it again.") from None


def parse_whole(uri: str, data: bytes) -> Parsed:
    try:
        return parse_several(uri, data, 1)[0]
    except IncompleteError:
        raise _cut_short(uri) from None


def _cut_short(uri: str) -> BadFileError:
    return BadFileError(uri, "truncated: its pickle is cut short. Copy it again.", "truncated")


def as_dict(value: Any) -> dict[Any, Any] | None:
    """The items of a dict, or of an object that acts as one."""
    if isinstance(value, Call):
        if value.items is None and value.name in ("collections.OrderedDict", "collections.defaultdict"):
            return {}
        wrapped = value.state.get("data") if isinstance(value.state, dict) else None  # A UserDict.
        return value.items or (wrapped if isinstance(wrapped, dict) else None)
    return value if isinstance(value, dict) else None


_OPCODES: dict[bytes, tuple[str, Any]] = {
    op.code.encode("latin-1"): (op.name, op.arg.reader if op.arg else None) for op in pickletools.opcodes
}
_LITERALS = {
    *("INT", "BININT", "BININT1", "BININT2", "LONG", "LONG1", "LONG4", "FLOAT", "BINFLOAT"),
    *("STRING", "BINSTRING", "SHORT_BINSTRING", "UNICODE", "BINUNICODE", "BINUNICODE8", "SHORT_BINUNICODE"),
    *("BINBYTES", "BINBYTES8", "SHORT_BINBYTES", "BYTEARRAY8"),
}
_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False, "EMPTY_TUPLE": ()}


@dataclass
class _Machine:
    uri: str
    after_build: Callable[[Call], None] | None = None
    stack: list[Any] = field(default_factory=list)
    marks: list[int] = field(default_factory=list)
    names: set[str] = field(default_factory=set)
    persistent: list[Call] = field(default_factory=list)

    def run(self, stream: io.BytesIO | PickleStream, opcodes: dict[bytes, tuple[str, Any]]) -> Any:
        stack, read = self.stack, stream.read
        memo: dict[int, Any] = {}
        for _ in range(limits.PICKLE_STEPS):
            op, reader = opcodes[read(1)]
            arg: Any = reader(stream) if reader else None
            if op in _LITERALS:
                stack.append(arg)
            elif op == "MEMOIZE":
                memo[len(memo)] = stack[-1]
            elif op in ("BINPUT", "LONG_BINPUT", "PUT"):
                memo[arg] = stack[-1]
            elif op in ("BINGET", "LONG_BINGET", "GET"):
                stack.append(memo[arg])
            elif op == "TUPLE2":
                second = stack.pop()
                stack[-1] = (stack[-1], second)
            elif op == "STOP":
                return stack.pop()
            elif not self._build_container(op):
                self._build_object(op, arg)
        raise limits.exceeded(self.uri, "its pickle has too many steps", limits.PICKLE_STEPS, limits.SAVE_PLAINLY)

    def _take(self, count: int | None = None) -> list[Any]:
        """Pop `count` values, or all since the last mark."""
        start = self.marks.pop() if count is None else len(self.stack) - count
        if start < 0:
            raise IndexError
        taken = self.stack[start:]
        del self.stack[start:]
        return taken

    def _build_container(self, op: str) -> bool:
        stack = self.stack
        if op == "MARK":
            self.marks.append(len(stack))
            if len(self.marks) > limits.NESTING:
                raise limits.exceeded(self.uri, "its pickle is nested too deeply", limits.NESTING)
        elif op in _CONSTANTS:
            stack.append(_CONSTANTS[op])
        elif op in ("TUPLE", "TUPLE1", "TUPLE3", "FROZENSET"):
            stack.append(tuple(self._take(int(op[-1]) if op[-1].isdigit() else None)))
        elif op in ("EMPTY_LIST", "EMPTY_SET", "LIST"):
            stack.append(self._take() if op == "LIST" else [])
        elif op in ("APPEND", "APPENDS", "ADDITEMS"):
            values = self._take(1 if op == "APPEND" else None)
            target = stack[-1]
            if isinstance(target, Call):  # A deque, or a subclass of list.
                target.appended = target.appended or []
                target = target.appended
            target.extend(values)
        elif op in ("EMPTY_DICT", "DICT", "SETITEM", "SETITEMS"):
            values = self._take({"EMPTY_DICT": 0, "SETITEM": 2}.get(op))
            if op.endswith("DICT"):
                stack.append({})
            _set_items(stack[-1], values)
        else:
            return False
        return True

    def _build_object(self, op: str, arg: Any) -> None:
        stack = self.stack
        if op in ("GLOBAL", "STACK_GLOBAL", "INST"):
            text = ".".join(self._take(2) if op == "STACK_GLOBAL" else arg.split(" ", 1))[:200]
            self.names.add(text)
            stack.append(Call(text, tuple(self._take())) if op == "INST" else Name(text))
        elif op in ("REDUCE", "NEWOBJ", "NEWOBJ_EX", "OBJ"):
            function, *rest = self._take({"OBJ": None, "NEWOBJ_EX": 3}.get(op, 2))
            name = function.text if isinstance(function, Name) else "object"
            stack.append(Call(name, tuple(rest) if op == "OBJ" else rest[0]))
        elif op == "BUILD":
            state = stack.pop()
            stack[-1].state = state
            if self.after_build:
                self.after_build(stack[-1])
        elif op == "BINPERSID":
            stack.append(Call("persistent", stack.pop()))
            self.persistent.append(stack[-1])
        elif op == "DUP":
            stack.append(stack[-1])
        elif op == "POP_MARK" or (op == "POP" and self.marks and self.marks[-1] == len(stack)):
            self._take()
        elif op == "POP":
            stack.pop()
        elif op not in ("PROTO", "FRAME"):
            raise ValueError(op)


def _set_items(target: Any, values: list[Any]) -> None:
    if isinstance(target, Call):
        target.items = target.items or {}
        target = target.items
    if not isinstance(target, dict):
        raise TypeError
    for key, value in zip(values[::2], values[1::2], strict=True):
        # Hashing a tuple can take forever or overflow the stack, so such a key is kept by identity.
        target[Call("tuple", key) if isinstance(key, tuple) else key] = value


_FRAME = rb"(?:\x95.{8})?+"
_INTEGER = _FRAME + rb"(?:K.|M..|J....)"
_ITEM = 3 * _INTEGER + _FRAME + rb"\x86\x94" + _FRAME  # A key, two values, TUPLE2 and MEMOIZE.
_BATCH = rb"(?:\((?:" + _ITEM + rb")*+u|" + _ITEM + rb"s)"  # MARK, items and SETITEMS, or one item and SETITEM.
_PAIRS = re.compile(rb"\x80[\x04\x05]" + _FRAME + rb"\}\x94" + _BATCH + rb"*+" + _FRAME + rb"\.", re.DOTALL)


def pairs_by_integer(data: bytes) -> dict[int, tuple[int, int]] | None:
    """A dict from an integer to a pair of integers, in protocol 4 or 5, or None if the data is anything else.

    It is several times quicker than `parse_whole`. A pattern first proves that the data holds only 32-bit integers,
    pairs of them and one dict. Such data names no code, and is safe for Python's own unpickler.
    """
    if not _PAIRS.fullmatch(data):
        return None
    try:
        pairs: dict[int, tuple[int, int]] = pickle.loads(data)
    except (pickle.UnpicklingError, OverflowError):  # A frame's length is wrong.
        return None
    return pairs
