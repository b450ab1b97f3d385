"""The Granger feature as a scikit-learn transformer."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from .lags import Selection
from .lasso import granger_graphs


@dataclass(eq=False, repr=False)
class GrangerFeatures(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turn clips (clips, frames, joints, components) into flat Granger graphs (clips, joints × joints).

    The parameters are those of `lag_builder` and `adaptive_lasso`, and the defaults those of the patch `gait`.
    Each graph comes from its own clip alone, so fitting learns nothing.
    """

    lag: int = 1
    select: Selection = "fixed"
    rule: str = "noise"
    strictness: float = 1.0
    penalty: float = 1e-4
    largest: float = 5.0
    ridge: float = 0.03
    unit_rms: bool = False
    edges: str = "weighted"
    self_edges: bool = True

    def fit(self, X: Any, y: Any = None) -> Self:
        self.n_joints_ = _clips(X).shape[2]
        return self

    def transform(self, X: Any) -> np.ndarray:
        # A grid often holds NumPy numbers, which the nodes' checks do not take.
        settings = {name: np.asarray(value).item() for name, value in self.get_params().items()}
        graphs = granger_graphs(_clips(X), **settings)
        return graphs.reshape(len(graphs), -1)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Names such as "left_knee>head", given the joints' names."""
        joints = range(self.n_joints_) if input_features is None else input_features
        return np.array([f"{source}>{target}" for source in joints for target in joints], dtype=object)


def _clips(given: Any) -> np.ndarray:
    clips = np.asarray(given, np.float64)
    if clips.ndim != 4 or not np.isfinite(clips).all():
        raise ValueError(f"X must be finite, with the shape (clips, frames, joints, components), not {clips.shape}")
    return clips
