"""The patch that is being edited, with its file and its undo history."""

import os
from pathlib import Path
from typing import Any

from msgspec.structs import replace
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from ..runtime.edits import rebase
from ..runtime.patch import FORMAT_VERSION, Patch, patch_text, save_patch
from ..runtime.plan import Plan


class Document(QObject):
    """Every edit replaces the whole patch, which is never changed in place. So undoing one is always exact."""

    changed = Signal()

    def __init__(self, patch: Patch | None = None, path: Path | None = None) -> None:
        super().__init__()
        self.history = QUndoStack(self)
        self.reset(patch or Patch(FORMAT_VERSION), path)

    def reset(self, patch: Patch, path: Path | None) -> None:
        """Start on another patch, with no history."""
        self.plan = Plan(patch, path)
        self.history.clear()
        self.changed.emit()

    @property
    def patch(self) -> Patch:
        return self.plan.patch

    @property
    def path(self) -> Path | None:
        return self.plan.file

    @property
    def folder(self) -> Path:
        """What the patch's paths are relative to."""
        return self.path.parent if self.path else Path()

    def stored_path(self, path: Path) -> str:
        """A file as the patch names it: relative to the patch, once that has a place."""
        try:
            return Path(os.path.relpath(path, self.folder) if self.path else path.absolute()).as_posix()
        except ValueError:  # On another drive.
            return path.absolute().as_posix()

    def apply(self, patch: Patch, title: str, gesture: str = "") -> None:
        """Make an edit that can be undone. Consecutive edits of the same `gesture` are undone as one.

        It raises KinepatchError, and changes nothing, if the patch is beyond the limits on size or nesting.
        """
        if patch_text(patch) != patch_text(self.patch):
            self.history.push(_Edit(self, Plan(patch, self.path), title, gesture))

    def save(self, path: Path, editor: dict[str, Any] | None = None) -> None:
        """Write the patch to this file, which becomes its own. `editor` adds to the patch's entry of that name."""
        patch = self.patch if path == self.path else rebase(self.patch, self.folder, path.parent)
        patch = replace(patch, editor=patch.editor | (editor or {}))
        save_patch(patch, path)
        self.plan = Plan(patch, path)
        self.history.setClean()
        self.changed.emit()

    def _become(self, plan: Plan) -> None:
        if self.path and plan.file != self.path:  # An edit from before the patch was saved elsewhere.
            plan = Plan(rebase(plan.patch, plan.file.parent if plan.file else Path(), self.folder), self.path)
        self.plan = plan
        self.changed.emit()


class _Edit(QUndoCommand):
    def __init__(self, document: Document, after: Plan, title: str, gesture: str) -> None:
        super().__init__(title)
        self._document, self._before, self._after, self._gesture = document, document.plan, after, gesture

    def id(self) -> int:
        return 1 if self._gesture else -1

    def mergeWith(self, other: QUndoCommand) -> bool:
        if not isinstance(other, _Edit) or other._gesture != self._gesture:
            return False
        self._after = other._after
        return True

    def redo(self) -> None:
        self._document._become(self._after)

    def undo(self) -> None:
        self._document._become(self._before)
