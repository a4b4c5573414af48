"""Turning a decoded frame into an upright picture of a given size."""

from collections.abc import Sequence

import numpy as np
from av import VideoFrame
from av.filter import Graph
from av.sidedata.sidedata import Type
from av.video.reformatter import ColorRange, Interpolation, VideoReformatter
from av.video.stream import VideoStream

from roadsight.core.model import Pixels
from roadsight.recordings.base import Size

_PQ, _HLG = 16, 18  # transfer characteristics, as ITU-T H.273 numbers them
BT709, _BT601 = 1, 6
_PLAIN_MATRICES = {BT709: BT709, 2: _BT601, 5: _BT601, _BT601: _BT601}  # 2 is unspecified
_WHITE_NITS = 203.0
_BT2020_LUMA = np.array([0.2627, 0.6780, 0.0593], np.float32)
_BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]],
    np.float32,
)
_SCALING = Interpolation.AREA | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT


class PictureConverter:
    """Keeps the scaler's tables between frames. Use one for each thread."""

    def __init__(self) -> None:
        self._scaler = VideoReformatter()

    def __call__(self, frame: VideoFrame, size: Size) -> Pixels:
        transposed, row_step, column_step = _orientation(frame)
        height, width = size[::-1] if transposed else size
        hdr = frame.color_trc in (_PQ, _HLG)
        pixels = self._scaler.reformat(
            _as_progressive(frame),
            width,
            height,
            "rgb48le" if hdr else "rgb24",
            interpolation=_SCALING,
            src_color_range=frame.color_range,
            threads=1,
        ).to_ndarray()
        if hdr:
            pixels = _tone_map(pixels.astype(np.float32) / 65535, frame.color_trc)
        if transposed:
            pixels = pixels.swapaxes(0, 1)
        return np.ascontiguousarray(pixels[::row_step, ::column_step], np.uint8)

    def for_encoder(self, frame: VideoFrame, size: Size) -> VideoFrame | Pixels:
        """Ordinary video stays in YUV, since going through RGB costs as much as encoding."""
        if not (
            frame.format.name == "yuv420p"
            and frame.color_range != ColorRange.JPEG
            and frame.colorspace in _PLAIN_MATRICES
            and frame.color_trc not in (_PQ, _HLG)
            and _orientation(frame) == (False, 1, 1)
        ):
            return self(frame, size)
        height, width = even_size(size)
        frame = _as_progressive(frame)
        scaled = self._scaler.reformat(frame, width, height, interpolation="AREA", threads=1)
        # Only the pixels are copied: a frame may carry captions, or a camera's own data.
        bare = VideoFrame.from_ndarray(scaled.to_ndarray(), "yuv420p")
        bare.colorspace = _PLAIN_MATRICES[frame.colorspace]
        return bare


def even_size(size: Sequence[int]) -> Size:
    """4:2:0 video needs even sides."""
    return size[0] + size[0] % 2, size[1] + size[1] % 2


def upright_size(frame: VideoFrame, stream: VideoStream) -> Size:
    """In square pixels. Where the container does not give their shape, the decoder knows it."""
    pixel_aspect = stream.sample_aspect_ratio or stream.codec_context.sample_aspect_ratio or 1
    size = frame.height, max(1, round(frame.width * float(pixel_aspect)))
    return (size[1], size[0]) if _orientation(frame)[0] else size


def _as_progressive(frame: VideoFrame) -> VideoFrame:
    """FFmpeg would scale the two fields apart, which keeps their comb, and at some sizes fails."""
    if not frame.interlaced_frame:
        return frame
    graph = Graph()
    graph.threads = 1
    shape = f"video_size={frame.width}x{frame.height}:pix_fmt={frame.format.name}:time_base=1"
    source = graph.add("buffer", f"{shape}:colorspace={frame.colorspace}:range={frame.color_range}")
    graph.link_nodes(source, graph.add("setfield", "prog"), graph.add("buffersink")).configure()
    graph.vpush(frame)
    return graph.vpull()


def _orientation(frame: VideoFrame) -> tuple[bool, int, int]:
    """Whether to swap the axes, and then the direction of rows and of columns."""
    matrix = frame.side_data.get(Type.DISPLAYMATRIX)
    if matrix is None:
        return False, 1, 1
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    transposed = abs(b) > abs(a)
    down, right = (b, c) if transposed else (d, a)
    return transposed, -1 if down < 0 else 1, -1 if right < 0 else 1


def _tone_map(signal: np.ndarray, transfer: int) -> np.ndarray:
    """Show BT.2100 video as a standard display would, clipping what is brighter than white."""
    if transfer == _HLG:
        upper = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        scene = np.where(signal <= 0.5, signal**2 / 3, upper)
        nits = 1000 * scene * (scene @ _BT2020_LUMA)[..., None] ** 0.2
    else:
        root = signal ** (1 / 78.84375)
        ratio = np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)
        nits = 10_000 * ratio ** (1 / 0.1593017578125)
    linear = np.clip(nits @ _BT2020_TO_BT709.T / _WHITE_NITS, 0, 1)
    return np.rint(255 * linear ** (1 / 2.4))
