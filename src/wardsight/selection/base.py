"""The selectors that learn from labels share these base classes."""

from typing import Any

from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted

from wardsight.core.arrays import Bools


class Supervised(BaseEstimator):  # type: ignore[misc]
    """This base tells scikit-learn that `fit` needs `y`."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


class SupervisedSelector(SelectorMixin, Supervised):  # type: ignore[misc]
    """This is the base of selectors whose `fit` sets `support_`, the mask of the features to keep."""

    support_: Bools

    def _get_support_mask(self) -> Bools:
        check_is_fitted(self)
        return self.support_
