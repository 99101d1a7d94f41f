"""A view: how a feature's samples were turned into the rows that were counted."""

from dataclasses import dataclass, fields, replace

from tensormill.formats.documents import Json


@dataclass(frozen=True)
class View:
    """The default is the stored rows. Figures can be merged or compared only if their views are equal."""

    transform: str | None = None
    """The function's name and the digest of its module's source, as NAME@DIGEST."""
    mask: str | None = None
    skip_rows: int = 0
    horizon: int = 1
    relative_to: str | None = None
    relative_dims: tuple[int, ...] = ()
    by_step: bool = False
    """Whether each chunk that lies wholly within its episode is one row, so that each step has its own dimensions."""

    @property
    def has_chunks(self) -> bool:
        return self.horizon > 1 or self.relative_to is not None

    @classmethod
    def from_json(cls, recorded: Json | None) -> "View":
        view = cls(**recorded or {})
        return replace(view, relative_dims=tuple(view.relative_dims))

    def to_json(self) -> Json | None:
        """Only what differs from the default."""
        values = ((field, getattr(self, field.name)) for field in fields(self))
        return {field.name: value for field, value in values if value != field.default} or None

    def __str__(self) -> str:
        """The options that give it."""
        values = (self.to_json() or {}) | ({"relative_dims": ranges(self.relative_dims)} if self.relative_dims else {})
        return " ".join(f"--{name.replace('_', '-')} {value}" for name, value in values.items() if name != "by_step")


STORED = View()


def ranges(dims: tuple[int, ...]) -> str:
    """Sorted numbers, as `--relative-dims` takes them."""
    known = set(dims)
    firsts, lasts = [dim for dim in dims if dim - 1 not in known], [dim for dim in dims if dim + 1 not in known]
    return ",".join(
        f"{first}-{last}" if last > first else str(first) for first, last in zip(firsts, lasts, strict=True)
    )
