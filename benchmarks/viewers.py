"""The viewers' speed, with real repaints. Without a screen, set QT_QPA_PLATFORM=offscreen."""

import tracemalloc

import numpy as np
import pyqtgraph as pg
from PySide6.QtWidgets import QApplication, QHBoxLayout, QWidget

from harness import best_times, carried, read_motion, report
from kinepatch.gui.playhead import Playhead
from kinepatch.gui.theme import apply_theme
from kinepatch.gui.viewers.base import viewers_for
from kinepatch.nodes.origin.ports import Origins
from kinepatch.nodes.views.series import Period

PORTS = {
    "motion": "reducer.motion",
    "speed": "speed.values",
    "clusters": "cluster.clusters",
    "values": "shapley.origins",
    "origins": "filter.origins",
}
SHOWN = {"skeleton": "origins", "heat_map": "values", "curves": "speed", "timeline": "origins", "table": "origins"}
FRAMES = 120


def lengthened(block, minutes):
    frames = round(minutes * 60 * block.header.rate)
    return block[np.arange(frames) % len(block)].with_arrays({"times": np.arange(frames) / block.header.rate})


def side_by_side(widgets):
    window = QWidget()
    row = QHBoxLayout(window)
    for widget in widgets:
        widget.setFixedSize(420, 300)
        row.addWidget(widget)
    window.show()
    QApplication.processEvents()
    return window


def playing(seek, start):
    def play():
        for frame in range(FRAMES):
            seek(start + frame / 60)
            QApplication.processEvents()

    return play


def plain_plots(blocks):
    """The peer: a heat map and four curves as ordinary pyqtgraph plots, with no skeleton."""
    heat, curves = pg.PlotWidget(), pg.PlotWidget()
    times = blocks["speed"].times
    heat.addItem(pg.ImageItem(np.nan_to_num(blocks["values"].values), rect=(0, 0, times[-1], 20)))
    for values in blocks["speed"].values.T[:4]:
        curves.plot(times, values, autoDownsample=True)
    lines = [plot.addLine(x=0) for plot in (heat, curves)]
    return side_by_side([heat, curves]), lambda time: [line.setValue(time) for line in lines]


def measure(blocks, take):
    playhead, whole = Playhead(), Period.of(blocks["motion"])
    playhead.set_range(*whole, blocks["motion"].header.rate)
    playhead.seek(whole.end - 5)
    viewers = {name: viewers_for(Origins)[name](playhead) for name in SHOWN}
    for name, viewer in viewers.items():
        window = side_by_side([viewer])

        def show(viewer=viewer, name=name):
            viewer.show_block(blocks[SHOWN[name]], blocks)
            QApplication.processEvents()

        def zoom(viewer=viewer):
            for step in [*range(1, 11), *range(9, -1, -1)]:
                viewer.show_period(Period(whole.end - whole.length / 2**step, whole.end))
                QApplication.processEvents()

        first, again = (1e3 * best_times(show, rounds=rounds)[0] for rounds in (1, 3))
        line = f"{take}, {name}: opens in {first:.0f} ms, new data on screen in {again:.1f} ms"
        if hasattr(viewer, "show_period"):
            line += f", a zoom step in {1e3 * best_times(zoom, rounds=2)[0] / 20:.1f} ms"
        tracemalloc.start()
        show()
        print(f"{line}, {tracemalloc.get_traced_memory()[1] / 1e6:.1f} MB at the peak", flush=True)
        tracemalloc.stop()
        viewer.setParent(None)
    window = side_by_side([viewers[name] for name in ("skeleton", "heat_map", "curves")])
    peer_window, peer_seek = plain_plots(blocks)
    ours, peer = best_times(playing(playhead.seek, whole.end / 2), playing(peer_seek, whole.end / 2), rounds=3)
    report(f"{take}, a frame of skeleton, heat map and curves", 1e3 * ours / FRAMES, 1e3 * peer / FRAMES, "ms")
    print(f"{take}: {FRAMES / ours:.0f} frames a second (goal 60)")
    viewers["curves"].choose(blocks["speed"].names)
    (crowded,) = best_times(playing(playhead.seek, whole.end / 2), rounds=3)
    print(f"{take}, with every joint's curve: {FRAMES / crowded:.0f} frames a second")
    window.close()
    peer_window.close()


if __name__ == "__main__":
    app = QApplication([])
    apply_theme(app)
    short = {name: carried("origin", port, read_motion(None)) for name, port in PORTS.items()}
    for take, minutes in (("one minute", 1), ("one hour", 60)):
        measure({name: lengthened(block, minutes) for name, block in short.items()}, take)
