import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from rotorkit.learn.assignment import cheapest_pairs


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (9, 1), (26, 26), (40, 7), (7, 40), (400, 5)])
def test_pairs_cost_what_scipy_finds_even_with_many_ties(shape):
    costs = np.minimum(np.random.default_rng(0).normal(1, 1, shape), 0).astype(np.float32)
    rows, columns = cheapest_pairs(costs)
    assert len(set(rows)) == len(set(columns)) == min(shape) and (np.diff(rows) > 0).all()
    assert costs[rows, columns].sum() == pytest.approx(costs[linear_sum_assignment(costs)].sum())
