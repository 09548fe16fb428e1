"""The form in which another machine is added."""

from collections.abc import Callable

from PySide6.QtWidgets import QFileDialog, QWidget

from aiusagebar.text.language import _
from aiusagebar.text.machines import way_name
from aiusagebar.ui import theme
from aiusagebar.ui.settings.form import entry, line
from aiusagebar.ui.widgets.controls import Button, Segments, Switch
from aiusagebar.ui.widgets.labels import Note
from aiusagebar.ui.widgets.layout import column, row

_EXAMPLES = {"ssh": "me@server", "command": "docker exec box usagectl", "folder": "~/Dropbox/AIUsageBar"}


def _about(way: str) -> tuple[str, str]:
    """Returns the name of the field for this way, and what the user should know of it."""
    return {
        "ssh": (
            _("Host"),
            _("Your own ssh configuration is used. It must sign in without asking, and usagectl must be there."),
        ),
        "command": (_("Command"), _("A command that starts usagectl on the other machine, such as in a container.")),
        "folder": (
            _("Folder"),
            _(
                "One that Dropbox, iCloud or Syncthing keeps in step. Add it on each machine. "
                "Agents cannot be held or stopped through it."
            ),
        ),
    }[way]


class MachineForm(QWidget):
    def __init__(self, save: Callable[[str, str, str, bool], object], cancel: Callable[[], object]) -> None:
        """Builds the form. It calls `save` with the name, the way, the target and whether to share titles."""
        super().__init__()
        self._save = save
        self._name, self._target = entry(_("Name"), width=260), entry(_("Host"), width=260)
        self._way = Segments(_("Reached by"), {way: way_name(way) for way in _EXAMPLES}, "ssh")
        self._label, self._note = Note("", theme.colours().text, theme.BODY), Note()
        self._browse, self._titles = Button(_("Choose…"), self._choose_folder), Switch(_("Include titles"))
        self._titles_line = QWidget()
        note = _("Titles can quote your prompts, and the folder's service can read them.")
        self._titles_line.setLayout(column(line(_("Include titles"), self._titles, note=note)))
        target = row(self._label, self._browse, self._target)
        target.setStretch(0, 1)
        buttons = row(None, Button(_("Cancel"), cancel), Button(_("Add"), self._submit, primary=True), margins=(0, 4))
        lines = line(_("Name"), self._name), line(_("Reached by"), self._way), target, self._note, self._titles_line
        self.setLayout(column(*lines, buttons, gap=8))
        self.setFocusProxy(self._name)
        self._way.chosen.connect(self._show_way)
        self._target.returnPressed.connect(self._submit)
        self._show_way("ssh")

    def _show_way(self, way: str) -> None:
        label, note = _about(way)
        self._label.say(label)
        self._note.say(note)
        self._target.setAccessibleName(label)
        self._target.setPlaceholderText(_EXAMPLES[way])
        self._browse.setVisible(way == "folder")
        self._titles_line.setVisible(way == "folder")

    def _choose_folder(self) -> None:
        dialog = QFileDialog(self, fileMode=QFileDialog.FileMode.Directory)
        dialog.fileSelected.connect(self._target.setText)
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    def _submit(self) -> None:
        way = str(self._way.value)
        titles = way == "folder" and self._titles.isChecked()
        self._save(self._name.text().strip(), way, self._target.text().strip(), titles)
