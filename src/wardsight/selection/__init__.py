"""The feature selectors are scikit-learn estimators, which know nothing of video."""

from wardsight.core.extras import require_extra

require_extra("evaluate", __name__)
