import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.utils.estimator_checks import check_estimator

from wardsight.actions.classifiers import FLOOR, Classifier, ClassifierName
from wardsight.fusion.probabilities import fused
from wardsight.selection import swarms
from wardsight.selection.entropy import EntropySelector, JointEntropyPCA
from wardsight.selection.fitness import SubsetErrors
from wardsight.selection.search import SwarmSelector
from wardsight.selection.serial import SerialFusion
from wardsight.training import estimators

SWARMS = [
    swarms.grey_wolf, swarms.bee_colony, swarms.particle_swarm, swarms.bat, swarms.bees, swarms.cuckoo,
    swarms.moth_flame,
]  # fmt: skip
PLANTED = 12


def planted(seed, rows=240, features=100):
    """Only the first features tell the four classes apart."""
    rng, truths = np.random.default_rng(seed), np.arange(rows) % 4
    X = rng.normal(size=(rows, features))
    X[:, :PLANTED] += rng.choice([-0.55, 0.55], (4, PLANTED))[truths]
    return X, truths


@pytest.mark.parametrize(
    "estimator",
    [
        *(SwarmSelector(swarm, population=4, iterations=2) for swarm in SWARMS),
        SwarmSelector(count=2, population=4, iterations=2),
        EntropySelector(2),
        JointEntropyPCA(3, 2),
        SerialFusion([EntropySelector(2), SwarmSelector(population=4, iterations=2, random_state=0)]),
    ],
)
def test_scikit_learn_s_estimator_checks(estimator):
    check_estimator(estimator, on_skip=None)


@pytest.mark.parametrize("swarm", SWARMS)
def test_each_swarm_beats_random_search_at_the_same_budget(swarm):
    def searched(moves):
        fitted = [SwarmSelector(moves, iterations=30, random_state=seed).fit(*planted(seed)) for seed in range(6)]
        assert {each.evaluations_ for each in fitted} == {20 * 31}
        purity = [each.support_[:PLANTED].mean() - each.support_[PLANTED:].mean() for each in fitted]
        return np.array([each.fitness_ for each in fitted]), np.mean(purity)

    (fitness, purity), (by_chance, chance_purity) = searched(swarm), searched(swarms.random_search)
    assert (fitness < by_chance).sum() >= 5
    assert purity > chance_purity


def test_the_second_stage_trades_features_against_error():
    kept = [
        SwarmSelector(alpha=alpha, iterations=30, random_state=0).fit(*planted(0)).support_.sum() for alpha in (0, 0.9)
    ]
    assert kept[1] < 0.8 * kept[0]
    assert SwarmSelector(swarms.bee_colony, count=17).fit(*planted(0)).support_.sum() == 17


def test_folds_by_person_give_no_credit_for_knowing_the_person():
    rng, people = np.random.default_rng(0), np.arange(400) // 25
    X, truths = rng.normal(size=(16, 200))[people] + rng.normal(size=(400, 200)), people // 4 % 2
    mixed, apart = (
        SwarmSelector(iterations=0, random_state=0).fit(X, truths, groups).error_ for groups in (None, people)
    )
    assert 2 * mixed < apart


@given(st.integers(0, 999))
def test_a_population_scores_as_its_members_do_alone(seed):
    X, truths = planted(seed, 60, 20)
    masks, folds = np.random.default_rng(seed).random((5, 20)) < 0.7, np.arange(60) % 3
    alone = [SubsetErrors(X[:, mask], truths, folds)(np.ones((1, mask.sum()), bool))[0] for mask in masks]
    assert SubsetErrors(X, truths, folds)(masks) == pytest.approx(alone, abs=1e-4)


def test_entropy_is_in_bits_and_ranks_the_features():
    X = np.column_stack([np.zeros(64), np.arange(64) % 2, np.arange(64) % 32, np.arange(64) % 4])
    selector = EntropySelector(2).fit(X)
    assert (selector.scores_, selector.get_support(True).tolist()) == (pytest.approx([0, 1, 5, 2]), [2, 3])


def test_the_classic_selection_keeps_500_and_then_356():
    X, truths = planted(0, 800, 900)
    X[:, -100:] = 0  # the paper's bare distance would keep these
    fitted = JointEntropyPCA().fit(X, truths)
    assert (len(fitted.columns_), fitted.transform(X).shape) == (500, (800, 356))
    assert fitted.columns_.max() < 800
    assert np.isin(np.arange(PLANTED), fitted.columns_).mean() > 0.9


def test_serial_fusion_joins_selections_and_drops_what_hardly_deviates():
    X, truths = planted(0)
    X[:, 20:40] *= 0.01
    fusion = SerialFusion([EntropySelector(30), SwarmSelector(count=30, random_state=0)]).fit(X, truths)
    offered = fusion.selectors_[0].get_support() | fusion.selectors_[1].get_support()
    assert offered[20:40].any()
    assert fusion.get_support().tolist() == (offered & (X.std(0) > 0.1)).tolist()


def test_the_sum_and_product_rules():
    members = np.log([[0.9, 0.1], [0.8, 0.2], [0.01, 0.99]])
    assert np.exp(fused(members, "sum")) == pytest.approx([0.57, 0.43])
    assert np.exp(fused(members, "product")) == pytest.approx(np.array([0.0072, 0.0198]) / 0.027)


@pytest.mark.parametrize("name", ClassifierName.__args__)
@pytest.mark.parametrize("labels", [(0, 1, 3), (1, 3)])
def test_each_classifier_learns_and_is_stored_as_plain_arrays(name, labels):
    X, y = make_classification(
        600, 12, n_informative=6, n_classes=len(labels), n_clusters_per_class=1, class_sep=2, random_state=0
    )
    X, truths = X.astype(np.float32), np.array(labels)[y]
    tensors = estimators.fit_classifier(name, X[:400], truths[:400], 4, seed=0).tensors()
    assert all(values.dtype.kind in "fi" for values in tensors.values())
    assert np.mean(Classifier.stored(tensors, 12, 4)(X[400:]).argmax(1) == truths[400:]) > 0.88
    with pytest.raises(ValueError, match=r"reshape"):
        Classifier.stored(tensors, 12, 5)


@pytest.mark.parametrize(
    ("name", "reference"),
    [
        ("bagged-trees", RandomForestClassifier(60, max_depth=24, class_weight="balanced", random_state=0)),
        ("weighted-knn", KNeighborsClassifier(10, weights=lambda distances: distances**-2)),
    ],
)
def test_stored_forms_give_scikit_learn_s_probabilities(name, reference):
    X, truths = planted(0, features=20)
    classifier = estimators.fit_classifier(name, X[:160], truths[:160], 4, seed=0)
    expected = reference.fit(classifier.prepared(X[:160]), truths[:160]).predict_proba(classifier.prepared(X[160:]))
    assert np.exp(classifier(X[160:])) - FLOOR == pytest.approx(expected, abs=1e-4)
