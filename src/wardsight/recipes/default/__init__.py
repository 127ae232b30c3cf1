"""The `default` recipe runs a skeleton network on everyone, and an appearance network where that is unsure.

Their answers are fused and calibrated.
"""
