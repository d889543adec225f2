from collections import Counter

import pytest
import torch

from hf_seqgan.sampling.mix import AttributeMix


@pytest.mark.parametrize("seed", range(6))
def test_open_columns_follow_the_matching_rows(seed):
    rng = torch.Generator().manual_seed(seed)
    table = torch.randint(3, (40, 3), generator=rng)
    wanted = table[:2].masked_fill(torch.rand(2, 3, generator=rng) < 0.6, -1)
    filled = AttributeMix.of(table).fill(wanted.repeat(10_000, 1), rng)
    for i, request in enumerate(wanted):
        matching = Counter(map(tuple, table[((table == request) | (request < 0)).all(1)].tolist()))
        drawn = Counter(map(tuple, filled[i::2].tolist()))
        assert drawn.keys() == matching.keys()
        assert all(abs(drawn[row] / 10_000 - count / matching.total()) < 0.02 for row, count in matching.items())


def test_an_unseen_combination_keeps_its_values_and_matches_what_it_can():
    mix = AttributeMix.of(torch.tensor([[0, 0, 5], [1, 1, 6]]))
    assert mix.fill(torch.tensor([[1, 0, -1], [0, 1, -1]]), torch.Generator()).tolist() == [[1, 0, 6], [0, 1, 5]]
