"""A user's functions of texts as a reward."""

import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from time import monotonic
from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers import PreTrainedConfig, PreTrainedTokenizerFast

from hf_seqgan.data.tokenization import decode_texts
from hf_seqgan.data.words import sample_of
from hf_seqgan.errors import InputError, TrainingError
from hf_seqgan.models.attributes import UNSTATED

MEASURING_SHARE, MIN_MEASURED = 0.02, 32

RewardFunction = Callable[..., Sequence[float | None]]
"""Takes a list of texts, and `attributes` or attribute columns by name if it wants them. None or NaN is no score."""

Row = tuple[Any, ...]
"""A text, and its attribute ids if any function reads them."""


class OwnReward:
    """Real rewards are slow, so `scored` remembers every value. Functions see attributes as in `attribute_values`."""

    def __init__(
        self,
        functions: RewardFunction | Sequence[RewardFunction],
        weights: Sequence[float] | None,
        tokenizer: PreTrainedTokenizerFast,
        config: PreTrainedConfig,
        attribute_values: list[list[Any]] | None = None,
        max_minutes: float | None = None,
    ) -> None:
        self.functions: Any = list(functions) if isinstance(functions, list | tuple) else [functions]
        if not all(map(callable, self.functions)):
            raise InputError("reward_function should be a function from texts to numbers, or a list of such functions.")
        self.weights = np.array(weights or [1] * len(self.functions), float)
        if len(self.weights) != len(self.functions) or not self.weights.any():
            raise InputError(f"reward_weights needs {len(self.functions)} numbers, one a function, not all zero.")
        self.tokenizer, self.config, self.max_minutes = tokenizer, config, max_minutes
        self.attribute_values = attribute_values or config.attribute_values
        self.names = [getattr(function, "__name__", type(function).__name__) for function in self.functions]
        self._keywords = [_keywords(function, ["attributes", *config.attribute_names]) for function in self.functions]
        self.scored: dict[Row, list[float]] = {}
        self._seconds, self._texts = 0.0, 0

    def rows(self, input_ids: Tensor, attribute_ids: Tensor) -> list[Row]:
        texts, ids = decode_texts(self.tokenizer, input_ids.tolist()), attribute_ids.tolist()
        return [(text, *row * any(self._keywords)) for text, row in zip(texts, ids, strict=True)]

    def values(self, rows: Sequence[Row]) -> np.ndarray:
        """(B, functions), with NaN where there is no score."""
        if new := [row for row in dict.fromkeys(rows) if row not in self.scored]:
            began, columns = monotonic(), [self._call(number, new) for number in range(len(self.functions))]
            self._seconds, self._texts = self._seconds + monotonic() - began, self._texts + len(new)
            self.scored |= dict(zip(new, np.stack(columns, 1).tolist(), strict=True))
        return np.array([self.scored[row] for row in rows])

    def affordable(self, count: int) -> int:
        """How many of `count` texts one measurement may score, within its share of `max_minutes`."""
        seconds = MEASURING_SHARE * 60 * (self.max_minutes or math.inf)
        return int(min(count, max(MIN_MEASURED, seconds * max(1, self._texts) / max(self._seconds, 1e-9))))

    def recall(self, scored: dict[Row, list[float]]) -> bool:
        """Take over a checkpoint's values, unless the functions now give others."""
        self.scored, some = {}, list(sample_of(list(scored), 8))
        if same := np.allclose(self.values(some), [scored[row] for row in some], rtol=1e-3, atol=0, equal_nan=True):
            self.scored = scored
        return same

    def total(self, values: np.ndarray) -> Tensor:
        """(B,): the weighted sum of the values as they are. No score counts as the worst of the batch."""
        weighted = torch.from_numpy(values * self.weights).float()
        worst = weighted.nan_to_num(nan=math.inf).amin(0)
        return weighted.where(~weighted.isnan(), worst.where(worst < torch.finfo().max, 0)).sum(1)

    def shares(self, values: np.ndarray, others: np.ndarray) -> np.ndarray:
        """(B,) from 0 to 1: the share of `others` that each row beats, as a weighted mean over functions.

        Only the order counts, so any scale will do. No score ranks last.
        """
        pairs = zip(self._signed(values).T, np.sort(self._signed(others).T), strict=True)
        beaten = [sum(np.searchsorted(known, own, side) for side in ("left", "right")) for own, known in pairs]
        return abs(self.weights) @ beaten / abs(self.weights).sum() / (2 * len(others))

    def _signed(self, values: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(values), -np.inf, values * np.sign(self.weights))

    def _call(self, number: int, rows: Sequence[Row]) -> np.ndarray:
        function, name, config = self.functions[number], self.names[number], self.config
        prompts = [[""] * len(rows)] * (list(_parameters(function))[:2] == ["prompts", "completions"])  # As in TRL.
        columns = {
            column: [None if row[1 + i] == UNSTATED else self.attribute_values[i][row[1 + i]] for row in rows]
            for i, column in enumerate(config.attribute_names if self._keywords[number] else ())
        }
        offered: dict[str, Any] = columns | {
            "attributes": [{c: columns[c][i] for c in columns} for i in range(len(rows))]
        }
        try:
            result = function(*prompts, [row[0] for row in rows], **{k: offered[k] for k in self._keywords[number]})
        except Exception as error:
            for half in (rows[: len(rows) // 2], rows[len(rows) // 2 :]) if len(rows) > 1 else ():
                self._call(number, half)  # Finds the text that it fails on.
            texts = repr(rows[0][0]) + f" and {len(rows) - 1:,} other texts" * (len(rows) > 1)
            raise TrainingError(f"The reward function {name} failed on {texts}: {error!r}") from error
        try:
            values = np.array([math.nan if value is None else float(value) for value in result])
        except (TypeError, ValueError, RuntimeError):
            values = np.empty(0)
        if len(values) != len(rows):
            raise TrainingError(f"The reward function {name} must return a number or None for each of a list of texts.")
        return values


def _parameters(function: RewardFunction) -> Mapping[str, inspect.Parameter]:
    try:
        return inspect.signature(function).parameters
    except ValueError:  # Compiled functions may have no signature.
        return {}


def _keywords(function: RewardFunction, offered: list[str]) -> list[str]:
    """Those that it names. As in TRL, one that takes any keyword gets each attribute column."""
    parameters = _parameters(function)
    takes_any = inspect.isroutine(function) and any(p.kind is p.VAR_KEYWORD for p in parameters.values())
    return [name for name in offered if name in list(parameters)[1:] or (takes_any and name != "attributes")]
