"""A whole training run: from logs to the best network and its held-out scores."""

import math
import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import asdict, replace
from pathlib import Path

import torch

from roadsight.core.errors import InputError, RoadsightError, name_some, warn
from roadsight.core.progress import progress
from roadsight.core.storage import json_digest
from roadsight.driver.batches import BATCH
from roadsight.driver.checkpoint import Progress, Tensors, open_checkpoint, save_checkpoint
from roadsight.driver.dataset import Dataset, Role
from roadsight.driver.metrics import is_constant, score_controls
from roadsight.driver.model import DriverModel
from roadsight.driver.sampling import require_controls
from roadsight.driver.settings import STEPS, Settings
from roadsight.driver.trainer import Trainer
from roadsight.recordings.base import CONTROLS, Recording

CHECKPOINT_S = 15.0
_CHECKS = 8
_TOP_RATE = 33.0


def train(
    logs: Sequence[Recording],
    settings: Settings,
    *,
    device: str = "auto",
    checkpoint: Path | None = None,
) -> DriverModel:
    """Train a network. If `checkpoint` exists, the run continues from it."""
    if not logs:
        raise InputError("no log was given.")
    for log in logs:
        require_controls(log)
    # Seeding must not disturb the random numbers of the caller's own code.
    with torch.random.fork_rng(devices=range(torch.cuda.device_count() if device != "cpu" else 0)):
        torch.manual_seed(settings.seed)
        model = DriverModel(
            architecture=settings.network,
            cameras=_cameras(logs, settings),
            frame_rate=_frame_rate(logs, settings),
            size=settings.size,
        ).to(device)
        with closing(Dataset(logs, model)) as data:
            _check_data(data, name_some(log.name for log in logs))
            trainer = Trainer(model, data, settings)
            done = _run(trainer, data, settings, checkpoint)
            model.seen = data.seen
            model.training = {
                "logs": [log.name for log in logs],
                "settings": asdict(settings),
                "windows": len(data.starts[Role.TRAINING]),
                "samples": done.steps * BATCH,
                "samples_at_best": done.best_step * BATCH,
                "seconds": round(done.seconds, 1),
                "held_out": None,
            }
            if len(held_out := data.starts[Role.HELD_OUT]):
                predicted, truth = (
                    dict(zip(CONTROLS, steps.swapaxes(0, 1), strict=True))
                    for steps in (trainer.predict(held_out), data.targets(held_out))
                )
                model.training["held_out"] = score_controls(predicted, truth, model.means)
    model.network.eval()
    return model


def _cameras(logs: Sequence[Recording], settings: Settings) -> int:
    single = [log.name for log in logs if log.cameras == 1]
    if single and len(single) < len(logs) and not settings.mono:
        raise InputError(
            f"{name_some(single)}: this has one camera and other logs have two. "
            "Use --mono to train on the left cameras of all."
        )
    return 1 if single or settings.mono else 2


def _frame_rate(logs: Sequence[Recording], settings: Settings) -> float:
    slowest = min(logs, key=lambda log: log.frame_rate)
    if settings.frame_rate is None:
        return slowest.frame_rate / math.ceil(slowest.frame_rate / _TOP_RATE)
    if settings.frame_rate > 1.1 * slowest.frame_rate:
        raise InputError(
            f"{slowest.name}: it has {slowest.frame_rate:g} frames a second, "
            f"fewer than the {settings.frame_rate:g} asked for."
        )
    return float(settings.frame_rate)


def _check_data(data: Dataset, names: str) -> None:
    starts = data.starts[Role.TRAINING]
    if len(starts) < BATCH:
        raise InputError(
            f"{names}: too short to train on. There are {len(starts)} training windows of "
            f"{data.frames_a_window + STEPS} frames with no gap, and at least {BATCH} are needed."
        )
    targets = data.targets(starts)
    constant = [name for k, name in enumerate(CONTROLS) if is_constant(targets[:, k])]
    if len(constant) == len(CONTROLS):
        raise InputError(f"{names}: steer and throttle are constant, so there is nothing to learn.")
    notices = [f"{name} is constant, so the network can only repeat it" for name in constant]
    if not len(data.starts[Role.HELD_OUT]):
        notices.append("too short to hold a stretch out that is new, so the network is not scored")
    for notice in notices:
        warn(f"{names}: {notice}.")


def _run(trainer: Trainer, data: Dataset, settings: Settings, checkpoint: Path | None) -> Progress:
    """Step until a limit is met, and leave the network as it was at its best validation check."""
    # The limits are left out, so that a run can be given more or less time when it continues.
    recipe = asdict(replace(settings, minutes=None, epochs=None))
    del recipe["size"]  # the frames' checksums hold it
    run = json_digest([recipe, data.checksums.tolist(), data.controls.tolist()])
    network = trainer.network
    done, best = Progress(), Tensors()
    if checkpoint and checkpoint.exists():
        done, parts = open_checkpoint(checkpoint, run)
        network.load_state_dict(parts["network"])
        trainer.optimiser.restore(parts["optimiser"])
        best = parts.get("best", best)
        warn(f"{checkpoint}: resuming after {done.steps * BATCH:,} samples.")

    def share_done() -> float:
        return settings.share_done(
            done.seconds, done.steps * BATCH / len(data.starts[Role.TRAINING])
        )

    began_s, saved_s = time.monotonic() - done.seconds, done.seconds
    with progress("Training", 1) as advance:
        advance(share_done())
        while done.checks < _CHECKS:
            if (share := share_done()) < 1:
                trainer.step(done.steps, share)
                done.steps += 1
            done.seconds = time.monotonic() - began_s
            advance(share_done() - share)
            if (checks := int(share_done() * _CHECKS)) > done.checks:
                done.checks, loss = checks, trainer.validation_loss()
                if loss is None or loss < (math.inf if done.best_loss is None else done.best_loss):
                    done.best_loss, done.best_step = loss, done.steps
                    best = {name: value.clone() for name, value in network.state_dict().items()}
            if checkpoint and done.seconds - saved_s >= CHECKPOINT_S:
                parts = {"network": network.state_dict(), "optimiser": trainer.optimiser.state()}
                save_checkpoint(checkpoint, run, done, parts | {"best": best})
                saved_s = done.seconds
    if not best or not all(value.isfinite().all() for value in best.values()):
        raise RoadsightError("training diverged. Look for extreme values in the logged controls.")
    network.load_state_dict(best)
    return done
