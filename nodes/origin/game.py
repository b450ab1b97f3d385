"""Shapley values of the game on the bones that join different clusters."""

import math

import numpy as np

from ..kernels.compiled import bone_table, in_parallel, kernel, kernel_input


def shapley_values(differences: np.ndarray, bones: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each joint's value (frames, joints): the sum of the differences across its bones that cross clusters.

    This is the closed form for the game in which a coalition earns twice the weight of each such bone inside it.
    A frame without clusters gives a row of NaN.
    """
    differences, bones, labels = kernel_input(differences), bone_table(bones), kernel_input(labels, np.int8)
    if labels.ndim != 2 or differences.shape != (len(labels), len(bones)):
        raise ValueError(f"differences {differences.shape} do not fit labels {labels.shape} and {len(bones)} bones")
    values = np.empty(labels.shape)
    in_parallel(_sum_cut_bones, len(labels), differences, bones, labels, values, least=8192)
    return values


@kernel()
def _sum_cut_bones(
    start: int, stop: int, differences: np.ndarray, bones: np.ndarray, labels: np.ndarray, values: np.ndarray
) -> None:
    joints = labels.shape[1]
    for bone in range(len(bones)):
        if not (0 <= bones[bone, 0] < joints and 0 <= bones[bone, 1] < joints):
            raise ValueError("a bone ends at a joint that does not exist")
    for frame in range(start, stop):
        for joint in range(joints):
            values[frame, joint] = math.nan if labels[frame, joint] < 0 else 0.0
        for bone in range(len(bones)):
            a, b = bones[bone, 0], bones[bone, 1]
            if labels[frame, a] != labels[frame, b]:
                values[frame, a] += differences[frame, bone]
                values[frame, b] += differences[frame, bone]
