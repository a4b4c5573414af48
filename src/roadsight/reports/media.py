"""Pictures and clips in the form that a page embeds."""

import cv2

from roadsight.core.model import Pixels
from roadsight.recordings.writer import encode_video
from roadsight.reports.page import data_uri


def jpeg_bytes(picture: Pixels, *, quality: int) -> bytes:
    options = [cv2.IMWRITE_JPEG_QUALITY, quality]
    return cv2.imencode(".jpg", picture[..., ::-1], options)[1].tobytes()


def jpeg_uri(picture: Pixels, *, quality: int) -> str:
    return data_uri(jpeg_bytes(picture, quality=quality), "image/jpeg")


def video_uri(frames: Pixels, *, frame_rate: float, crf: int) -> str:
    return data_uri(encode_video(frames, frame_rate=frame_rate, crf=crf), "video/mp4")
