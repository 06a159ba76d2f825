"""The papers' classical models, on standardised features.

scikit-learn trains each one. Only its numbers are kept, and NumPy scores with them, so a model
file needs no pickle, loads at once, and gives the same answers after scikit-learn changes.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np

from rotorkit.data.model import Fitted
from rotorkit.errors import RotorkitError, choose
from rotorkit.learn import feature_space as space
from rotorkit.learn.feature_space import Arrays
from rotorkit.learn.interface import Labelled, Scores, Training, Unlabelled
from rotorkit.learn.thinning import thin

_NEIGHBOURS = 5
_LEVELS = 4  # of a tree, descended before rows that have reached a leaf are set aside


@dataclass(frozen=True)
class _Family:
    """``train(z, y, options)`` gives arrays, and ``probability(arrays, z)`` (rows, classes)."""

    train: Callable[[np.ndarray, np.ndarray, Training], dict[str, np.ndarray]]
    probability: Callable[[Arrays, np.ndarray], np.ndarray]
    most_rows: int = 200_000


def fit(data: Labelled, options: Training) -> Fitted:
    """Train the model named by ``options.model``. The order of the rows does not matter."""
    from sklearn.exceptions import ConvergenceWarning

    family = choose(FAMILIES, options.model, "classical model")
    present = np.unique(data.y)
    if len(present) < 2:
        raise RotorkitError("the training rows hold one class; a classifier needs two or more")
    x = np.asarray(data.inputs.x)
    order = space.canonical_order(x, space.fit_scaler(x))
    rows = thin(order, data.y, family.most_rows, f"rows for {options.model}")
    x, y = x[rows], np.searchsorted(present, data.y[rows])
    scaler = space.fit_scaler(x)
    z = space.standardise(x, scaler)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # the limit on epochs is a setting
        arrays = family.train(z, y, options)
    curves = {"loss": arrays.pop("loss")} if "loss" in arrays else {}
    arrays |= scaler | space.fit_range(z, y) | {"present": present}
    settings = {"model": options.model, "classes": len(data.classes)}
    return Fitted("classical", settings, arrays, curves)


def score(fitted: Fitted, inputs: Unlabelled) -> Scores:
    """Class probabilities and novelty of each row."""
    family = choose(FAMILIES, fitted.settings["model"], "classical model")
    probability = partial(family.probability, fitted.arrays)
    return space.scores(inputs.x, fitted.arrays, fitted.settings["classes"], probability)


def _train_logistic(z: np.ndarray, y: np.ndarray, options: Training) -> dict[str, np.ndarray]:
    from sklearn.linear_model import LogisticRegression

    model = LogisticRegression(max_iter=1000).fit(z, y)
    return {"weights0": model.coef_.T, "bias0": model.intercept_}


def _train_perceptron(z: np.ndarray, y: np.ndarray, options: Training) -> dict[str, np.ndarray]:
    from sklearn.neural_network import MLPClassifier

    model = MLPClassifier(max_iter=options.epochs or 500, random_state=options.seed).fit(z, y)
    arrays = {"loss": np.array(model.loss_curve_)}
    for layer, (weights, bias) in enumerate(zip(model.coefs_, model.intercepts_, strict=True)):
        arrays |= {f"weights{layer}": weights, f"bias{layer}": bias}
    return arrays


def _layers_probability(arrays: Arrays, z: np.ndarray) -> np.ndarray:
    logits = z @ arrays["weights0"] + arrays["bias0"]
    if "weights1" in arrays:
        logits = np.maximum(logits, 0) @ arrays["weights1"] + arrays["bias1"]
    if logits.shape[1] == 1:  # two classes share one logit
        logits = np.hstack([np.zeros_like(logits), logits])
    return space.softmax(logits)


def _train_neighbours(z: np.ndarray, y: np.ndarray, options: Training) -> dict[str, np.ndarray]:
    return {"rows": z.astype(np.float32), "y": y}


def _neighbours_probability(arrays: Arrays, z: np.ndarray) -> np.ndarray:
    """Each class's share of the nearest rows."""
    rows = arrays["rows"].astype(np.float64)
    halves, k = np.einsum("ij,ij->i", rows, rows) / 2, min(_NEIGHBOURS, len(rows))

    def vote(part: np.ndarray) -> np.ndarray:
        nearness, each = part @ rows.T, np.arange(len(part))
        nearness -= halves  # a.b - b.b / 2 falls as |a - b| grows
        votes = np.zeros((len(part), len(arrays["present"])))
        for _ in range(k):  # quicker than a partition, for so few
            nearest = nearness.argmax(axis=1)
            nearness[each, nearest] = -np.inf
            votes[each, arrays["y"][nearest]] += 1
        return votes / k

    return space.in_blocks(vote, z, 4 * len(rows))


def _train_tree(z: np.ndarray, y: np.ndarray, options: Training) -> dict[str, np.ndarray]:
    from sklearn.tree import DecisionTreeClassifier

    return _nodes([DecisionTreeClassifier(random_state=options.seed).fit(z, y)])


def _train_forest(z: np.ndarray, y: np.ndarray, options: Training) -> dict[str, np.ndarray]:
    from sklearn.ensemble import RandomForestClassifier

    model = RandomForestClassifier(n_estimators=100, random_state=options.seed, n_jobs=-1)
    return _nodes(model.fit(z, y).estimators_)


def _nodes(estimators: list[Any]) -> dict[str, np.ndarray]:
    """The nodes of all trees end to end. A leaf is its own child."""
    trees = [estimator.tree_ for estimator in estimators]
    sizes = [tree.node_count for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]])
    children = np.concatenate([np.c_[t.children_left, t.children_right] for t in trees])
    own, offset = np.arange(len(children))[:, None], np.repeat(roots, sizes)[:, None]
    return {
        "roots": roots,
        "children": np.where(children < 0, own, children + offset),
        "feature": np.concatenate([tree.feature for tree in trees]).clip(min=0),
        "threshold": np.concatenate([tree.threshold for tree in trees]),
        "shares": np.concatenate([tree.value[:, 0] for tree in trees]).astype(np.float32),
    }


def _trees_probability(arrays: Arrays, z: np.ndarray) -> np.ndarray:
    """The mean over trees of the class shares in the leaf that a row reaches."""
    feature, roots, children = arrays["feature"], arrays["roots"], arrays["children"].ravel()

    def descend(part: np.ndarray) -> np.ndarray:
        node = np.repeat(roots, len(part))  # tree by tree, so that its nodes stay in the cache
        row_start = np.tile(np.arange(len(part)) * part.shape[1], len(roots))
        leaf, walker = node.copy(), np.arange(len(node))
        while len(node):
            for _ in range(_LEVELS):
                values = part.take(row_start + feature.take(node))
                node = children.take(2 * node + (values > arrays["threshold"].take(node)))
            leaf[walker] = node
            moving = np.flatnonzero(children.take(2 * node) != node)
            node, row_start, walker = node.take(moving), row_start.take(moving), walker.take(moving)
        shares = arrays["shares"].take(leaf, axis=0).reshape(len(roots), len(part), -1)
        return shares.mean(axis=0, dtype=np.float64)

    return space.in_blocks(descend, np.ascontiguousarray(z, np.float32), 16 * len(roots))


def _train_machine(
    kernel: str, z: np.ndarray, y: np.ndarray, options: Training
) -> dict[str, np.ndarray]:
    """One machine per pair of classes, as ``weights`` (support vectors, pairs) and ``bias``."""
    from sklearn.svm import SVC

    most_steps = max(100_000, 100 * len(y))  # rounding can make libsvm circle its optimum for ever
    model = SVC(kernel=kernel, degree=3, coef0=1, gamma=1 / z.shape[1], max_iter=most_steps)
    model.fit(z, y)
    pairs = list(combinations(range(y.max() + 1), 2))
    owner = y[model.support_]
    weights = np.zeros((len(owner), len(pairs)))
    for pair, (a, b) in enumerate(pairs):
        weights[owner == a, pair] = model.dual_coef_[b - 1, owner == a]
        weights[owner == b, pair] = model.dual_coef_[a, owner == b]
    sign = -1 if len(pairs) == 1 else 1  # scikit-learn turns a single machine round
    return {
        "support": model.support_vectors_,
        "weights": sign * weights,
        "bias": sign * model.intercept_,
    }


def _gaussian_kernel(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.exp(space.squared_distances(a, b) / -a.shape[1])


def _cubic_kernel(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return (1 + a @ b.T / a.shape[1]) ** 3


def _machine_probability(
    kernel: Callable[[np.ndarray, np.ndarray], np.ndarray], arrays: Arrays, z: np.ndarray
) -> np.ndarray:
    """A softmax of each class's worst margin, so a class that wins all its pairs comes first."""
    classes = len(arrays["present"])
    a, b = np.triu_indices(classes, 1)

    def couple(part: np.ndarray) -> np.ndarray:
        margins = np.zeros((len(part), classes, classes))
        margins[:, a, b] = kernel(part, arrays["support"]) @ arrays["weights"] + arrays["bias"]
        against = np.where(np.eye(classes, dtype=bool), np.inf, margins - margins.mT)
        return space.softmax(against.min(axis=-1))

    return space.in_blocks(couple, z, len(arrays["support"]) + classes**2)


def _train_bayes(z: np.ndarray, y: np.ndarray, options: Training) -> dict[str, np.ndarray]:
    from sklearn.naive_bayes import GaussianNB

    model = GaussianNB().fit(z, y)
    return {"means": model.theta_, "variances": model.var_, "prior": model.class_prior_}


def _bayes_probability(arrays: Arrays, z: np.ndarray) -> np.ndarray:
    misfit = [
        ((z - mean) ** 2 / variance + np.log(variance)).sum(axis=1)
        for mean, variance in zip(arrays["means"], arrays["variances"], strict=True)
    ]
    return space.softmax(np.log(arrays["prior"]) - np.stack(misfit, axis=1) / 2)


def _machine(name: str, kernel: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> _Family:
    train, probability = partial(_train_machine, name), partial(_machine_probability, kernel)
    return _Family(train, probability, most_rows=20_000)  # its time grows as the square of this


FAMILIES = {
    "lr": _Family(_train_logistic, _layers_probability),
    "knn": _Family(_train_neighbours, _neighbours_probability),
    "cart": _Family(_train_tree, _trees_probability),
    "svm": _machine("rbf", _gaussian_kernel),
    "cubic-svm": _machine("poly", _cubic_kernel),
    "rf": _Family(_train_forest, _trees_probability),
    "ann": _Family(_train_perceptron, _layers_probability),
    "nb": _Family(_train_bayes, _bayes_probability),
}
