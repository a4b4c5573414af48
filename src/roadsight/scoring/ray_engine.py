"""Running the worker's tasks on Ray Data."""

import logging
import os
import secrets
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any
from unittest.mock import patch

from roadsight.core.errors import RoadsightError
from roadsight.core.extras import require_extra
from roadsight.load.model import LoadModel
from roadsight.outputs.folder import Folder
from roadsight.scoring.drives import Survey
from roadsight.scoring.pieces import Piece
from roadsight.scoring.sources import SourceFile
from roadsight.scoring.worker import PIECES_FOLDER, Scored, Task, Worker

MOST_TRIES = 3


@contextmanager
def ray_engine(
    model: LoadModel, store: Folder, address: str | None, device: str
) -> Iterator[RayEngine]:
    """Use the Ray that is already running, or join the one at `address`, or start one here."""
    require_extra("the ray engine", extra="ray")
    with ExitStack() as stack:
        # Ray logs a harmless error about Ray Data's own actors on every run.
        quiet = {"RAY_BACKEND_LOG_LEVEL": os.environ.get("RAY_BACKEND_LOG_LEVEL", "fatal")}
        stack.enter_context(patch.dict(os.environ, quiet, RAY_USAGE_STATS_ENABLED="0"))
        if not address:
            stack.enter_context(private_ray())
        import ray

        if not ray.is_initialized():
            try:
                ray.init(address or "local", log_to_driver=False, logging_level=logging.ERROR)
            except (ConnectionError, ValueError) as error:
                raise RoadsightError(f"{address}: no Ray cluster answers ({error}).") from None
            stack.callback(ray.shutdown)
        yield RayEngine(model, store, device)


@contextmanager
def private_ray() -> Iterator[None]:
    """A Ray started in this block stays on loopback and contacts nobody."""
    # Despite its name, the second is Ray's one switch for loopback, on any system.
    settings = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    with (
        patch.dict(os.environ, settings),
        patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
        # That server queries cloud metadata addresses even when usage reporting is off.
        patch("ray._private.node.Node.start_api_server"),
    ):
        yield


class RayEngine:
    def __init__(self, model: LoadModel, store: Folder, device: str) -> None:
        with tempfile.TemporaryDirectory() as folder:
            model.save(Path(folder, "model"))
            # Sending it through the store also proves that every node can reach the store.
            self._model_name = f"{PIECES_FOLDER}/{model.fingerprint[:32]}.model"
            store.write(self._model_name, Path(folder, "model").read_bytes())
        self._store, self._device = store, device

    def survey(self, files: list[SourceFile]) -> Iterator[Survey]:
        return self._run(files)

    def score(self, pieces: Iterable[Piece]) -> Iterator[Scored]:
        yield from self._run(list(pieces))

    def _run(self, tasks: list[Any]) -> Iterator[Any]:
        import ray
        from ray import cloudpickle

        if not tasks:
            return
        context = ray.data.DataContext.get_current()
        context.enable_progress_bars = context.print_on_execution_start = False
        logging.getLogger("ray.data").setLevel(logging.CRITICAL)
        resources = ray.cluster_resources()
        cores = max(1, int(resources.get("CPU", 1)))
        gpus = resources.get("GPU", 0) if self._device in ("auto", "cuda") else 0
        rows = [{"number": at, "task": cloudpickle.dumps(task)} for at, task in enumerate(tasks)]
        results = ray.data.from_items(rows, override_num_blocks=min(len(rows), 5000)).map(
            _Actor,
            fn_constructor_args=(self._model_name, self._store, self._device, secrets.token_hex(8)),
            compute=ray.data.ActorPoolStrategy(size=min(cores, len(rows))),
            num_cpus=1,
            num_gpus=min(1, int(gpus / cores * 100) / 100),
        )
        # Results arrive in any order; waiting for each here would leave workers idle.
        early, due = {}, 0
        for row in results.iter_rows():
            early[int(row["number"])] = cloudpickle.loads(row["result"])
            while due in early:
                if isinstance(early[due], Exception):
                    raise early[due]
                yield early.pop(due)
                due += 1


class _Actor:
    """One worker process. It loads the model once."""

    def __init__(self, model_name: str, store: Folder, device: str, run: str) -> None:
        self._model_name, self._store, self._device, self._run = model_name, store, device, run

    @cached_property
    def _worker(self) -> Worker:
        model = self._store.read(self._model_name)
        if model is None:
            raise RoadsightError(f"{self._store.location}: a Ray node cannot see this folder.")
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "model").write_bytes(model)
            return Worker(LoadModel.load(Path(folder, "model"), device=self._device), self._store)

    def __call__(self, row: dict[str, Any]) -> dict[str, Any]:
        from ray import cloudpickle

        try:
            result = self._attempt(cloudpickle.loads(row["task"]), int(row["number"]))
        except (RoadsightError, OSError) as error:
            result = error  # raised in the caller, where it reads as one line
        return {"number": row["number"], "result": cloudpickle.dumps(result)}

    def _attempt(self, task: Task, number: int) -> Any:
        # Ray retries a dead worker's task for ever. A tally that outlives the worker ends that.
        tally = f"{PIECES_FOLDER}/tries-{self._run}-{number}"
        tries = int(self._store.read(tally) or 0)
        if tries >= MOST_TRIES:
            why = f"reading it crashed a worker {MOST_TRIES} times, so it was given up."
            return self._worker.given_up(task, why)
        self._store.write(tally, b"%d" % (tries + 1))
        result = self._worker.run(task)
        self._store.remove(tally)
        return result
