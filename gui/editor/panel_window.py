"""The canvas and its panels: making them, and which of them are in view."""

from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDockWidget, QMainWindow, QTabWidget, QWidget

from ..canvas.palette import Palette
from ..canvas.path_bar import PathBar
from ..canvas.view import Canvas
from ..document import Document
from ..playhead import Playhead
from ..viewers.sound import SoundPanel
from ..viewers.video import VideoPanel
from ..widgets import column, label, made
from .arrangement import LEAST_TIMELINE, Arrangement, Panels
from .guesses import Guesses
from .inspector import Inspector
from .links import Links
from .live_session import LiveSession
from .monitor import Monitor
from .result_dock import ResultDock
from .show_panel import ShowPanel
from .side_by_side import SideBySide
from .takes_panel import TakesPanel
from .transport import Transport
from .views import Views
from .worker import Worker

if TYPE_CHECKING:
    from .stage_panel import StagePanel

_AREA = Qt.DockWidgetArea
_LEAST_SIZE = 900, 360
_NO_STAGE = "Add the node 'Stage visuals' and wire it, to see the stage here."


class PanelWindow(QMainWindow):
    message = Signal(str)

    def __init__(self, document: Document) -> None:
        super().__init__(dockNestingEnabled=True)
        self.setWindowFlags(Qt.WindowType.Widget)
        self.setMinimumSize(*_LEAST_SIZE)  # In place of the docks' own, which would push the window past the screen.
        self.document, self.playhead, self.worker = document, Playhead(), Worker(self)
        self.second = SideBySide(document, self.playhead, self.worker)
        self.canvas, self.inspector = Canvas(document), Inspector(document)
        self.transport, self.views = Transport(self.playhead), Views(self, document, self.playhead, self.second)
        self.video, self.monitor, self.session = VideoPanel(self.playhead), Monitor(), LiveSession(self)
        self.guesses, self.panels = Guesses(), list[QDockWidget]()
        self.setCentralWidget(QWidget())
        self.path_bar, self.links, self.result = PathBar(self.canvas), Links(document), ResultDock(self)
        self.addDockWidget(_AREA.TopDockWidgetArea, self.result)
        column(self.guesses, self.path_bar, self.canvas, on=self.centralWidget(), grow=self.canvas, margin=0, gap=0)
        self.addToolBar(Qt.ToolBarArea.BottomToolBarArea, self.transport)
        self.setTabPosition(_AREA.AllDockWidgetAreas, QTabWidget.TabPosition.South)
        self.takes, self.show_panel = TakesPanel(document), ShowPanel(document, self.session, self.canvas)
        self.stage: StagePanel | None = None
        self._staged = False
        self.docks = self._add_panels()
        self.arrangement = Arrangement(self, self.docks, lambda: self.views.docks)
        self._connect_panels()

    def _add_panels(self) -> Panels:
        """In the order of the View menu."""
        sound = made(SoundPanel(self.playhead), minimumWidth=LEAST_TIMELINE)
        return Panels(
            palette=self._panel("Nodes", Palette(self.canvas), _AREA.LeftDockWidgetArea, shown=True),
            takes=self._panel("Takes", self.takes, _AREA.LeftDockWidgetArea),
            inspector=self._panel("Inspector", self.inspector, _AREA.RightDockWidgetArea, shown=True),
            video=self._panel("Video", self.video, _AREA.TopDockWidgetArea),
            sound=self._panel("Sound", sound, _AREA.BottomDockWidgetArea),
            monitor=self._panel("Monitor", self.monitor, _AREA.RightDockWidgetArea),
            labels=self._panel("Labels", QWidget(), _AREA.TopDockWidgetArea),
            stage=self._panel("Stage", label(_NO_STAGE, "faint", wrap=True), _AREA.TopDockWidgetArea),
            show=self._panel("Show", self.show_panel, _AREA.TopDockWidgetArea),
            result=self.result,
        )

    def _panel(self, title: str, widget: QWidget, area: Qt.DockWidgetArea, shown: bool = False) -> QDockWidget:
        dock = QDockWidget(title, self)
        dock.setObjectName(title)
        dock.setWidget(widget)
        heading = label(title, "heading")
        heading.setContentsMargins(8, 7, 8, 7)
        dock.setTitleBarWidget(heading)
        self.addDockWidget(area, dock)
        self.panels.append(dock)
        if not shown:
            dock.hide()
        return dock

    def _connect_panels(self) -> None:
        self.canvas.node_selected.connect(self.inspector.inspect)
        self.canvas.node_selected.connect(self._on_selection)
        self.canvas.level.following.connect(self.views.follow_node)
        self.canvas.port_clicked.connect(self.views.look_at)
        self.arrangement.watch(self.views.probe)
        self.views.added.connect(self.arrangement.watch)
        self.views.wanted.connect(self.arrangement.bring_forward)
        self.inspector.control_made.connect(lambda: self.arrangement.bring_forward(self.docks.show))
        self.inspector.entry_wanted.connect(self.canvas.level.enter)
        self.transport.label_wanted.connect(lambda: self.arrangement.bring_forward(self.docks.labels))
        self.worker.failed.connect(self.views.say)
        self.worker.failed.connect(self.message)
        for part in (self.canvas, self.views, self.inspector, self.takes, self.show_panel, self.links):
            part.message.connect(self.message)

    def present(self) -> None:
        """Show a newly opened patch: in its saved layout, whole, and playing from the start."""
        self.views.look_at(None)
        self.docks.labels.hide()
        self.result.dismiss()
        self.arrangement.restore(self.document.patch.editor.get("docks"))
        self.views.probe.hide()
        self.docks.monitor.setVisible(self.playhead.live)
        patch = self.document.patch
        self.docks.stage.setVisible(self._staged)
        self.docks.show.setVisible(self.playhead.live and bool(self._staged or patch.controls or patch.presets))
        self.arrangement.arrange()
        self.canvas.fit()
        self.canvas.setFocus()
        self.play_from_start()

    def play_from_start(self) -> None:
        if self.worker.busy:  # The views would show the previous take meanwhile.
            self.views.say("Computing…")
        self.playhead.seek(self.playhead.start)
        self.playhead.set_playing(True)

    def layout_entry(self) -> dict[str, Any]:
        """The docks' arrangement for the patch, if the user has made one. Otherwise it suits whoever opens it."""
        saved = self.arrangement.saved()
        return {"docks": saved} if saved or "docks" in self.document.patch.editor else {}

    def _on_selection(self, node: str) -> None:
        self.result.aim(self.document.plan, node)
        if node and not self.docks.inspector.isHidden():
            self.arrangement.bring_forward(self.docks.inspector)
        if node and node == self.result.writer:
            self.arrangement.bring_forward(self.result)

    def _follow_stage(self) -> None:
        """The stage's panel comes and goes with its node. It is made late, since it loads the renderer."""
        staged = bool(self.document.plan.of_type("stage"))
        if staged and not self.stage:
            from .stage_panel import StagePanel

            self.stage = StagePanel(self.document, self.session, self)
            self.stage.look_wanted.connect(self._reveal_stage)
            self.docks.stage.widget().deleteLater()
            self.docks.stage.setWidget(self.stage)
        if staged != self._staged:
            self._staged = staged
            self.docks.stage.setVisible(staged)

    def _reveal_stage(self) -> None:
        for name in list(self.document.plan.of_type("stage"))[:1]:
            self.canvas.reveal(name)

    def _offer_takes(self, shown: bool) -> None:
        self.arrangement.bring_forward(self.docks.takes) if shown else self.docks.takes.hide()
