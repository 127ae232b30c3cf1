"""The worked values of the Res-TCN paper, and flu support."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pgmpy.factors.discrete import TabularCPD
from pgmpy.inference import VariableElimination
from pgmpy.models import DiscreteBayesianNetwork
from scipy.stats import poisson

import wardsight
from wardsight import Costs, InputError, flu_support, three_node_flu
from wardsight.api.flu import flu_network
from wardsight.evaluation.causal import causal_network, influences
from wardsight.evaluation.risk import reliability_bias, risk_bias
from wardsight.symptoms.flu import Evidence
from wardsight.symptoms.flu_tables import BUILTIN

HOUR = 3600


def test_the_paper_s_risks_and_biases():
    baseline, left, centre = (Costs().risk(*rates) for rates in ((0.837, 0.852), (0.876, 0.856), (0.796, 0.847)))
    assert (baseline, left, centre) == pytest.approx((0.311, 0.268, 0.357))
    assert (risk_bias(baseline, left), risk_bias(baseline, centre)) == pytest.approx((0.043, -0.046))
    assert reliability_bias(0.825, 0.881) == pytest.approx(0.056)
    assert Costs(miss=10).risk(0.9, 0.8) == pytest.approx(1.2)


def test_the_paper_s_probability_of_flu():
    assert three_node_flu(0.783, 0.817) == pytest.approx(0.800)
    assert three_node_flu(0.783, 0.817, risk=0.311) == pytest.approx(0.610, abs=5e-4)
    plain, penalised = (flu_support(coughs=1, seconds=9, network="three-node", risk=risk) for risk in (0, 1))
    assert 0.3 < plain.probability == pytest.approx(2 * penalised.probability)


def in_pgmpy(network, observed=()):
    """Each noisy observation becomes a child that was seen to be `yes`."""
    nodes = [(node.name, list(node.states), node.table, list(node.parents)) for node in network.nodes.values()]
    nodes += [(f"seen {i}", ["yes", "no"], np.stack([t, 1 - t], -1), list(of)) for i, (of, t) in enumerate(observed)]
    states, model = {name: own for name, own, *_ in nodes}, DiscreteBayesianNetwork()
    model.add_nodes_from(states)
    model.add_edges_from((parent, name) for name, *_, parents in nodes for parent in parents)
    for name, own, table, parents in nodes:
        names = {each: states[each] for each in (name, *parents)}
        sizes = [len(states[parent]) for parent in parents]
        model.add_cpds(TabularCPD(name, len(own), table.reshape(-1, len(own)).T, parents, sizes, names))

    def query(name, given):
        seen = {f"seen {index}": "yes" for index in range(len(observed))}
        return VariableElimination(model).query([name], given | seen, show_progress=False).values

    return query


@given(st.integers(0, 999), st.integers(5, 200))
def test_the_causal_network_agrees_with_pgmpy_both_ways(seed, rows):
    rng = np.random.default_rng(seed)
    attributes = {"view": [*"lcr", *rng.choice([*"lcr"], rows)], "pose": [*"sws", *rng.choice([*"sw"], rows)]}
    network = causal_network(attributes, rng.random(rows + 3) < 0.9, rng.random(rows + 3) < 0.7)
    reference = in_pgmpy(network)
    for name, known in (("match", {"view": "l"}), ("view", {"match": "no"}), ("pose", {"valid": "no", "view": "c"})):
        assert list(network.query(name, known).values()) == pytest.approx(reference(name, known))


def test_the_causal_network_finds_the_cohort_behind_the_errors():
    views = ["left", "centre"] * 200
    match = np.array([view == "left" or row % 4 == 1 for row, view in enumerate(views)])
    centre, left = influences(causal_network({"view": views}, np.ones(400, bool), match))
    assert (centre.match, left.match, centre.given_mismatch) == pytest.approx((0.5, 1, 1), abs=0.01)


def test_cohorts_that_go_together_do_not_hide_who_the_model_fails():
    cohorts = {"age": [*"aaaabbbbccccdddd"], "ward": [*"xxxxyyyyxxxxzzzz"], "view": [*"lf" * 8]}
    network = causal_network(cohorts, np.ones(16, bool), ~np.isin(np.arange(16), [12, 14]))
    assert network.query("match", {"age": "d"})["yes"] == pytest.approx(0.5, abs=0.05)
    assert network.query("age", {"match": "no"})["d"] > 0.85


@given(st.integers(0, 30), st.integers(0, 5), st.integers(1, 5000), st.integers(0, 30), st.sampled_from([None, 0, 1]))
def test_flu_inference_agrees_with_pgmpy(coughs, sneezes, seconds, heard, fever):
    flu, evidence = flu_network("bayesian", None), Evidence(coughs, sneezes, seconds, heard, 900, fever)
    expected = in_pgmpy(flu.network, flu.likelihoods(evidence))("condition", {})
    assert flu.support(evidence).probability == pytest.approx(expected[0])


def test_a_microphone_alone_is_a_poisson_count():
    [(_, table)] = flu_network("bayesian", None).likelihoods(Evidence(microphone_coughs=4, microphone_seconds=1800))
    expected = poisson.pmf(4, (np.array([3, 8, 20, 50, 0.05, 0.3, 2]) * 0.85 + 1) / 2)
    assert table[:, 0, 0, 0] == pytest.approx(expected / expected.max())


def chance(**evidence):
    return flu_support(**evidence).probability


def test_evidence_moves_the_chance_as_it_should():
    assert chance() == pytest.approx(0.02)
    assert chance(seconds=4 * HOUR) < chance(coughs=1, seconds=HOUR) < 0.02 < chance(coughs=1, seconds=60) < 0.15
    assert chance(coughs=1, seconds=600) < chance(coughs=8, seconds=600) < chance(coughs=8, seconds=600, fever=True)
    assert chance(temperature=36.6) == chance(fever=False) < 0.02 < chance(temperature=38.5)
    # Coughing cannot tell flu from a cold, however much of it there is.
    assert chance(coughs=5000, seconds=100 * HOUR) < 0.25


def test_a_cough_that_is_both_seen_and_heard_counts_about_once():
    both = chance(coughs=1, seconds=600, microphone_coughs=1, microphone_seconds=600)
    assert chance(coughs=1, seconds=600) < both < chance(microphone_coughs=4, microphone_seconds=600)


def test_every_number_in_the_tables_names_its_source_or_is_an_assumption():
    numbers = [line for line in BUILTIN.read_text().splitlines() if "=" in line.partition("#")[0]]
    assert len(numbers) > 20
    assert all("# assumption" in line or "# [Monto]" in line for line in numbers)


def test_a_user_s_tables_change_what_they_give(tmp_path):
    (tmp_path / "flu.toml").write_text("\ufeff[prevalence]\r\nflu = 0.3\r\n")
    assert chance(network=tmp_path / "flu.toml") == pytest.approx(0.3)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[prevalence]\nflu = 2", "prevalence.flu: Input should be less"),
        ("[prevalence]\nflu = 0.95", "add up to more than 1"),
        ("[prevalance]\nflu = 0.1", "prevalance: no such setting"),
        ("[prevalence]\nflu = 0,1", "not valid TOML.*line 2"),
    ],
)
def test_mistakes_in_the_tables_name_the_key(tmp_path, text, cause):
    (tmp_path / "flu.toml").write_text(text)
    with pytest.raises(InputError, match=cause):
        chance(network=tmp_path / "flu.toml")


@pytest.mark.parametrize("evidence", [{"coughs": 2}, {"coughs": -1, "seconds": 5}, {"temperature": 101.5}])
def test_impossible_evidence_is_refused(evidence):
    with pytest.raises(InputError):
        chance(**evidence)


@pytest.mark.parametrize(("flu", "words"), [("bayesian", "prevalence of 2.0%"), ("three-node", "three-node network")])
def test_the_report_gives_flu_support_as_a_screening_aid(sample, tmp_path, flu, words):
    events = list(wardsight.watch(sample, out=tmp_path, flu=flu))
    section = (tmp_path / "report.html").read_text().partition('id="flu"')[2]
    assert section.count("<th>Person") == len({event.person for event in events if event.label in ("cough", "sneeze")})
    assert words in section
    assert "not a diagnosis" in section


@pytest.mark.parametrize("fever", [36.6, "no"])
def test_only_true_is_a_fever(fever):
    with pytest.raises(InputError, match="True or False"):
        flu_support(fever=fever)
