"""Plans that feed the gait reports and viewers."""

from kinepatch.runtime.engine.executor import Executor
from kinepatch.runtime.engine.playback import list_recordings
from kinepatch.runtime.patch import Port
from support import chain

_GRAPHS = ["clips.clips -> lags.clips", "lags.regressions -> lasso.regressions"]


def gait_plan(source=None, **report):
    return chain(
        "source.motion -> axes.motion",
        "source.motion -> clips.motion",
        "axes.motion -> clips.cut",
        *_GRAPHS,
        "clips.clips -> short.clips",
        "clips.clips -> checks.clips",
        "lasso.graphs -> distance.samples",
        "lasso.graphs -> classifier.samples",
        "lasso.graphs -> compare.samples",
        "lasso.graphs -> ablation.graphs",
        "short.clips -> plain.samples",
        "classifier.predictions -> scores.predictions",
        "plain.predictions -> both.predictions",
        "scores.scores -> both.earlier",
        "lasso.graphs -> report.graphs",
        "both.scores -> report.scores",
        "compare.scores -> report.by_distance",
        "distance.distances -> report.distances",
        "ablation.ablation -> report.ablation",
        "checks.checks -> report.checks",
        "source.motion -> report.motion",
        source=("source", source or {"synthetic": "walkers"}),
        axes="body_axes",
        clips="gait_cycles",
        lags="lag_builder",
        lasso="adaptive_lasso",
        short="shorten_clips",
        checks="assumption_checks",
        distance="distance",
        classifier="classifier",
        plain="classifier",
        compare="compare_distances",
        ablation="ablation",
        scores="evaluation",
        both=("evaluation", {"name": "Plain trajectories"}),
        report=("gait_report", report),
    )


def causality_plan(source=None, **windows):
    return chain(
        "source.motion -> axes.motion",
        "axes.motion -> clips.motion",
        *_GRAPHS,
        "lasso.graphs -> influence.graphs",
        "lasso.graphs -> report.graphs",
        "source.motion -> report.motion",
        "influence.drives -> report.drives",
        "influence.follows -> report.follows",
        source=("source", source or {"synthetic": "echo"}),
        axes="body_axes",
        clips=("sliding_windows", windows),
        lags="lag_builder",
        lasso="adaptive_lasso",
        influence="drive_and_follow",
        report="causality_report",
    )


def all_outputs(plan, most=None):
    """For each output, a whole block of each recording."""
    executor, seen = Executor(plan), {}
    for name, step in plan.steps.items():
        for output in step.type.outputs:
            streams = seen[f"{name}.{output.name}"] = {}
            executor.watch(
                Port(name, output.name), lambda b, s=streams: s.setdefault(b.header.recording.name, []).append(b)
            )
    source = plan.steps["source"].make()
    for recording in list_recordings(plan)[:most]:
        for block in source.read(recording, 10_000):
            executor.push(Port("source", "motion"), block)
    executor.finish()
    return {port: [blocks[0].join(blocks) for blocks in streams.values()] for port, streams in seen.items()}
