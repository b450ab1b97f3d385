"""The three steps at the heart of the method, as nodes."""

from typing import Annotated, Literal

import numpy as np

from ...runtime.declare import Purpose, node
from ...runtime.errors import KinepatchError
from ...runtime.parameters import Param
from ..body.skeleton import require_bones
from ..ports import JointValues
from ..signal.vectors import lengths
from .clustering import spectral_clusters
from .credit import inward_values, is_tree
from .game import shapley_values
from .ports import BodyGraph, Clusters, Origins
from .ranking import ranked
from .weights import body_graph, carried_along, cosine_weights


@node("Joints moving alike", Purpose.ORIGIN, "origin similarity weights")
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
    missing: Annotated[
        Literal["carry", "skip"],
        Param("A missing joint moves with its neighbour or, as in the paper, voids the frame."),
    ] = "carry",
) -> BodyGraph:
    """Weigh each pair of joints by how alike they move.

    With d the difference between two joints, a bone weighs 1/(d + epsilon) and any other pair
    1/(stretch × d + epsilon). Any feature of the joints will do. For vectors, d is the length of their difference,
    and with `cosine` a bone weighs the cosine of their angle plus 1, and any other pair that over the stretch.
    """
    require_bones(values.header.layout)
    bones = values.header.layout.link_array
    are_numbers, features = values.values.ndim == 2, values.values
    seen = ~np.isnan(features if are_numbers else features[..., 0])
    if missing == "carry" and not seen.all():
        features = carried_along(features, bones)
    if compare != "cosine":
        root = compare == "roots" and are_numbers
        weights, differences = body_graph(features, bones, epsilon=epsilon, stretch=stretch, root=root)
    elif are_numbers:
        raise KinepatchError("'cosine' compares vectors, such as velocities, and these are plain numbers.")
    else:
        weights, differences = cosine_weights(features, bones, stretch), lengths(_across(features, bones))
    gains = _across(features if are_numbers else lengths(features), bones)
    return BodyGraph(values.header, values.times, weights, differences, gains, seen)


def _across(values: np.ndarray, bones: np.ndarray) -> np.ndarray:
    return values.take(bones[:, 1], axis=1) - values.take(bones[:, 0], axis=1)


@node("Group the joints", Purpose.ORIGIN, "origin parts segments")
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


@node("Rank joints (Shapley)", Purpose.ORIGIN, "origin game theory leading importance")
def shapley(
    graph: BodyGraph,
    clusters: Clusters,
    *,
    credit: Annotated[
        Literal["inward", "ends"],
        Param("A bone counts where the movement along it begins or, as in the paper, at both ends."),
    ] = "inward",
    scale: Annotated[
        Literal["none", "max", "sum"], Param("Divide each frame's values by their largest, or by their sum.")
    ] = "none",
) -> Origins:
    """Rank joints by the movement that changes across them.

    With `ends`, a joint's Shapley value is the sum of the differences across its bones that lead into another cluster.
    That favours elbows and knees, which lie between two long bones. `inward` gives a bone's worth to its inner end, and
    passes it further in as far as the bone before turns with it. A bone within a cluster then counts for half. It
    needs a skeleton: a graph with loops is credited at both ends. The largest value marks the frame's origin.

    Source: Kolykhalova, Gnecco, Sanguineti, Volpe and Camurri, IEEE Transactions on Human-Machine Systems, 2020.

    Limits: the origin is a computed property of the movement, and its agreement with what viewers perceive is not
    established. In symmetric movement, small differences decide between left and right, and the certainty is low.
    """
    header, layout = graph.header, graph.header.layout
    is_inward = credit == "inward" and is_tree(layout)
    if is_inward:
        values, through = inward_values(layout, graph.differences, graph.gains, clusters.labels, graph.seen)
    else:
        values = np.where(graph.seen, shapley_values(graph.differences, layout.link_array, clusters.labels), np.nan)
    if scale != "none":
        divisor = np.fmax.reduce(values, axis=1) if scale == "max" else np.nansum(values, axis=1)
        header, values = header._replace(unit=""), values / np.where(divisor > 0, divisor, 1)[:, None]
    origins = ranked(header, graph.times, values)
    if is_inward:
        origins.bone = np.where(origins.origin >= 0, through[np.arange(len(through)), origins.origin], -1)
    return origins
