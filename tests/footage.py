"""Small videos for tests, cut from the synthetic street."""

from functools import cache

import numpy as np

from roadsight.recordings.writer import write_video
from roadsight.simulator.street import StreetDrive

RATE = 10


@cache
def street_frames():
    """The whole drive at 10 fps, from empty to busy."""
    drive = StreetDrive()
    return drive.read(np.arange(drive.duration_s * RATE) / RATE, (180, 320)).pixels[:, 0]


def write_street(path, start_s=0, seconds=4):
    frames = street_frames()[round(start_s * RATE) : round((start_s + seconds) * RATE)]
    write_video(path, frames, frame_rate=RATE, crf=14)
    return path


def write_counter(path, count, rate):
    """Frame n shows n in binary, as twelve stripes."""
    bits = (np.arange(count)[:, None] >> np.arange(12)) & 1
    stripes = (bits * 255).astype(np.uint8).repeat(8, axis=1)
    frames = np.broadcast_to(stripes[:, None, :, None], (count, 32, 96, 3))
    write_video(path, map(np.ascontiguousarray, frames), frame_rate=rate)
    return path


def read_counter(frames):
    return ((frames[:, 0, 16, 4::8, 0] > 127) << np.arange(12)).sum(axis=1).tolist()
