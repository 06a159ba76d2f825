"""Tell when a row's embedding lies far outside those that a network was trained on."""

import numpy as np

from rotorkit.data.model import Fitted
from rotorkit.data.rows import Rows, blocks, take_rows
from rotorkit.learn import feature_space as space
from rotorkit.learn.interface import Scores, Unlabelled
from rotorkit.nets.batches import balancing_weights, draw_rows
from rotorkit.nets.network import Network, embeddings, probabilities, restore

RANGE_ROWS = 512


def training_range(
    network: Network, x: Rows, y: np.ndarray, rng: np.random.Generator
) -> dict[str, np.ndarray]:
    """The arrays, to store beside the weights, that say where each class's embeddings lie."""
    rows = np.unique(draw_rows(balancing_weights(y), RANGE_ROWS, rng))
    embedded = embeddings(network, take_rows(x, rows))
    scaler = space.fit_scaler(embedded, may_be_empty=True)
    if not len(scaler["columns"]):
        return {}
    return scaler | space.fit_range(space.standardise(embedded, scaler), y[rows])


def score(fitted: Fitted, inputs: Unlabelled) -> Scores:
    """Class probabilities, and novelty if the model holds a `training_range`."""
    network = restore(fitted)
    if "reach" not in fitted.arrays:
        return Scores(probabilities(network, inputs.x))
    probability, novelty = [], []
    for block in blocks(inputs.x):
        embedded = embeddings(network, block)
        probability.append(probabilities(network.head, embedded))
        novelty.append(space.novelty(space.standardise(embedded, fitted.arrays), fitted.arrays))
    return Scores(np.concatenate(probability), np.concatenate(novelty))
