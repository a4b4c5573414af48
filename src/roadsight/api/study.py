"""Running a pairwise study."""

import sys
from collections.abc import Callable, Collection
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Self

from roadsight.core import defaults
from roadsight.core.arguments import as_list, public
from roadsight.core.errors import warn
from roadsight.core.storage import PathLike
from roadsight.outputs.checks import check_output_folder
from roadsight.outputs.record import publish
from roadsight.recordings.clip_folders import Clips
from roadsight.study.backup import back_up
from roadsight.study.database import Database
from roadsight.study.folder import Intake, add_clips, create_folder
from roadsight.study.raters import erase_raters, reset_raters, set_excluded
from roadsight.study.results import TABLE_NAMES, Results, read_results
from roadsight.study.settings import read_settings
from roadsight.study.status import Progress, read_progress
from roadsight.tables.writer import table_bytes

if TYPE_CHECKING:
    from roadsight.study.server import Links, Server


class Study:
    """A study's folder. Every method may be used while the study is being served.

    Args:
        folder: one that `create` made.
    """

    @public
    def __init__(self, folder: PathLike) -> None:
        self.folder = Path(folder)
        self.intake = Intake()
        """What became of the clips given to the last `create` or `add`."""
        with Database(self.folder) as database:
            database.check_integrity()

    @classmethod
    @public
    def create(
        cls,
        folder: PathLike,
        clips: Clips,
        *,
        pairing: defaults.Pairing = defaults.PAIRING,
        pairs_per_rater: int = defaults.PAIRS_PER_RATER,
        blur: bool = True,
    ) -> Self:
        """Make a study from videos or stills.

        Args:
            folder, clips: a new folder, and files or folders to copy into it.
            pairing: `active`, or `random` as in the paper.
            pairs_per_rater: how many pairs each rater judges.
            blur: whether faces and number plates in the copies are made unreadable.
        """
        intake = create_folder(
            Path(folder), clips, pairing=pairing, pairs_per_rater=pairs_per_rater, blur=blur
        )
        study = cls(folder)
        study._note(intake)
        return study

    @public
    def add(self, clips: Clips, *, blur: bool = True) -> None:
        """Add clips, or restore lost ones.

        Args:
            clips: files or folders to copy in.
            blur: whether faces and number plates in the copies are made unreadable.
        """
        self._note(add_clips(self.folder, clips, blur=blur))

    def start(
        self, *, host: str = defaults.HOST, port: int = defaults.PORT, url: str | None = None
    ) -> "Server":
        """Serve in the background, until the result's `stop` or the end of its `with` block.

        The result has the `links`.

        Args:
            host, port: where to listen. `0.0.0.0` opens it to your network; 0 picks a free port.
            url: the public address to give in the links, behind a proxy.
        """
        from roadsight.study.server import Server

        return Server(self.folder, host=host, port=port, url=url)

    def serve(
        self,
        *,
        host: str = defaults.HOST,
        port: int = defaults.PORT,
        url: str | None = None,
        ready: "Callable[[Links], None]" = print,
    ) -> None:
        """Serve until interrupted.

        Args:
            host, port, url: as for `start`.
            ready: gets the links once the port is open.
        """
        with self.start(host=host, port=port, url=url) as server:
            ready(server.links)
            sys.stdout.flush()
            server.wait()

    def progress(self) -> Progress:
        """How far the study has come, as `study status` prints it."""
        with Database(self.folder) as database:
            return read_progress(database, read_settings(self.folder))

    def results(self) -> Results:
        """The tables that `export` writes, as data frames."""
        with Database(self.folder) as database:
            return read_results(database)

    def exclude(self, raters: Collection[str], *, undo: bool = False) -> None:
        """Stop counting these raters. No vote is deleted.

        Args:
            raters: their names or labels.
            undo: count them again.
        """
        with Database(self.folder) as database:
            set_excluded(database, as_list(raters), not undo)

    def erase(self, raters: Collection[str]) -> None:
        """Delete these raters and their votes for good. Earlier exports and backups keep them.

        Args:
            raters: their names or labels.
        """
        with Database(self.folder) as database:
            erase_raters(database, as_list(raters))

    def reset(self, raters: Collection[str]) -> None:
        """Let raters who were turned away answer the welcome page again.

        Args:
            raters: their names or labels.
        """
        with Database(self.folder) as database:
            reset_raters(database, as_list(raters))

    def reminders(self) -> list[str]:
        """What has probably yet to be edited in study.toml."""
        return read_settings(self.folder).reminders

    @public
    def backup(self, out: PathLike | None = None) -> Path:
        """Copy the study, and return the copy's folder.

        Args:
            out: a new folder. By default it is beside the study, and named by the time.
        """
        if out is None:
            out = f"{self.folder.resolve()}-backup-{datetime.now():%Y%m%d-%H%M%S}"
        back_up(self.folder, Path(out))
        return Path(out)

    @public
    def export(self, out: PathLike) -> Results:
        """Write a CSV file for each table of the results, and report.html.

        Args:
            out: the folder for them.
        """
        from roadsight.reports.ratings import ratings_report

        check_output_folder(out, [])
        results = self.results()
        files = {f"{name}.csv": table_bytes(getattr(results, name)) for name in TABLE_NAMES}
        if results.review:
            files["report.html"] = ratings_report(
                results.review.complete(), self.folder.resolve().name, results.prolific_labels
            )
        publish(out, "study export", files)
        return results

    def __fspath__(self) -> str:
        return str(self.folder)

    def __repr__(self) -> str:
        return f"Study({str(self.folder)!r})"

    def _note(self, intake: Intake) -> None:
        self.intake = intake
        for failure in intake.failures:
            warn(f"{failure} It was left out.")
