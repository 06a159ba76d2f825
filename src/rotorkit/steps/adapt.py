"""``adapt``: carry a model to another speed or load, without the target's labels."""

from dataclasses import replace

import numpy as np

from rotorkit.data import lineage
from rotorkit.data.history import logged
from rotorkit.data.model import Fitted, Model
from rotorkit.data.samples import AnyRows, Samples
from rotorkit.data.table import Table
from rotorkit.errors import RotorkitError, UsageError, choose
from rotorkit.learn import catalogue
from rotorkit.learn.interface import Adaptation, Unlabelled
from rotorkit.steps import inputs, screening, true_speeds
from rotorkit.steps.replay import replay

BALANCING = ("auto", "smote", "none")


def adapt(
    model: Model,
    target: AnyRows,
    *,
    method: str | None = None,
    source: AnyRows | None = None,
    labelled: AnyRows | None = None,
    balance: str = "auto",
    oracle_target_labels: bool = False,
    epochs: int | None = None,
    device: str = "auto",
    seed: int = 0,
) -> Model:
    """Adapt ``model`` to the ``target`` rows, whose labels are never read.

    ``method`` defaults to ``align`` for the default model, ``adda`` for networks and ``jda`` for
    classical models; the others are ``dann``, ``deepcoral``, ``mmd``, ``bda`` and ``easytl``. All
    but ``align`` need the labelled ``source`` rows. ``labelled`` holds a few target rows whose
    labels may be used. ``balance`` (``auto``, ``smote``, ``none``) evens out classes for networks.
    ``oracle_target_labels`` lets that balancing read the true labels, and marks every score.
    """
    name = _choose_method(model, method, has_source=source is not None)
    choose(dict.fromkeys(BALANCING), balance, "balancing")
    if oracle_target_labels and model.fitted.learner not in catalogue.NETWORKS:
        raise UsageError("--oracle-target-labels only steers the class balancing of networks")
    true = true_speeds.learnt(target, true_speeds.of_model(model))

    def bring(rows: AnyRows) -> Samples:
        rows = screening.fit_for_training(true_speeds.corrected(rows, true), model.channels)
        return inputs.in_canonical_order(replay(rows, model.recipe, model.channels))

    pool = bring(target if oracle_target_labels else _without_labels(target))
    given = {
        "source": source if catalogue.METHODS[name].needs_source else None,
        "labelled": labelled,
    }
    known = {role: bring(rows) for role, rows in given.items() if rows is not None}
    data = {role: inputs.labelled(rows, model.classes) for role, rows in known.items()}
    options = Adaptation(
        classes=model.classes,
        source=data.get("source"),
        labelled=data.get("labelled"),
        balance=balance,
        oracle=inputs.class_positions(pool, model.classes) if oracle_target_labels else None,
        seed=seed,
        epochs=epochs,
        device=device,
    )
    unlabelled = inputs.unlabelled(pool)
    fitted = catalogue.method(name).adapt(model.fitted, unlabelled, options)
    seen = [lineage.seen(rows.meta, labelled=True) for rows in known.values()]
    settings = {"method": name, "balance": balance, "epochs": epochs, "seed": seed}
    facts = _compare(model, fitted, unlabelled) | {
        "balance": balance,
        "seed": seed,
        "labelled_recordings": len(set(known["labelled"].meta["recording"])) if labelled else 0,
        "source_rpms": model.facts.get("adaptation", {}).get("source_rpms", model.rpms),
    }
    return replace(
        model,
        fitted=fitted,
        method=name,
        source_only=model.source_only or model.fitted,
        seen=Table.concat([model.seen, *seen, lineage.seen(pool.meta, labelled=False)]),
        rpms=tuple(sorted({*model.rpms, *inputs.speeds(pool.meta)})),
        marks=tuple(sorted({*model.marks, *(["oracle"] if oracle_target_labels else [])})),
        facts=model.facts | {"adaptation": facts, true_speeds.FACT: true},
        history=logged(
            "adapt", model, pool, *known.values(), **settings, oracle=oracle_target_labels
        ),
        path="",
    )


def _choose_method(model: Model, method: str | None, *, has_source: bool) -> str:
    name = method or choose(catalogue.MODELS, model.name, "model").method
    kind = choose(catalogue.METHODS, name, "method")
    if model.fitted.learner not in kind.learners:
        fitting = [n for n, k in catalogue.METHODS.items() if model.fitted.learner in k.learners]
        remedy = f"choose from {', '.join(fitting)}" if fitting else "start from the source model"
        raise RotorkitError(f"{model.where}: {name} cannot adapt this {model.name} model; {remedy}")
    if kind.needs_source and not has_source:
        raise UsageError(f"{name} needs the labelled source rows; add --source FILE")
    return name


def _without_labels(rows: AnyRows) -> AnyRows:
    return replace(rows, meta=rows.meta.assign(label=""))


def _compare(model: Model, adapted: Fitted, pool: Unlabelled) -> dict[str, object]:
    """What can be said without labels: how the pool's verdicts changed."""
    before, after = (
        catalogue.score(fitted, pool).probability.argmax(axis=1)
        for fitted in (model.fitted, adapted)
    )

    def counts(said: np.ndarray) -> dict[str, int]:
        totals = np.bincount(said, minlength=len(model.classes)).tolist()
        return dict(zip(model.classes, totals, strict=True))

    return {
        "agreement": float(np.mean(before == after)),
        "classes_before": counts(before),
        "classes_after": counts(after),
    }
