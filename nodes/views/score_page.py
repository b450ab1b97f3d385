"""The sections of a page that show how well people are told apart."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from ..gait.check_ports import Checks
from ..learning.score_ports import Ablation, Distances, Score
from . import page
from .charts import Heatmap
from .score_view import ablation_heatmaps, confusion_heatmap, distance_heatmap, in_words, score_columns

# Tables I and II of the paper: CCR, Davies–Bouldin and Dunn on its CMU data, and then on its Kinect data.
_PAPER_TITLES = [f"{data}: {score}" for data in ("CMU", "Kinect") for score in ("CCR", "Davies–Bouldin", "Dunn")]
_PAPER_METHODS = {
    "Granger graph": (0.9250, 0.4981, 1.8393, 0.8541, 0.5267, 1.7905),
    "Ahmed": (0.7705, 0.6617, 1.7051, 0.7273, 0.7219, 1.7225),
    "Jiang": (0.7149, 0.7387, 1.5104, 0.6948, 0.8345, 1.6372),
    "Krzeszowski": (0.8258, 0.6260, 1.8033, 0.8037, 0.6031, 1.8158),
    "Kwolek": (0.9046, 0.5639, 1.8652, 0.8520, 0.7692, 1.8627),
    "Sedmidubsky": (0.6854, 0.9410, 1.2757, 0.7609, 0.6914, 1.6630),
}
_PAPER_DISTANCES = {
    "total": (0.9250, 0.7051, 1.2057, 0.8541, 0.7523, 1.7266),
    "Frobenius": (0.8059, 0.5347, 1.6013, 0.7626, 0.5644, 1.6903),
    "max": (0.7556, 0.5150, 1.7429, 0.8032, 0.6044, 1.5359),
    "Jaccard": (0.6938, 0.9401, 0.9043, 0.7523, 1.1240, 1.3402),
    "Hamming": (0.6850, 0.7129, 1.3611, 0.7626, 0.8634, 1.4521),
    "row sum": (0.7873, 0.6441, 1.3608, 0.7217, 0.6251, 1.7114),
    "column sum": (0.7752, 0.5062, 1.7954, 0.7338, 0.6287, 1.7497),
    "spectral": (0.7727, 0.5551, 1.6330, 0.6710, 0.6598, 1.6607),
    "Ky-Fan": (0.7861, 0.4981, 1.8393, 0.6934, 0.5267, 1.7844),
    "Hilbert–Schmidt": (0.8390, 0.5793, 1.5488, 0.8206, 0.5901, 1.4889),
    "Mahalanobis": (0.8059, 0.5672, 1.5909, 0.8133, 0.5772, 1.7905),
}
_RIVALS = {
    "Ahmed": "20 distances between joints, and 16 angles",
    "Jiang": "4 distances: from the left elbow, hand, knee and ankle to the right one",
    "Krzeszowski": "how each of the 8 long bones turns from its parent, the step length and the height",
    "Kwolek": "the angles of the 8 long bones to the walker's axes, the step length and the height",
    "Sedmidubsky": "the angle at each elbow",
}
_OTHER_METHODS = {
    "Granger graph, published lasso": "the graph with the paper's fit: no ridge term, and each arrow 0 or 1",
    "Own choice of features": "the distances and angles that are set in this patch, and no published method",
    "Plain trajectories": "the joints' paths, with no model. A graph that scores as well has the advantage that it can "
    "be read",
}
_DISTANCES = {
    "total": "the differences of all arrows, added up",
    "frobenius": "the root of their summed squares, so that large differences count more",
    "max": "the largest difference of any one arrow",
    "jaccard": "how little of the two graphs is shared, as a share of what either has",
    "hamming": "how much of the two graphs is not shared, for each pair of joints",
    "row_sum": "the summed difference at the joint whose outgoing arrows differ most",
    "column_sum": "the same for incoming arrows",
    "spectral": "the size of the strongest pattern in the differences",
    "ky_fan": "the same, with the differences' signs dropped",
    "hilbert_schmidt": "another formula for Frobenius, so their scores are equal",
    "mahalanobis": "like Frobenius, but what varies a lot anyway counts less",
}
_WIDTH, _HEIGHT_SHARE = 480, 0.92
_MOST_IN_MATRIX = 24
"""The names of more people cannot be read along a matrix."""
_OPEN_MISTAKES = 12


def _meanings(meanings: Mapping[str, str], names: Collection[str]) -> list[str]:
    return [f"{_capital(in_words(name))}: {meaning}." for name, meaning in meanings.items() if name in names]


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def _heatmap(caption: str, heatmap: Heatmap) -> page.Html:
    return page.chart(caption, lambda width: heatmap.picture(width, _HEIGHT_SHARE * width), _WIDTH)


def _score_table(rows: Sequence[Score], caption: str, first: str, *last: str) -> page.Html:
    columns = score_columns(rows)
    figures = [title for title, column in columns.items() if column.dtype == float]
    chosen = {title: columns[title] for title in (first, *figures, *last)}
    cells = list(zip(*(column.tolist() for column in chosen.values()), strict=True))
    return page.table(list(map(_capital, chosen)), cells, caption)


def _paper_table(first: str, figures: Mapping[str, tuple[float, ...]], number: str) -> page.Html:
    rows: list[list[page.Cell]] = [[name, *numbers] for name, numbers in figures.items()]
    return page.table([first, *_PAPER_TITLES], rows, f"The paper's Table {number}, measured on other data")


def finding(rows: Sequence[Score]) -> str:
    """The first row's score, beside the best other row with the same classifier."""
    first, *others = rows
    if not first.scored:
        return "Nobody could be judged from another recording. That needs two people, and two recordings of one."
    judged = page.counted(int(first.confusion.any(axis=1).sum()), "person", "people")
    found = (
        f"“{first.name}” named the right walker, among {len(first.people):,}, in {first.ccr:.1%} of "
        f"{page.counted(first.scored, 'gait cycle')} from {judged}, judging from other recordings only."
    )
    alike = [row for row in others if row.classifier == first.classifier and row.scored]
    if not alike:
        return found + " No other method was scored with the same classifier." * bool(others)
    best = max(alike, key=lambda row: row.ccr)
    how = "higher" if best.ccr > first.ccr else "lower" if best.ccr < first.ccr else "the same"
    return f"{found} With the same classifier, “{best.name}” scored {how}: {best.ccr:.1%}."


def scores(rows: Sequence[Score]) -> page.Html:
    classifiers: dict[str, list[Score]] = {}
    for row in rows:
        classifiers.setdefault(row.classifier, []).append(row)
    names = {row.name for row in rows}
    meanings = [
        "CCR is the share of cycles given to the right person: 1 is perfect.",
        "Trust the CCR with the recording left out. With only one cycle left out, the other cycles of the same walk "
        "give the answer away. People with just one recording count in that figure only.",
        "Davies–Bouldin (lower is better) and Dunn (higher is better) say how far apart people lie, compared with "
        "how much each varies.",
    ]
    if len(classifiers) > 1:
        meanings.insert(0, "Compare methods within one table: the classifier alone changes a score.")
    if any("LDA" in name for name in classifiers):
        meanings.append("LDA (linear discriminant analysis) learns which differences tell people apart.")
    if any("neighbour" in name for name in classifiers):
        meanings.append("The nearest neighbour learns nothing: it names the person of the most similar cycle.")
    if any(row.distance == "dtw" for row in rows):
        meanings.append("DTW (dynamic time warping) lines two cycles up in time, and then measures how they differ.")
    rivals = (
        "The methods with authors' names are reconstructions from short descriptions, which rarely name the joints. "
        "Their scores here are no verdict on the originals. Each follows these signals through a cycle:"
    )
    source = (
        "The method is from Balazia, Hlaváčková-Schindler, Sojka and Plant, “Interpretable Gait Recognition by Granger "
        "Causality”. Their figures are from other walks, and they do not say how they tested or which form of the two "
        "indices they used, so compare loosely. Each of their graph's figures is that of its best distance."
    )
    return page.section(
        "How well people are told apart",
        *(
            _score_table(alike, f"These recordings, by {name}", "method", "distance")
            for name, alike in classifiers.items()
        ),
        page.bullets([*meanings, *_meanings(_OTHER_METHODS, names)]),
        *([page.paragraph(rivals), page.bullets(_meanings(_RIVALS, names))] if names & _RIVALS.keys() else []),
        page.paragraph(source),
        page.folded("Compare with the paper", _paper_table("Method", _PAPER_METHODS, "II")),
    )


def by_distance(rows: Sequence[Score]) -> page.Html:
    return page.section(
        "Which distance works best",
        page.paragraph("A distance is a way to measure how different two graphs are."),
        _score_table(rows, f"These recordings, by {rows[0].classifier}", "distance"),
        page.bullets(_meanings(_DISTANCES, {row.distance for row in rows})),
        page.folded("Compare with the paper", _paper_table("Distance", _PAPER_DISTANCES, "I")),
    )


def matrices(score: Score | None, distances: Distances | None) -> page.Html:
    people = score.people if score else distances.space.data.people if distances else ()
    about, figures, mistakes = [], [], []
    if distances:
        about.append("In the distances, pale means alike: a pale square on the diagonal is a person's own cycles. ")
        figures.append(("Distances", distance_heatmap(distances)))
    if score:
        about.append("In the confusions, everything off the diagonal is a mistake. A grey row was not scored.")
        counts = score.confusion if score.scored else score.confusion_leave_one_cycle_out
        protocol = f"with {'the recording' if score.scored else 'one cycle'} left out"
        figures.append((f"Confusions, {protocol}", confusion_heatmap(counts, people)))
        mistakes = _mistakes(counts, people, f"Who was mistaken for whom, {protocol}")
    if len(people) > _MOST_IN_MATRIX:
        about, figures = [f"A matrix of {len(people):,} people could not be read, so none is drawn."], []
    shown = page.grid((_heatmap(*each) for each in figures), 440)
    return page.section("Who resembles whom", page.paragraph(*about), shown, *mistakes)


def _mistakes(counts: np.ndarray, people: Sequence[str], caption: str) -> list[page.Html]:
    """A row for each person who was ever taken for another, the least recognised first."""
    right, totals = counts.diagonal(), counts.sum(axis=1)
    rows = []
    for who in sorted(np.flatnonzero(right < totals).tolist(), key=lambda who: right[who] / totals[who]):
        others = [other for other in np.argsort(-counts[who], kind="stable").tolist() if counts[who, other]]
        taken_for = ", ".join(f"{people[other]} ({counts[who, other]})" for other in others if other != who)
        rows.append([people[who], f"{right[who]} of {totals[who]}", taken_for])
    titles, rest = ["Person", "Cycles named rightly", "Taken for (cycles)"], rows[_OPEN_MISTAKES:]
    faultless = page.counted(int(np.count_nonzero(totals)) - len(rows), "person was", "people were")
    parts = [page.table(titles, rows[:_OPEN_MISTAKES], caption)] if rows else []
    if rest:
        parts.append(page.folded(page.counted(len(rest), "more person", "more people"), page.table(titles, rest)))
    return [*parts, page.paragraph(f"Of those scored, {faultless} never mistaken.")] if totals.any() else []


def ablation(result: Ablation) -> page.Html:
    about = (
        "The arrows between two joints are removed, and the scores measured again, for every pair. The darker a cell, "
        "the more the score suffers, and so the more that pair tells people apart. The palest cells lose nothing, or "
        "gain. On the diagonal, a joint's effect on itself is removed. The CCR here is the nearest neighbour's."
    )
    figures = [_heatmap(name, heatmap) for name, heatmap in ablation_heatmaps(result).items()]
    rows: list[list[page.Cell]] = []
    for each in result.maps:
        loss = np.triu(np.nan_to_num(each.loss)).round(9)
        for cell in np.argsort(-loss, axis=None, kind="stable")[:3]:
            one, other = divmod(int(cell), len(loss))
            if loss[one, other] > 0:
                pair = f"{result.names[one]} and {'itself' if one == other else result.names[other]}"
                rows.append([in_words(each.score), pair, float(loss[one, other])])
    if rows:
        figures.append(page.table(["Score", "Pair", "% lost"], rows, "The pairs that matter most"))
    shown = page.grid(figures, 440) if figures else page.paragraph("No score could be measured on these recordings.")
    return page.section("Which pairs of joints matter", page.paragraph(about), shown)


def checks(result: Checks) -> page.Html:
    about = (
        "The model assumes that each series (one joint along one axis, over one cycle) is stationary, which means that "
        "it does not drift, and Gaussian, which means that its values follow a bell curve. Residuals are what the "
        f"model fails to predict. Below are the shares of series that pass each test at the {result.level:g} level. "
        "Where they are low, the graphs can still tell people apart, but read single arrows with caution."
    )
    passed, tested = result.passed[0], result.tested[0]
    total = int(tested.sum())
    overall = (tested @ np.nan_to_num(passed) / (total or np.nan)).tolist()
    titles = ["Joint", *map(_capital, result.checks), "Series tested"]
    rows = [[name, *shares, int(n)] for name, shares, n in zip(result.names, passed.tolist(), tested, strict=True)]
    return page.section(
        "Do the model's assumptions hold?",
        page.paragraph(about),
        page.table(titles, [["All joints", *overall, total]]),
        page.folded("Each joint", page.table(titles, rows)),
    )
