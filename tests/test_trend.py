import numpy as np
from outbreaks import SPAN, false_alerts_a_month, share_flagged, simulated

from wardsight.symptoms.trend import trend_of


def test_a_tripled_rate_is_flagged_within_a_day_and_a_steady_one_seldom():
    rng = np.random.default_rng(1)
    assert share_flagged(rng, visitors=150, trials=60) >= 0.9
    assert false_alerts_a_month(rng, visitors=150, months=12) <= 1


def test_a_short_history_is_still_being_learnt_and_a_gap_is_no_evidence():
    hours, counts = simulated(np.random.default_rng(0), SPAN, 150, 0.1)
    lately, earlier = np.arange(SPAN) >= SPAN - 6 * 24, np.arange(SPAN) // 24 % 2
    assert trend_of(hours * lately, counts * lately).state == "learning"
    whole, gapped = trend_of(hours, counts), trend_of(hours * earlier, counts * earlier)
    assert gapped.state == "steady"
    assert 0.8 < gapped.baseline / whole.baseline < 1.25
