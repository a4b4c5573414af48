"""Each item again, as another camera might have seen it, or as another program might save it."""

import io
from collections.abc import Callable
from pathlib import Path

import av
import cv2
import numpy as np

from roadsight.core.cache import cached
from roadsight.core.storage import file_digest
from roadsight.features.scene.extractor import Scene
from roadsight.features.windows import WindowEncoder, window_frames
from roadsight.recordings.base import Frame
from roadsight.recordings.framing import Box, place, without_margins
from roadsight.recordings.open import open_recording
from roadsight.recordings.writer import encode_video


def _altered(picture: np.ndarray, seed: int) -> np.ndarray:
    random = np.random.default_rng(seed)
    picture = without_margins(picture)[:, ::-1].copy()
    height, width, _ = picture.shape
    change, share = random.integers(6), random.uniform(0.12, 0.28)
    cut = round(share * height)
    if change == 0:
        picture = picture[cut:]
    elif change == 1:
        picture = picture[:-cut]
    elif change == 2:
        colour = (random.uniform(0, 0.8) ** 2 * random.uniform(150, 255, 3)).tolist()
        reach = round(width * random.uniform(0.6, 3)), cut
        cv2.ellipse(picture, (width // 2, height), reach, 0, 0, 360, colour, cv2.FILLED)
    elif change == 3:
        margin = round(share * width / 2)
        picture = picture[:, margin:-margin]
    elif change == 4:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(35, 80))]
        picture = cv2.imdecode(cv2.imencode(".jpg", picture, quality)[1], cv2.IMREAD_COLOR)
    placement = place(picture.shape[:2], Box(), Scene.spec.size)
    return placement(cv2.resize(picture, placement.size[::-1], interpolation=cv2.INTER_CUBIC))


def altered(pictures: list[np.ndarray], seed: int) -> list[np.ndarray]:
    """In a mirror, and most often cut, under a bonnet, enlarged or compressed."""
    return [_altered(picture, seed) for picture in pictures]


def recoded(pictures: list[np.ndarray], seed: int) -> list[np.ndarray]:
    random, (height, width, _) = np.random.default_rng(seed), pictures[0].shape
    inner, scale = list(map(without_margins, pictures)), random.uniform(1.2, 2)
    size = round(inner[0].shape[1] * scale), round(inner[0].shape[0] * scale)
    larger = [cv2.resize(one, size, interpolation=cv2.INTER_CUBIC) for one in inner]
    data = encode_video(larger, frame_rate=30, crf=int(random.integers(18, 28)))
    placement = place(inner[0].shape[:2], Box(), (height, width))
    with av.open(io.BytesIO(data)) as video:
        frames = [frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)]
    shrunk = (cv2.resize(one, placement.size[::-1], interpolation=cv2.INTER_AREA) for one in frames)
    return list(map(placement, shrunk))


def features_of(change: Callable, scene: Scene, path: Path) -> np.ndarray:
    digest = file_digest(path)

    def extract() -> bytes:
        video = open_recording(path)
        frames = next(window_frames(video, scene.spec, [0]))
        pictures = change([frame.pixels[0] for frame in frames], int(digest[:8], 16))
        changed = [Frame(old.time_s, new[None]) for old, new in zip(frames, pictures, strict=True)]
        return WindowEncoder(scene.for_photos() if video.is_still else scene)(changed).tobytes()

    name = f"{change.__name__}/{scene.identity[:16]}/{digest[:32]}"
    return np.frombuffer(cached(name, extract), "<f4")
