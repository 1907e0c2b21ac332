"""Between a measure's own units and the shares in which gaps and tolerances are given."""

from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd

from evenhand.audits.text.kinds import AnyMeasure

Values = TypeVar("Values", float, np.ndarray, pd.Series)


class Scale(NamedTuple):
    zero: float
    size: float

    @classmethod
    def of(cls, measure: AnyMeasure, values: np.ndarray) -> "Scale":
        """Its range, or else the mean. Values of both signs could cancel, so that is the mean size."""
        if measure.range:
            return cls(measure.range[0], measure.range[1] - measure.range[0])
        return cls(0, float(np.abs(values).mean()) if values.any() else 1)

    def share(self, values: np.ndarray) -> np.ndarray:
        return (values - self.zero) / self.size

    def value(self, share: Values) -> Values:
        return self.zero + share * self.size
