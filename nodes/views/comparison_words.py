"""A comparison in words: what to beware of, what was found, and a passage for a paper."""

from collections import Counter
from collections.abc import Iterator
from math import isnan

import numpy as np

from ...runtime.wording import capitalised, counted, listed, named
from ..body.skeleton import REGION_OF
from ..comparison.compare import Comparison, Contrast, Pair
from ..comparison.statistics import ALPHA
from ..comparison.study import Study
from ..comparison.summaries import SHARE

_MOST_NAMED = 5
_UNEQUAL_GAPS = 0.05
_ENOUGH_APART, _ENOUGH_PAIRS = 4, 6
_TITLES = {"origin_share": "time with an origin", "changes_per_minute": "changes of origin"}


def title(measure: str) -> str:
    """A measure as people say it."""
    if measure in REGION_OF or measure.startswith("region_"):
        measure = f"origin {'at' if measure in REGION_OF else 'in'} the {measure.removeprefix('region_')}"
    return _TITLES.get(measure, measure.removeprefix("mean_").replace("_", " "))


def shown_unit(study: Study, measure: int) -> tuple[float, str]:
    """A factor, and the unit that it gives."""
    return (100.0, "% of time") if study.units[measure] == SHARE else (1.0, study.units[measure])


def number(value: float) -> str:
    if isnan(value):
        return "–"
    text = f"{value:,.0f}" if 1e3 <= abs(value) < 1e7 else f"{value:.3g}"
    return text.replace("-", "−").replace("inf", "∞")


def p_value(p: float) -> str:
    """It is rounded away from 0.05, so that the figure and the verdict agree."""
    return "< 0.001" if p < 0.001 else f"= {min(p, 0.049) if p < ALPHA else p:.{3 if p < 0.1 else 2}f}"


def versus(study: Study, pair: Pair) -> str:
    return f"{study.groups[pair.a]} − {study.groups[pair.b]}"


def effect_name(pair: Pair) -> str:
    return "dz" if pair.paired else "g"


def interval(study: Study, contrast: Contrast) -> str:
    scale, test = shown_unit(study, contrast.measure)[0], contrast.test
    ends = "" if np.isnan(test.low) else f" [{number(scale * test.low)}, {number(scale * test.high)}]"
    return number(scale * contrast.difference) + ends


def verdict(contrast: Contrast) -> str:
    if isnan(contrast.p_adjusted):
        return "not tested"
    return f"{effect_name(contrast.pair)} = {number(contrast.test.effect)}, adj. p {p_value(contrast.p_adjusted)}"


def tested(comparison: Comparison) -> list[Contrast]:
    return [each for each in comparison.contrasts if not isnan(each.p_adjusted)]


def doubts(comparison: Comparison) -> list[str]:
    """What may explain a difference, or hide one. It is to be read before the finding."""
    study = comparison.study
    found = [*_unequal_setups(study), *_too_small(comparison), *_unequal_gaps(study), *_same_order(comparison)]
    if study.unused_dancers:
        advice = f"If '{study.unused_dancers}' names the dancers, call it dancer, or differences will seem too sure."
        found.append(f"Each take counts as independent. {advice}")
    return found


def _unequal_setups(study: Study) -> Iterator[str]:
    for place, (what, unit) in enumerate((("sensor", ""), ("frame rate", " Hz"), ("how much is seen", " joints"))):
        counts = [
            Counter(setup[place] for setup, own in zip(study.setups, study.group, strict=True) if own == group)
            for group in range(len(study.groups))
        ]
        if len({frozenset((kind, n / each.total()) for kind, n in each.items()) for each in counts}) > 1:
            mixes = (listed([f"{counted(n, 'take')} of {kind}{unit}" for kind, n in each.items()]) for each in counts)
            parts = "; ".join(f"{group} has {mix}" for group, mix in zip(study.groups, mixes, strict=True))
            yield f"The groups differ in {what}, which alone can make them differ: {parts}."


def _too_small(comparison: Comparison) -> Iterator[str]:
    study, small = comparison.study, {}
    for pair in comparison.pairs:
        own = [each.test for each in comparison.contrasts if each.pair is pair]
        n_a, n_b = max(int(each.n_a) for each in own), max(int(each.n_b) for each in own)
        if min(n_a, n_b) < _ENOUGH_PAIRS and not any(each.p_least <= ALPHA for each in own):
            a, b, count = study.groups[pair.a], study.groups[pair.b], counted(n_a, study.unit)
            small[pair] = f"{a} and {b} share {count}" if pair.paired else f"{a} has {count} and {b} has {n_b}"
    if small:
        which = "The groups are" if len(small) == len(comparison.pairs) else "Some groups are"
        sizes = named(list(small.values()), _MOST_NAMED, "; ")
        enough = f"It takes {_ENOUGH_PAIRS} who are in both groups, or {_ENOUGH_APART} in each with none in common."
        yield f"{which} too small for any result to be significant: {sizes}. {enough}"


def _unequal_gaps(study: Study) -> Iterator[str]:
    if "gap_share" in study.measures:
        gaps = study.values[:, study.measures.index("gap_share")]
        means = [gaps[study.group == group].mean() for group in range(len(study.groups))]
        if np.ptp(means) > _UNEQUAL_GAPS:
            parts = listed(
                [f"{mean:.0%} of the time in {name}" for name, mean in zip(study.groups, means, strict=True)]
            )
            yield f"The groups differ in how well they were tracked: the body is lost {parts}."


def _same_order(comparison: Comparison) -> Iterator[str]:
    study = comparison.study
    starts = dict(zip(zip(study.takes, study.group.tolist(), strict=True), study.starts, strict=True))
    for a, b, *_ in comparison.pairs:
        firsts = [starts[take, a] < starts[take, b] for take, group in starts if group == a and (take, b) in starts]
        if len(firsts) > 1 and len(set(firsts)) == 1:
            first, second = (study.groups[each] for each in ((a, b) if firsts[0] else (b, a)))
            yield f"In every take {first} comes before {second}, so a difference may come from that order."


def omissions(comparison: Comparison) -> Iterator[str]:
    study = comparison.study
    yield from study.notes
    for pair in (pair for pair in comparison.pairs if pair.left_out):
        why = "only one of the two groups" if pair.paired else "both groups, while most are in one"
        yield f"Left out of {versus(study, pair)}, for being in {why}: {named(pair.left_out)}."


def _direction(study: Study, contrast: Contrast) -> str:
    a, b = study.groups[contrast.pair.a], study.groups[contrast.pair.b]
    return f"higher in {a} than in {b}" if contrast.difference > 0 else f"higher in {b} than in {a}"


def finding(comparison: Comparison) -> str:
    study, tests = comparison.study, tested(comparison)
    found, count = [each for each in tests if each.is_significant], len({each.measure for each in tests})
    start = f"By {study.by}, {listed(study.groups)}"
    if not tests:
        return f"{start} could not be tested in any measure."
    if not found:
        return f"{start} differ significantly in none of {counted(count, 'measure')}."
    clearest = f"{title(study.measures[found[0].measure])}, which is {_direction(study, found[0])}"
    differing = len({each.measure for each in found})
    which = ", most clearly" if differing > 1 else ""
    return f"{start} differ in {differing} of {counted(count, 'measure')}{which}: {clearest}."


def passage(comparison: Comparison) -> str:
    """The design, the doubts and the result, ready for a paper."""
    study, tests = comparison.study, tested(comparison)
    sizes = [len(set(study.member[study.group == group])) for group in range(len(study.groups))]
    groups = listed([f"{name} ({counted(size, study.unit)})" for name, size in zip(study.groups, sizes, strict=True)])
    kinds = listed(sorted({"paired t-tests" if pair.paired else "Welch's t-tests" for pair in comparison.pairs}))
    unequal = any(not each.pair.paired and each.test.n_a != each.test.n_b for each in tests)
    corrected = " (of Student's p, where that was larger)" if unequal else ""
    averaged = ", averaging each one's takes in a group" if len(study.takes) > sum(sizes) else ""
    parts = [
        f"We compared {groups} with the {study.unit} as the unit{averaged}, by two-sided {kinds} with Holm's "
        f"correction over {counted(len(tests), 'test')}{corrected}.",
        *doubts(comparison),
    ]
    found = [each for each in tests if each.is_significant]
    parts += [_reported(study, each) for each in found[:_MOST_NAMED]]
    if more := len(found[_MOST_NAMED:]):
        parts.append(f"{counted(more, 'further difference')} {'were' if more > 1 else 'was'} significant.")
    elif len(found) < len(tests):
        parts.append(f"No {'other ' if found else ''}difference was significant at the {ALPHA:g} level.")
    return " ".join(parts)


def _reported(study: Study, contrast: Contrast) -> str:
    measure, test, sign = study.measures[contrast.measure], contrast.test, np.sign(contrast.difference)
    scale, unit = shown_unit(study, contrast.measure)
    name = f"Mean {title(measure)}" if measure.startswith("mean_") else capitalised(title(measure))
    low, high = sorted([sign * scale * test.low, sign * scale * test.high])
    amount = f"{number(abs(scale * contrast.difference))} {'percentage points' if scale != 1 else unit}".strip()
    size = "Cohen's dz" if contrast.pair.paired else "Hedges' g"
    details = f", t({number(test.df)}) = {number(abs(test.t))}, {size} = {number(abs(test.effect))}"
    return (
        f"{name} was {_direction(study, contrast)} by {amount} (95% CI {number(low)} to "
        f"{number(high)}{details if np.isfinite(test.t) else ''}, adjusted p {p_value(contrast.p_adjusted)})."
    )
