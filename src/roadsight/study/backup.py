"""A copy of a study that is whole even while raters vote."""

from pathlib import Path

from roadsight.core.errors import InputError, name_some, warn
from roadsight.core.progress import tracked
from roadsight.core.storage import write_bytes
from roadsight.recordings.clip_folders import CLIP_LIST
from roadsight.study.database import Database
from roadsight.study.new_folder import new_folder
from roadsight.study.results import CLIPS_FOLDER, missing_clips
from roadsight.study.settings import SETTINGS_FILE


def back_up(folder: Path, out: Path) -> None:
    if out.resolve().is_relative_to(folder.resolve() / CLIPS_FOLDER):
        raise InputError(f"{out}: a backup cannot go among the study's clips.")
    with new_folder(out, "a backup") as scratch:
        # The database first: a clip's file is in place before its row is.
        with Database(folder) as database:
            database.copy_to(scratch)
        with Database(scratch) as copy:
            copy.check_integrity()
            files = {Path(row["file"]).name for row in copy.rows("SELECT file FROM clips")}
            write_bytes(scratch / SETTINGS_FILE, (folder / SETTINGS_FILE).read_bytes())
            for name in tracked("Copying clips", [*files, CLIP_LIST], len(files) + 1):
                if (source := folder / CLIPS_FOLDER / name).is_file():
                    write_bytes(scratch / CLIPS_FOLDER / name, source.read_bytes())
            missing = sorted(missing_clips(copy))
    if missing:
        warn(f"{folder}: the clips {name_some(missing)} are missing, so the backup lacks them too.")
