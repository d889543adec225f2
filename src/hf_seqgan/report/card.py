"""Model cards. A text run's shows column names and attribute values, and no text of the corpus."""

import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from huggingface_hub import ModelCard, ModelCardData

from hf_seqgan.models.attributes import attribute_line
from hf_seqgan.records import RunInfo
from hf_seqgan.report import table
from hf_seqgan.report.answers import headline

TEMPLATES = Path(__file__).parent / "templates"
_HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)


def text_card(
    info: RunInfo, attributes: Mapping[str, Sequence[str]], text_column: str, name: str | None = None
) -> ModelCard:
    """`name` is the run's Hub repository; without one, the examples run inside its folder."""
    base = info.get("settings", {}).get("generator_model")
    request = {column: max(values, key=bool) for column, values in list(attributes.items())[: None if base else 1]}
    tags, figures, selection = ["seqgan", "gan", "synthetic-data"], info.get("evaluation"), info.get("selection")
    return _card(
        "text_card.md",
        ModelCardData(
            library_name="transformers",
            pipeline_tag="text-generation",
            tags=tags,
            base_model=_hub_name(info["parent"] if "/" in info.get("parent", "") else base),
        ),
        info,
        attributes=attributes,
        text_column=text_column,
        name=name or ".",
        shell_name=shlex.quote(name or "."),
        request=request,
        prompt=[attribute_line(*item) for item in request.items()] if base else None,
        adversarial="seqgan" in figures["curves"] if figures else selection and selection["kept_step"],
        figures=figures,
        headline=headline,
        table=table,
    )


def image_card(info: RunInfo, shape: list[int]) -> ModelCard:
    data = ModelCardData(library_name="hf-seqgan", pipeline_tag="unconditional-image-generation", tags=["gan"])
    return _card("image_card.md", data, info, shape=shape)


def without_paths(settings: Mapping[str, Any]) -> dict[str, Any]:
    """`settings` as they may be shared: a model or tokenizer is named only if it is on the Hub."""
    named = [key for key, value in settings.items() if key.endswith(("_model", "tokenizer")) and value]
    return {**settings, **{key: _hub_name(settings[key]) or "a local one" for key in named}}


def _card(template: str, data: ModelCardData, info: RunInfo, **values: Any) -> ModelCard:
    # `repr` keeps any value on one line, where it can end neither a string nor a code block.
    values |= {"info": info, "settings": without_paths(info.get("settings", {})), "repr": repr, "literal": _literal}
    return ModelCard.from_template(data, template_str=(TEMPLATES / template).read_text(encoding="utf-8"), **values)


def _hub_name(name: Any) -> str | None:
    return name if isinstance(name, str) and _HUB_NAME.fullmatch(name) and not Path(name).exists() else None


def _literal(value: Any) -> str:
    """A table cell's code span, inside which nothing is markup."""
    text = repr(list(value) if isinstance(value, tuple) else value).replace("|", r"\|")
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}{text}{fence}"
