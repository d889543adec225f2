"""The model card of a text run. It shows column names and attribute values, and no text of the corpus."""

import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from huggingface_hub import ModelCardData

from hf_seqgan.models.attributes import attribute_line
from hf_seqgan.report.table import SOURCES, side_by_side

MAX_LISTED_VALUES = 30
_HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)
_INTRODUCTION = """# SeqGAN text generator

A generator of short synthetic text, trained with `hf_seqgan`: first by maximum likelihood (MLE), then by policy
gradient against a discriminator, as in [SeqGAN](https://arxiv.org/abs/1609.05473) (Yu et al. 2017). The generator is at
the root, its state after MLE in `mle/`, and the discriminator in `discriminator/`."""
_LIMITS = """## Limits

- Samples can repeat training text word for word, names and other personal details included. The model gives no
  guarantee of privacy, and its vocabulary holds words of the corpus.
- Samples imitate the corpus, with its biases. What they state need not be true."""
_ATTRIBUTE_LIMITS = """
- Every attribute value, and the number of training rows with each combination of values, is part of the model.
- A sample's attributes are what was requested. Its text may not express them."""


def model_card(
    info: Mapping[str, Any], attributes: Mapping[str, Sequence[str]], text_column: str, name: str | None = None
) -> str:
    """The run's `README.md`. `name` is its Hub repository; without one, the examples run inside its folder."""
    settings = without_paths(info.get("settings", {}))
    metadata = ModelCardData(
        library_name="transformers",
        pipeline_tag="text-generation",
        tags=["seqgan", "gan", "synthetic-data"],
        base_model=_hub_name(settings.get("generator_model")),
    )
    sections = [
        f"---\n{metadata.to_yaml()}\n---",
        _INTRODUCTION,
        _usage(attributes, text_column, name or ".", pretrained=bool(settings.get("generator_model"))),
        attributes and _attributes(attributes),
        info.get("evaluation") and _results(info["evaluation"]),
        settings and _training(settings, info.get("rows")),
        _LIMITS + (_ATTRIBUTE_LIMITS if attributes else ""),
    ]
    return "\n\n".join(section for section in sections if section) + "\n"


def without_paths(settings: Mapping[str, Any]) -> dict[str, Any]:
    """`settings` as they may be shared: a model is named only if it is on the Hub."""
    local = [key for key, value in settings.items() if key.endswith("_model") and value and not _hub_name(value)]
    return {**settings, **dict.fromkeys(local, "a local model")}


def _usage(attributes: Mapping[str, Sequence[str]], text_column: str, name: str, pretrained: bool) -> str:
    # `repr` keeps any value on one line, where it can end neither the string nor the code block.
    request = {
        column: max(values, key=bool) for column, values in list(attributes.items())[: None if pretrained else 1]
    }
    option = f", attributes={request!r}" if request else ""
    call, prompt = f"''{option}", ""
    if pretrained:
        lines = "".join(f" + {attribute_line(*item)!r}" for item in request.items())
        call = "prompt, tokenizer_encode_kwargs=as_given, return_full_text=False"
        prompt = f"prompt = write.tokenizer.bos_token{lines}\n"
        prompt += "as_given = {'add_special_tokens': False, 'split_special_tokens': False}\n"
    how = ", attributes are `column: value` lines in the order below" if pretrained and request else ""
    where = " Run these inside the model's folder." if name == "." else ""
    return f"""## Usage

With `hf_seqgan`, samples come as rows of the training table.{where}

```python
from hf_seqgan import SeqGAN

gan = SeqGAN.from_pretrained({name!r})
rows = gan.sample(5{option}, seed=0)
print(rows[{text_column!r}][:])
```

```bash
hf-seqgan sample {shlex.quote(name)} -n 5
```

With `transformers` alone{how}:

```python
from transformers import pipeline

write = pipeline('text-generation', {name!r}, trust_remote_code=True)
{prompt}for sample in write({call}, num_return_sequences=5):
    print(sample['generated_text'])
```"""


def _attributes(attributes: Mapping[str, Sequence[str]]) -> str:
    rows = []
    for column, values in attributes.items():
        rest = f" and {len(values) - MAX_LISTED_VALUES:,} more" if len(values) > MAX_LISTED_VALUES else ""
        rows.append([_literal(column), ", ".join(map(_literal, values[:MAX_LISTED_VALUES])) + rest])
    table = _table(["Column", "Values"], rows)
    return f"## Attributes\n\nRequest any of these, or none. `gan.attributes` lists every value.\n\n{table}"


def _results(evaluation: Mapping[str, Any]) -> str:
    verdict = evaluation["verdict"]
    rows = [
        [f"Label accuracy of {_literal(line.label)}" if line.is_attribute else line.label, *line.cells, line.meaning]
        for line in side_by_side(evaluation["scores"])
    ]
    paragraphs = [
        "## Results",
        " ".join([f"**{verdict['headline']}**", *verdict["details"]]),
        *(f"**Warning.** {warning}" for warning in verdict["warnings"]),
        _table(["", *SOURCES.values(), "Meaning"], rows),
        " ".join(evaluation["method"]),
    ]
    return "\n\n".join(paragraphs)


def _training(settings: Mapping[str, Any], rows: Mapping[str, int] | None) -> str:
    shown = [[f"`{key}`", _literal(value)] for key, value in settings.items() if value is not None]
    size = f"Rows: {rows['train']:,} for training and {rows['validation']:,} for validation.\n\n" if rows else ""
    return f"## Training\n\n{size}{_table(['Setting', 'Value'], shown)}"


def _hub_name(model: str | None) -> str | None:
    return model if model and _HUB_NAME.fullmatch(model) and not Path(model).exists() else None


def _literal(value: Any) -> str:
    """A table cell's code span, inside which nothing is markup."""
    text = repr(list(value) if isinstance(value, tuple) else value).replace("|", r"\|")
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}{text}{fence}"


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])
