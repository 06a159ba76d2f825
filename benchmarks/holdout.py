"""Choose the default model's votes on one real set, and score them on the other.

    python benchmarks/holdout.py        # rewrites its table in docs/studies/accuracy.md

Every view starts with one vote. In two passes, each is tripled or cut to a third if that raises the
mean adapted score of the set that chooses. The other constants stay as shipped.
"""

import logging
import os
from pathlib import Path

import numpy as np
import score
from accuracy import ROOT, SETS, Bench
from doc_tables import replace_table

import rotorkit as rk
from rotorkit.learn.prototype.constants import DEFAULT
from rotorkit.report.grid import Grid, as_markdown

SCENARIOS = ("speed", "skewed", "partial", "healthy")
STEP = 3


def measured_tasks(folder):
    """For each scenario, the features of each task's source, pool and test."""
    bench, recordings = Bench(), score.read_set(folder)

    def features(task):
        model = bench.trained(task.source, "linear")
        return [bench.replayed(rows, model) for rows in (task.source, task.pool, task.test)]

    return [[*map(features, score.tasks(recordings, scenario))] for scenario in SCENARIOS]


def scores(scenarios, votes):
    """The adapted balanced accuracy of each scenario, with these votes."""
    DEFAULT.views.update({k: DEFAULT.views[k]._replace(votes=v) for k, v in votes.items()})

    def adapted(source, pool, test):
        return rk.evaluate(rk.adapt(rk.pretrain(source), pool), test).content["balanced_accuracy"]

    return [100 * np.mean([adapted(*task) for task in tasks]) for tasks in scenarios]


def chosen_votes(scenarios, votes):
    best = np.mean(scores(scenarios, votes))
    for name in [view for view in votes if view != "plain"] * 2:
        for factor in (STEP, 1 / STEP):
            tried = votes | {name: factor * votes[name]}
            if (found := np.mean(scores(scenarios, tried))) > best:
                votes, best = tried, found
                break
    return votes


def main():
    logging.disable(logging.WARNING)
    sets = {name: measured_tasks(Path(os.environ["ROTORKIT_DATA"], name)) for name in SETS}
    equal = dict.fromkeys(DEFAULT.views, 1.0)
    choices = {"all equal": equal} | {
        f"chosen on {name}": chosen_votes(tasks, equal) for name, tasks in sets.items()
    }
    header = ["votes", *(f"{name[:3]} {scenario}" for name in SETS for scenario in SCENARIOS)]
    rows = [
        [title, *(f"{found:.1f}" for tasks in sets.values() for found in scores(tasks, votes))]
        for title, votes in choices.items()
    ]
    table = as_markdown(Grid(header, rows, "l" + "r" * (len(header) - 1)))
    print(table)
    replace_table(ROOT / "docs" / "studies" / "accuracy.md", "holdout", table)


if __name__ == "__main__":
    main()
