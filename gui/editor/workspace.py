"""Keeping the panels in step with the document and with what has been computed."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Qt, Signal

from ...nodes.body.rigs import UnknownBodyError
from ...runtime.engine.playback import Progress
from ...runtime.errors import MissingDownloadError
from ...runtime.patch import Port
from ...runtime.sheets import with_cells
from ..document import Document
from ..model.headings import node_title
from ..model.labels import plain_motions, reads_labels
from ..model.overlay import overlay_bodies, overlay_ports
from ..model.preview import EXCERPT_SECONDS, Preview, Snapshot
from ..model.sources import permissions_needed
from ..widgets import ask
from .assigning import Assigning
from .downloads import Downloads
from .media import Media
from .panel_window import PanelWindow

if TYPE_CHECKING:
    from .labels_panel import LabelsPanel


class Workspace(PanelWindow):
    shown = Signal()
    """A new result is on screen."""

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.snapshot, self._preview = Snapshot(), Preview()
        self.downloads, self._assigning = Downloads(self), Assigning(self, document)
        self.media = Media(document, self.playhead, self.docks.video, self.docks.sound)
        self._computed_from: object = None
        self._overlay: dict[str, Port] = {}
        self._allowed: set[str] = set()
        self._connect()

    @cached_property
    def labels(self) -> "LabelsPanel":
        """Made when it is first wanted, so that the first screen need not wait for pyqtgraph."""
        from .labels_panel import LabelsPanel

        panel = LabelsPanel(self.playhead)
        panel.blind.toggled.connect(self._on_labels_panel)
        panel.saved.connect(lambda: self.refresh() if reads_labels(self.document.plan) else None)
        self.docks.labels.setWidget(panel)
        return panel

    def _connect(self) -> None:
        self.document.changed.connect(self._on_edit)
        self.result.aimed.connect(self.refresh)
        self.second.changed.connect(self._on_second)
        self.second.shifted.connect(self._show_both)
        self._assigning.saved.connect(lambda: self.refresh(afresh=True))
        self.views.changed.connect(self._on_views)
        self.transport.chosen.connect(self.refresh)
        self.transport.label_wanted.connect(lambda: self.labels.ask_for_label())
        self.transport.analyse_wanted.connect(self._trim)
        self.takes.opened.connect(self._open_take)
        self.playhead.moved.connect(self._follow_playhead)
        self.inspector.remedy_wanted.connect(self._remedy)
        self.worker.finished.connect(lambda sides: self._show(*sides))
        self.worker.interim.connect(self._show)
        self.session.updated.connect(self._show_live)
        self.monitor.accepted.connect(self._use_proposal)
        self.docks.labels.toggleViewAction().toggled.connect(self._on_labels_panel, Qt.ConnectionType.QueuedConnection)
        self._assigning.message.connect(self.message)

    def refresh(self, afresh: bool = False) -> None:
        """Have the worker bring the viewers up to date. `afresh` drops all that was computed."""
        if afresh:
            self.worker.tidy(self._preview.close)
            self._preview = Preview()
            self.second.forget()
        plan, preview, time = self.document.plan, self._preview, self.playhead.time
        ports = self.views.ports(0)
        reducer = self._assigning.reducers(self.snapshot).get(self._assigning.node)
        ports |= set(filter(None, [*self._labelled_ports(), reducer]))
        self._overlay = overlay_ports(plan) if self.snapshot.video else {}
        ports |= set(self._overlay.values())
        take, performer = self.transport.take.currentText(), self.transport.performer.currentText()
        if plan.is_live != self.playhead.live:
            self.playhead.live = plan.is_live
            self.docks.monitor.setVisible(plan.is_live)
            self.playhead.set_playing(True)  # A pause would hold the other source's last picture.
        self._follow_stage()
        if afresh or not plan.is_live or not self._may_connect():
            self.session.stop()
        if not plan.is_live:
            interim, writer, beside = self.worker.hand_over, self.result.writer, self.second.job(self.views.ports(1))

            def look(report: Progress) -> tuple[Snapshot, Snapshot | None]:
                first = preview.look(plan, ports, take, performer, time, report, interim, writer)
                if beside:
                    interim(first)
                return first, beside(first, report) if beside else None

            self.worker.submit(look)
        elif self._allowed >= permissions_needed(plan):
            self.worker.cancel()
            self.worker.tidy(preview.close)
            self.session.performer = performer
            self.session.follow(plan, ports, self.stage.taps() if self.stage and self._staged else {})

    def read_again(self) -> None:
        """Read the take from its start, or go on with one that was cancelled."""
        self.refresh(afresh=self.worker.busy or not self.snapshot.unfinished)

    def _may_connect(self) -> bool:
        """A patch from someone else must not reach the network or a camera merely by being opened."""
        if new := sorted(permissions_needed(self.document.plan) - self._allowed):
            question = "\n".join(f"This patch {what}." for what in new)
            if ask(self, question, "Connect", "Not now") != "Connect":
                for say in (self.message.emit, self.views.say):
                    say("The patch is not connected. Press F5 to connect it.")
                return False
            self._allowed.update(new)
        return True

    def _show_live(self, snapshot: Snapshot) -> None:
        if (live := self.session.live) and snapshot.recording:
            ahead = max(span.delay for span in live.plan.spans(snapshot.span[2]).values())
            self.monitor.show_traffic(snapshot.recording.traffic, live.delay + ahead)
        if self.playhead.playing:  # A pause holds the last seconds still, to be looked through.
            self._show(snapshot)
            self.playhead.seek(self.playhead.end)
        self._assigning.open_with(snapshot, more_to_come=True)

    def _use_proposal(self, parameters: dict[str, Any]) -> None:
        self.document.set_node_parameters(self.document.plan.sources[0], parameters, "Use the proposed mapping")

    def _on_edit(self) -> None:
        # Moving a node or writing a note changes nothing that is computed.
        patch = self.document.patch
        plan, about_takes = self.document.plan, [patch.editor.get(key) for key in ("cells", "video_offsets")]
        show = patch.controls, patch.addresses, patch.presets, patch.fade
        computed_from = plan.steps, plan.problems, patch.views, patch.wires, show, about_takes
        if computed_from != self._computed_from:
            self._computed_from = computed_from
            self.views.follow_document()
            self.refresh()
        self.media.show_take(self.snapshot)

    def _on_views(self) -> None:
        self.canvas.mark_watched(self.views.probe.port if self.views.probed else None)
        self.refresh()

    def _on_second(self) -> None:
        self.arrangement.doubled = self.second.other is not None
        self.views.follow_document()
        self.arrangement.arrange()
        self._show_both()
        self.refresh()

    def _follow_playhead(self) -> None:
        for snapshot, playhead in ((self.snapshot, self.playhead), (self.second.snapshot, self.second.playhead)):
            (start, end), time = snapshot.excerpt, min(max(playhead.time, snapshot.span[0]), snapshot.span[1])
            if not self.worker.busy and not start + EXCERPT_SECONDS / 4 <= time <= end - EXCERPT_SECONDS / 4:
                self.refresh()

    def _show_both(self) -> None:
        """Bring up to date what depends on both sides."""
        first, second = self.snapshot, self.second.snapshot
        start, end, rate = self.second.span_with(first)
        held = first.unfinished and not self.playhead.playing  # It keeps its place while the take is read again.
        self.playhead.set_range(start, max(end, self.playhead.time) if held else end, rate)
        self.guesses.show_takes([each.recording for each in (first, second) if each.recording])
        self.views.show_snapshot(first)

    def _show(self, snapshot: Snapshot, second: Snapshot | None = None) -> None:
        recovered = self.snapshot.errors and not snapshot.errors
        if snapshot.recording is not self.snapshot.recording or recovered or self.snapshot.unfinished:
            self.message.emit(" ".join(snapshot.notes))  # In place of what was said of another take, or a past error.
        known, timings, takes = self.snapshot.errors, self.snapshot.micros_per_frame, self.snapshot.takes
        self.snapshot = snapshot
        self._show_takes(snapshot, is_new=snapshot.takes.keys() != takes.keys())
        self.transport.offer(self.transport.performer, snapshot.performers, snapshot.performer)
        self.second.offer(snapshot)
        self.second.snapshot = second or self.second.snapshot
        self._show_both()
        self.result.show_snapshot(snapshot)
        self._show_pictures()
        if not self.docks.labels.isHidden():
            self.labels.show_take(next(filter(None, map(snapshot.blocks.get, self._labelled_ports())), None))
        if (snapshot.micros_per_frame, snapshot.errors) != (timings, known) or not self.playhead.live:
            self.canvas.show_status(snapshot.micros_per_frame, snapshot.errors)
        self.inspector.take_glimpses(snapshot.glimpses)
        if snapshot.errors != known or not self.playhead.live:
            self.inspector.show_errors(snapshot.errors, self._remedies())
        self.media.show_take(self.snapshot)
        self.video.show_bodies(overlay_bodies(snapshot, self._overlay), snapshot.performer)
        if snapshot.video and self._overlay != overlay_ports(self.document.plan):
            self.refresh()
        self._follow_playhead()
        self.shown.emit()
        if new := next((name for name in snapshot.errors if snapshot.errors[name] != known.get(name)), None):
            self._point_out(new, first=new not in known)
        self._assigning.open_with(snapshot, self.playhead.live or self.worker.busy)

    def _show_takes(self, snapshot: Snapshot, is_new: bool) -> None:
        name = snapshot.recording.name if snapshot.recording else ""
        self.transport.offer(self.transport.take, list(snapshot.takes), name)
        if snapshot.takes:  # Not when the sheet cannot be read, since the panel is the way to another.
            self.takes.show_takes(snapshot)
            if is_new:
                self._offer_takes(len(snapshot.takes) > 1)

    def _open_take(self, name: str) -> None:
        self.transport.take.setCurrentText(name)
        self.refresh()
        self.playhead.seek(self.playhead.start)
        plan = self.document.plan
        if own := [dock for dock in self.views.kept if plan.output(dock.port).node not in plan.after_data_set()]:
            self.arrangement.bring_forward(own[0])

    def _trim(self, start: float, end: float) -> None:
        if recording := self.snapshot.recording:
            cells = {recording.name: {"start": f"{start:.3f}", "end": f"{end:.3f}"}}
            self.document.apply(with_cells(self.document.patch, cells), "Analyse a stretch")
            self._offer_takes(True)

    def _point_out(self, name: str, first: bool) -> None:
        """Tell of a node's new error, and lead to the way out of it."""
        cause = self.snapshot.causes.get(name)
        self.message.emit(f"{node_title(self.document.plan, name)}: {self.snapshot.errors[name]}")
        if first and (isinstance(cause, UnknownBodyError) or name in self.document.plan.sources):
            self.canvas.reveal(name if self.canvas.level.inside else name.partition("/")[0])
        if isinstance(cause, MissingDownloadError):
            self._remedy(name)

    def _labelled_ports(self) -> list[Port]:
        return [] if self.docks.labels.isHidden() else plain_motions(self.document.plan)

    @property
    def _is_blind(self) -> bool:
        return not self.docks.labels.isHidden() and self.labels.blind.isChecked()

    def _show_pictures(self) -> None:
        self.canvas.show_pictures({} if self._is_blind else self.snapshot.glimpses, self.playhead)

    def _on_labels_panel(self) -> None:
        """The patch's views and pictures show the computed origin, which would bias whoever labels."""
        labelling = not self.docks.labels.isHidden()
        for dock in self.views.docks:
            dock.setVisible(not self._is_blind)
        self._show_pictures()
        if labelling:
            self.labels.setFocus()
            self.refresh()
        else:
            self.labels.show_take(None)

    def _remedies(self) -> dict[str, str]:
        reducers = self._assigning.reducers(self.snapshot)
        lacking = (name for name, cause in self.snapshot.causes.items() if isinstance(cause, MissingDownloadError))
        return dict.fromkeys(reducers, "Assign markers…") | dict.fromkeys(lacking, "Download…")

    def _remedy(self, name: str) -> None:
        if isinstance(cause := self.snapshot.causes.get(name), MissingDownloadError):
            self.downloads.offer(cause, lambda: self.refresh(afresh=True))
        else:
            self._assigning.node = name
            self.refresh()

    def end_show(self) -> None:
        """Its stage, fades and faders are not the next patch's."""
        self._computed_from = None
        self.session.stop()
        if self.stage:
            self.stage.stage.close()

    def shut_down(self) -> None:
        self.docks.labels.toggleViewAction().blockSignals(True)  # Hiding with the window would start another job.
        self.playhead.set_playing(False)
        self.media.close()
        self.worker.tidy(self._preview.close)
        self.second.forget()
        self.worker.close()
        self.downloads.worker.close()
        self.end_show()
