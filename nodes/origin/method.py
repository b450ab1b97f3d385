"""The three steps at the heart of the method, as nodes."""

from typing import Annotated, Literal

import numpy as np

from ...runtime.declare import node
from ...runtime.errors import KinepatchError
from ...runtime.parameters import Param
from ..ports import JointValues
from .clustering import spectral_clusters
from .game import shapley_values
from .ports import BodyGraph, Clusters, Origins
from .ranking import ranked
from .weights import body_graph, cosine_weights


@node
def graph_weighting(
    values: JointValues,
    *,
    epsilon: Annotated[
        float,
        Param("Differences below this count as alike. Larger is steadier, but misses faint movement.", "", 1e-9, 1e6),
    ] = 0.4,
    stretch: Annotated[float, Param("How much a difference grows between joints with no bone.", "×", 1, 100)] = 5.0,
    compare: Annotated[
        Literal["roots", "values", "cosine"],
        Param("Square roots keep a swinging limb in one cluster. The paper uses values. Cosine compares directions."),
    ] = "roots",
) -> BodyGraph:
    """Weigh each pair of joints by how alike they move.

    With d the difference between two joints, a bone weighs 1/(d + epsilon) and any other pair
    1/(stretch × d + epsilon). Any feature of the joints will do. For vectors, d is the length of their difference,
    and with `cosine` a bone weighs the cosine of their angle plus 1, and any other pair that over the stretch.
    """
    bones = values.header.layout.link_array
    if not len(bones):
        raise KinepatchError("these points have no bones between them. Put a joint_reducer after the source.")
    root = compare == "roots" and values.values.ndim == 2
    weights, differences = body_graph(values.values, bones, epsilon=epsilon, stretch=stretch, root=root)
    if compare == "cosine":
        if values.values.ndim == 2:
            raise KinepatchError("'cosine' compares vectors, such as velocities, and these are plain numbers.")
        weights = cosine_weights(values.values, bones, stretch)
    return BodyGraph(values.header, values.times, weights, differences)


@node
def spectral_cluster(
    graph: BodyGraph,
    *,
    clusters: Annotated[int, Param("The most clusters. A larger skeleton can take more.", "", 2, 64)] = 4,
    smallest: Annotated[int, Param("A part of this many joints or fewer is never split.", "joints", 1, 100)] = 5,
) -> Clusters:
    """Group the joints that move alike, by recursive normalised cuts (Shi and Malik).

    Source: Shi and Malik, "Normalized Cuts and Image Segmentation", 2000.
    """
    return Clusters(graph.header, graph.times, spectral_clusters(graph.weights, most=clusters, smallest=smallest))


@node
def shapley(
    graph: BodyGraph,
    clusters: Clusters,
    *,
    scale: Annotated[
        Literal["none", "max", "sum"], Param("Divide each frame's values by their largest, or by their sum.")
    ] = "none",
) -> Origins:
    """Rank joints by the movement that changes across them.

    A joint's Shapley value is the sum of the differences across its bones that lead into another cluster. The largest
    value marks the frame's origin, and a tie goes to the earlier joint.

    Source: Kolykhalova, Gnecco, Sanguineti, Volpe and Camurri, IEEE Transactions on Human-Machine Systems, 2020.

    Limits: the origin is a computed property of the movement, and its agreement with what viewers perceive is not
    established. A swing about the spine is given to the shoulder centre. In symmetric movement, small differences
    decide between left and right.
    """
    header = graph.header
    values = shapley_values(graph.differences, header.layout.link_array, clusters.labels)
    if scale != "none":
        divisor = values.max(axis=1) if scale == "max" else values.sum(axis=1)
        header, values = header._replace(unit=""), values / np.where(divisor > 0, divisor, 1)[:, None]
    return ranked(header, graph.times, values)
