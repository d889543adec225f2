"""Self-checking dataclasses, from which flags, YAML keys and Python keywords are all made.

Modules that define settings import nothing heavy, so that `--help` is quick.
"""

import dataclasses
import difflib
import functools
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Self, get_type_hints

from hf_seqgan.errors import InputError


class _Help(str):
    """Carries the bounds too, since `HfArgumentParser` hands every key of a field's metadata to argparse."""

    bounds: dict[str, float]


def setting(default: Any, help: str, **bounds: float) -> Any:
    """Declare a field. `bounds` are any of `ge`, `gt`, `le` and `lt`; choices are a `Literal` annotation."""
    (text := _Help(help)).bounds = bounds
    return dataclasses.field(default=default, metadata={"help": text})


def refuse_unknown(names: Iterable[str], known: Iterable[str]) -> None:
    """Stop at the first name that is not a setting."""
    known = list(known)
    for name in names:
        if name not in known:
            hint = "".join(f" Did you mean {close}?" for close in difflib.get_close_matches(name, known, n=1))
            raise InputError(f"Unknown setting {name!r}.{hint}")


def declared_settings(cls: type) -> list[tuple[Any, Any]]:
    """The fields of `cls` that `setting` made, each with its type."""
    hints: dict[str, Any] = {}
    for base in reversed(cls.__mro__):
        if issubclass(base, Settings) and all(issubclass(parent, Settings) for parent in base.__mro__[:-1]):
            hints |= get_type_hints(base)
    return [
        (field, hints[field.name]) for field in dataclasses.fields(cls) if isinstance(field.metadata.get("help"), _Help)
    ]


@dataclasses.dataclass
class Settings:
    """Converts each value to its declared type and checks its bounds on creation."""

    def __post_init__(self) -> None:
        import pydantic

        for field, hint in declared_settings(type(self)):
            value = getattr(self, field.name)
            try:
                setattr(self, field.name, _adapter(hint, **field.metadata["help"].bounds).validate_python(value))
            except pydantic.ValidationError as error:
                reason = error.errors()[0]["msg"].removeprefix("Input ")
                raise InputError(f"{field.name} {reason}, but it is {value!r}.") from None

    @classmethod
    def names(cls) -> list[str]:
        return [field.name for field in dataclasses.fields(cls) if field.init]

    @classmethod
    def pick(cls, values: Mapping[str, Any]) -> Self:
        """Build from those of `values` that this class declares."""
        return cls(**{name: values[name] for name in cls.names() if name in values})


@functools.cache
def _adapter(hint: Any, **bounds: Any) -> Any:
    import pydantic

    config = pydantic.ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True)
    return pydantic.TypeAdapter(Annotated[hint, pydantic.Field(**bounds)], config=config)
