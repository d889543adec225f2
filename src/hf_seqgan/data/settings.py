"""How a corpus is read and prepared."""

import codecs
import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self

from hf_seqgan.errors import InputError
from hf_seqgan.settings import Settings, refuse_unknown, setting


@dataclasses.dataclass(kw_only=True)
class ReadingSettings(Settings):
    encoding: str | None = setting(None, "The encoding of text files that are not Unicode. By default it is detected.")
    sheet: str | None = setting(None, "The worksheet to read from a workbook.")
    header: bool = setting(True, "Whether CSV files and worksheets have a row of column names.")
    unit: Literal["line", "paragraph", "file"] = setting("line", "What makes one text in a text file.")
    dataset_config: str | None = setting(None, "The configuration to load from a Hub data set.")

    def __post_init__(self) -> None:
        super().__post_init__()
        try:
            codecs.lookup(self.encoding or "utf-8")
        except LookupError:
            raise InputError(f"Unknown encoding {self.encoding!r}. Common ones are utf-8, gbk and cp1252.") from None

    @staticmethod
    def take(keywords: dict[str, Any]) -> dict[str, Any]:
        """Move the reading settings out of `keywords`, to be passed on to a reader."""
        return {name: keywords.pop(name) for name in ReadingSettings.names() if name in keywords}


@dataclasses.dataclass
class TableSettings(ReadingSettings):
    text_column: str | None = setting(None, 'The column of texts. By default the only column, or the one named "text".')
    attribute_columns: tuple[str, ...] = setting((), "The columns whose values guide the text.")

    def __post_init__(self) -> None:
        self.attribute_columns = as_items(self.attribute_columns)
        super().__post_init__()

    @classmethod
    def of(cls, keywords: Mapping[str, Any]) -> Self:
        refuse_unknown(keywords, cls.names())
        return cls(**keywords)


@dataclasses.dataclass
class CorpusSettings(TableSettings):
    validation_share: float | None = setting(
        None, "The share of rows held out for validation. By default 5%, up to 2,000 rows.", gt=0, lt=1
    )
    validation_file: str | None = setting(None, "A file of validation rows, used instead of holding rows out.")
    seed: int = setting(0, "The seed of every random choice.", ge=0)
    remove_duplicates: bool = setting(False, "Keep one of each row that repeats both text and attributes.")
    min_characters: int = setting(1, "Drop texts with fewer characters.", ge=1)
    stop_words: tuple[str, ...] = setting((), "Words to remove from every text.")
    stop_words_file: str | None = setting(None, "A file of more words to remove, one a line.")
    split_longer_than: int | None = setting(None, "Split texts with more characters than this into sentences.", ge=0)
    value_map: tuple[str, ...] = setting((), "Attribute values to rename, each as OLD=NEW or COLUMN:OLD=NEW.")
    merge_spellings: bool = setting(True, "Join stray spellings of a value: another case or width, a final . or .0.")
    bins: tuple[str, ...] = setting((), "Numeric attributes to cut into ranges of about equal size, as COLUMN=COUNT.")

    def __post_init__(self) -> None:
        for name in ("stop_words", "value_map", "bins"):
            setattr(self, name, as_items(getattr(self, name)))
        for name in ("validation_file", "stop_words_file"):
            if isinstance(getattr(self, name), Path):
                setattr(self, name, str(getattr(self, name)))
        super().__post_init__()
        if self.validation_file and self.validation_share:
            raise InputError("Give either validation_file or validation_share, not both.")
        for item in self.value_map:
            if "=" not in item:
                raise InputError(f"value_map takes OLD=NEW or COLUMN:OLD=NEW, but got {item!r}.")
        for item in self.bins:
            column, _, count = item.rpartition("=")
            if not (column and count.strip().isdecimal() and 2 <= int(count) <= 1000):
                raise InputError(f"bins takes COLUMN=COUNT with a count from 2 to 1000, but got {item!r}.")


def as_items(value: Any) -> Any:
    """Accept what Python and YAML users write for a list: nothing, a lone string or a mapping."""
    if isinstance(value, Mapping):
        return [
            f"{key}:{item}" if isinstance(inner, Mapping) else f"{key}={item}"
            for key, inner in value.items()
            for item in (as_items(inner) if isinstance(inner, Mapping) else [inner])
        ]
    return () if value is None else [value] if isinstance(value, str) else value
