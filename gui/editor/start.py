"""The first screen: shipped patches and recent files."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QGridLayout, QHBoxLayout, QPushButton, QScrollArea, QSizePolicy, QVBoxLayout, QWidget

from ...runtime.patch import load_patch
from ...runtime.registry import shipped_patches
from .. import theme
from ..model.memory import recent_files
from ..widgets import label, made, tip

_COLUMNS = 3


class StartScreen(QScrollArea):
    shipped_chosen = Signal(str)
    file_chosen = Signal(object)
    browse_wanted = Signal()
    new_wanted = Signal()

    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.cards: dict[str, QPushButton] = {}

    def rebuild(self) -> None:
        page, content = QWidget(), made(QWidget(), maximumWidth=1040)
        QHBoxLayout(page).addWidget(content)
        column = QVBoxLayout(content)
        column.setSpacing(10)
        title = label("Kinepatch")
        title.setStyleSheet("font-size: 30px; font-weight: 600")
        column.addStretch()
        column.addWidget(title)
        column.addWidget(label("See where a movement starts, and which joints drive which.", "faint"))
        column.addSpacing(8)
        column.addWidget(self._drop_zone())
        recent = [
            (path.name, str(path.parent)[-60:], partial(self.file_chosen.emit, path)) for path in recent_files()[:6]
        ]
        # The default patch and its relatives come first.
        names = sorted(shipped_patches().items(), key=lambda item: (not item[0].startswith("origin"), item[0]))
        shipped = [(name, load_patch(file).about, partial(self.shipped_chosen.emit, name)) for name, file in names]
        for heading, cards in (("Recent", recent), ("Start from a patch", shipped)):
            if cards:
                column.addSpacing(12)
                column.addWidget(label(heading, "heading"))
                grid = QGridLayout()
                for place, card in enumerate(cards):
                    grid.addWidget(self._card(*card), *divmod(place, _COLUMNS))
                for place in range(_COLUMNS):
                    grid.setColumnStretch(place, 1)
                column.addLayout(grid)
        column.addStretch(2)
        if old := self.takeWidget():
            old.deleteLater()
        self.setWidget(page)

    def _drop_zone(self) -> QWidget:
        zone = made(QWidget(), objectName="zone", minimumHeight=110)
        zone.setStyleSheet(
            f"#zone {{ border: 2px dashed {theme.LINE}; border-radius: 10px; background: {theme.PAPER}; }}"
        )
        row = QHBoxLayout(zone)
        row.addStretch()
        row.addWidget(label("Drop a recording here to see its origin of movement, or", "heading"))
        browse, new = QPushButton("Open a file…"), QPushButton("New patch")
        browse.setProperty("role", "primary")
        for button, signal in ((browse, self.browse_wanted), (new, self.new_wanted)):
            button.clicked.connect(signal)
            row.addWidget(button)
        row.addStretch()
        return zone

    def _card(self, title: str, text: str, act: Callable[[], None]) -> QPushButton:
        card = self.cards[title] = made(
            QPushButton(), accessibleName=title, toolTip=tip(text), cursor=Qt.CursorShape.PointingHandCursor
        )
        card.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        card.setFixedHeight(4 * self.fontMetrics().lineSpacing() + 20)
        card.clicked.connect(lambda: act())
        column = QVBoxLayout(card)
        column.setSpacing(2)
        for part in (label(title, "heading"), label(text, "faint", wrap=True)):
            part.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
            column.addWidget(part)
        column.addStretch()
        return card
