"""What a command returns."""

import html
import os
import shutil
import tempfile
import weakref
from pathlib import Path
from typing import Any

from ._program import PodsimError, call


class Result(dict[str, Any]):
    """The document of `--json`. Its lists of rows suit `pandas.DataFrame`.

    `path` is the result file, if there is one. Unless you named it with `output`, that of a
    prediction or a sweep is temporary, and lasts as long as this object.
    """

    path: Path | None = None
    _is_temporary = False

    def _temporary_file(self, name: str) -> Path:
        folder = tempfile.mkdtemp(prefix="podsim-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        self._is_temporary = True
        return Path(folder, name)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy may outlive a temporary file, and so does not name it."""
        return Result, (dict(self),), {"path": None if self._is_temporary else self.path}

    def save_page(self, path: str | os.PathLike[str]) -> Path:
        """Writes the page that `podsim report` makes, in place of any file of that name."""
        if self.path is None:
            raise PodsimError("only an HDF5 result of predict, run or sweep has a page")
        call(["report", str(self.path)], {"output": path, "force": True})
        return Path(path)

    def _repr_html_(self) -> str | None:
        """In a notebook the page lies in a frame, which keeps its styles to itself."""
        if self.path is None:
            return None
        with tempfile.TemporaryDirectory(prefix="podsim-") as folder:
            page = self.save_page(Path(folder, "page.html")).read_text(encoding="utf-8")
        return (
            f'<iframe srcdoc="{html.escape(page)}" title="podsim" sandbox="allow-scripts" '
            'style="width: 100%; height: 80vh; border: 0"></iframe>'
        )
