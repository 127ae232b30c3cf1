"""Grey-wolf selection on 720 x 768 features, beside mealpy driving a scikit-learn classifier at the same budget.

Needs `pip install mealpy`. Also runs every swarm beside random search.
"""

import time

import numpy as np
from mealpy import GWO, FloatVar
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid

from wardsight.selection import swarms
from wardsight.selection.search import SwarmSelector

ROWS, FEATURES, PLANTED, POPULATION, ITERATIONS, SEEDS = 720, 768, 60, 20, 10, 3


def data(seed):
    """Eight classes, and people with habits of their own. The first 720 rows are of 15 people."""
    rng, rows = np.random.default_rng(seed), np.arange(5 * ROWS)
    truths, people = rows % 8, rows // 48
    X = rng.normal(size=(len(rows), FEATURES)) + 0.4 * rng.normal(size=(people.max() + 1, FEATURES))[people]
    X[:, rng.permutation(FEATURES)[:PLANTED]] += 0.5 * rng.normal(size=(8, PLANTED))[truths]
    return X, truths, people


def ours(moves):
    def select(X, truths, people, seed):
        return SwarmSelector(moves, POPULATION, ITERATIONS, random_state=seed).fit(X, truths, people).support_

    return select


def peer(classifier):
    def select(X, truths, people, seed):
        def error(kept):
            return 1 - cross_val_score(classifier, X[:, kept], truths, groups=people, cv=GroupKFold(4)).mean()

        def fitness(position):
            return 0.2 * np.mean(position > 0) + 0.8 * error(position > 0) / with_all

        with_all, bounds = error(np.ones(FEATURES, bool)), FloatVar([-1] * FEATURES, [1] * FEATURES)
        problem = {"obj_func": fitness, "bounds": bounds, "minmax": "min", "log_to": None}
        return GWO.OriginalGWO(ITERATIONS, POPULATION).solve(problem, seed=seed).solution > 0

    return select


def main():
    names = "grey_wolf bee_colony particle_swarm bat bees cuckoo moth_flame random_search"
    contenders = {name: ours(getattr(swarms, name)) for name in names.split()}
    contenders |= {
        f"mealpy, {type(each).__name__}": peer(each)
        for each in (KNeighborsClassifier(), NearestCentroid(), GaussianNB())
    }
    print("| Search | Seconds | Features kept | Accuracy on new people |")
    for name, select in contenders.items():
        figures = []
        for seed in range(SEEDS):
            (X, truths, people), started = data(seed), time.perf_counter()
            kept = select(X[:ROWS], truths[:ROWS], people[:ROWS], seed)
            seconds, judge = (
                time.perf_counter() - started,
                LogisticRegression(alpha=20).fit(X[:ROWS, kept], truths[:ROWS]),
            )
            figures.append((seconds, kept.sum(), judge.score(X[ROWS:, kept], truths[ROWS:])))
        print("| {} | {:.3f} | {:.0f} | {:.1%} |".format(name, *np.mean(figures, 0)), flush=True)


if __name__ == "__main__":
    main()
