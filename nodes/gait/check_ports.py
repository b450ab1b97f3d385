"""The port type of the checks that a Granger model's assumptions hold."""

from dataclasses import dataclass

import numpy as np

from ...runtime.blocks import Block

CHECKS = ("stationary", "Gaussian", "Gaussian residuals")


@dataclass(slots=True, eq=False)
class Checks(Block):
    """One item for a whole data set. A series is one axis of one joint over one clip. The layout names the joints."""

    passed: np.ndarray
    """(items, joints, checks): the share of a joint's series that pass. NaN for a joint that never moves."""
    tested: np.ndarray
    """(items, joints): how many series were tested. Constant ones are not."""
    checks: tuple[str, ...] = CHECKS
    level: float = 0.05
    """The tests' significance level."""
