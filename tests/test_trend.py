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


def test_hours_with_sound_are_compared_only_with_hours_with_sound():
    hours, counts = simulated(np.random.default_rng(0), SPAN, 150, 0.1)

    def trend(listening, factor=4):
        ways = np.array([~listening, listening])
        return trend_of(hours * ways, counts * ways * np.where(listening, factor, 1))

    ago = np.arange(SPAN)[::-1]
    assert trend_of(hours, counts * np.where(ago < 48, 4, 1)).state == "rising"
    assert trend(ago < 48).state == "learning"
    learnt = trend(ago < 14 * 24)
    assert learnt.state == "steady"
    assert 3 < learnt.baseline / trend_of(hours, counts).baseline < 5
    assert trend(ago < 14 * 24, factor=np.where(ago < 48, 16, 4)).state == "rising"
    assert trend((ago < 14 * 24) & (ago > 48)).state == "steady"
