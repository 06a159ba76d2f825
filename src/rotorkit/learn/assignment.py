"""The linear assignment problem."""

import numpy as np

# SciPy is far quicker on large problems, but importing it takes longer than most adaptations.
_MOST_FOR_LAP = 300


def cheapest_pairs(costs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Ascending rows and their columns, as many pairs as the shorter side, at least total cost."""
    if max(costs.shape) > _MOST_FOR_LAP:
        from scipy.optimize import linear_sum_assignment

        return linear_sum_assignment(costs)
    from lap import lapjv

    columns = lapjv(costs.astype(float), extend_cost=True, return_cost=False)[0]
    return np.flatnonzero(columns >= 0), columns[columns >= 0]
