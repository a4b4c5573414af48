"""Small videos and GPS tracks with known motion."""

import av
import cv2
import numpy as np

from roadsight.gps.track import EARTH_RADIUS_M, Track

DEGREE_M = np.radians(EARTH_RADIUS_M)
HOME = (50.0, 4.0)


def degrees(north_m, east_m=0.0):
    north_m, east_m = np.broadcast_arrays(north_m, east_m)
    return HOME[0] + north_m / DEGREE_M, HOME[1] + east_m / DEGREE_M / np.cos(np.radians(HOME[0]))


def metres_north(latitude):
    return (np.asarray(latitude) - HOME[0]) * DEGREE_M


def track_through(north_m, east_m=0.0):
    """A fix each second."""
    count = len(north_m)
    return Track(np.arange(count, dtype=float), *degrees(north_m, east_m), np.full(count, np.nan))


def write_drive(path, duration_s, *, created=None, shift_px=lambda time_s: (0, 0), frame_rate=10):
    """A texture that has slid right and down by `shift_px(time)`."""
    noise = np.random.default_rng(0).integers(0, 256, (12, 20, 3), dtype=np.uint8)
    texture = cv2.resize(noise, (160, 96), interpolation=cv2.INTER_CUBIC)
    with av.open(str(path), "w") as container:
        if created:
            container.metadata["creation_time"] = created
        stream = container.add_stream("libx264", frame_rate, {"preset": "ultrafast"})
        stream.codec_context.width, stream.codec_context.height = 160, 96
        for number in range(round(duration_s * frame_rate)):
            shift = [round(value) for value in shift_px(number / frame_rate)]
            picture = av.VideoFrame.from_ndarray(np.roll(texture, shift, (1, 0)), "rgb24")
            container.mux(stream.encode(picture))
        container.mux(stream.encode(None))
    return path


def write_gps_table(path, north_m, east_m=0.0):
    rows = enumerate(zip(*degrees(north_m, east_m), strict=True))
    lines = [f"{second},{north:.8f},{east:.8f}" for second, (north, east) in rows]
    path.write_text("\n".join(["time_s,lat,lon", *lines]))
    return path
