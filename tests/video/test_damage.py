"""Whatever is lost from a file, no frame is given out under a wrong time, and the loss is known."""

import io
import subprocess

import av
import numpy as np
import pytest
from footage import read_counter, write_counter

from roadsight.recordings.video import Video

COUNT, RATE = 500, 25
H264 = "-c:v libx264 -preset ultrafast -g 25"
FORMS = {
    "mjpeg.avi": "-c:v mjpeg -c:a pcm_s16le",
    "h264.avi": f"{H264} -c:a pcm_s16le",
    "reordered.avi": f"{H264} -bf 2 -c:a pcm_s16le",
    "sound.mkv": f"{H264} -c:a aac",
    "sound.ts": f"{H264} -c:a aac",
    "sound.flv": f"{H264} -c:a aac",
    "sound.wmv": "-c:v wmv2 -q:v 2 -c:a wmav2 -ar 16000",
    "fragmented.mp4": f"{H264} -c:a aac -movflags frag_keyframe+empty_moov",
    "program.mpg": "-c:v mpeg2video -q:v 2 -g 12 -an",
    "bare.h264": f"{H264} -an",
}


@pytest.fixture(scope="module")
def forms(tmp_path_factory, ffmpeg):
    folder = tmp_path_factory.mktemp("forms")
    command = [ffmpeg, "-v", "error", "-i", write_counter(folder / "counter.mp4", COUNT, RATE)]
    command += ["-f", "lavfi", "-i", f"sine=d={COUNT / RATE}:r=8000"]
    for name, options in FORMS.items():
        command += [*options.split(), folder / name]
    subprocess.run(command, check=True)
    return {name: (folder / name).read_bytes() for name in FORMS}


def opened(tmp_path, name, data):
    (tmp_path / name).write_bytes(data)
    return Video(tmp_path / name)


def sound_seconds(video):
    """The seconds that pass for whole, each of which must show its own frame."""
    whole = [at for at in range(int(video.duration_s)) if video.is_intact(at, at + 1)]
    frames = video.read(np.add(whole, 0.4))
    shown = np.array(read_counter(frames.pixels))[~frames.damaged]
    whole = np.array(whole)[~frames.damaged]
    assert shown == pytest.approx(whole * RATE + 10, abs=3)
    return whole.tolist()


def zeroed(data, first, last):
    start, end = int(first * len(data)), int(last * len(data))
    return data[:start] + bytes(end - start) + data[end:]


@pytest.mark.parametrize("name", FORMS)
def test_a_whole_file_is_whole(forms, tmp_path, name):
    video = opened(tmp_path, name, forms[name])
    assert not video.cut_short and not video.unknown_speed
    assert sound_seconds(video) == list(range(20))


@pytest.mark.parametrize("name", FORMS)
def test_footage_after_a_hole_keeps_its_time(forms, tmp_path, name):
    video = opened(tmp_path, name, zeroed(forms[name], 0.4, 0.6))
    whole = sound_seconds(video)
    assert 2 in whole and 10 not in whole
    # A bare stream does not say how much is missing.
    assert video.cut_short if name == "bare.h264" else 18 in whole


@pytest.mark.parametrize("name", FORMS)
@pytest.mark.parametrize("fault", ["cut", "zeroed tail", "hole and cut"])
def test_an_early_end_is_known(forms, tmp_path, name, fault):
    data = zeroed(forms[name], 0.3, 0.45) if "hole" in fault else forms[name]
    data = data[: len(data) * 7 // 10 | 1] if "cut" in fault else zeroed(data, 0.7, 1)
    video = opened(tmp_path, name, data)
    assert 1 in sound_seconds(video)
    states_no_length = name in ("program.mpg", "bare.h264")
    assert video.cut_short or (states_no_length and "cut" in fault)


@pytest.mark.parametrize("kept", [6, 60, 110])
def test_a_cut_inside_a_fragments_header_keeps_the_earlier_fragments(forms, tmp_path, kept):
    data = forms["fragmented.mp4"]
    video = opened(tmp_path, "a.mp4", data[: data.index(b"moof", len(data) // 2) + kept])
    assert video.cut_short and 8 in sound_seconds(video)


def test_a_hole_that_begins_in_a_timestamp_does_not_restart_the_clock(forms, tmp_path):
    data = forms["sound.mkv"]
    with av.open(io.BytesIO(data)) as container:
        block = [packet.pos for packet in container.demux(video=0)][220]
    damaged = data[: block + 1] + bytes(8000) + data[block + 8001 :]
    assert 18 in sound_seconds(opened(tmp_path, "a.mkv", damaged))


@pytest.mark.parametrize("name", ["h264.avi", "mjpeg.avi"])
@pytest.mark.parametrize("chunk", [b"00dc", b"01wb"])
def test_a_hole_may_begin_anywhere_in_a_chunks_header(forms, tmp_path, name, chunk):
    data = forms[name]
    header, end = data.index(chunk, len(data) * 3 // 10), len(data) * 45 // 100
    for start in range(header - 1, header + 10):
        without_index = data[:start] + bytes(end - start) + data[end : len(data) * 7 // 10]
        assert 1 in sound_seconds(opened(tmp_path, name, without_index))


@pytest.mark.parametrize("name", FORMS)
def test_no_hole_gives_a_frame_a_wrong_time(forms, tmp_path, name):
    data, random = forms[name], np.random.default_rng(0)
    starts = random.integers(len(data) // 5, len(data) // 2, 50)
    for start, length in zip(starts, np.geomspace(512, len(data) // 6, 50, dtype=int), strict=True):
        damaged = data[:start] + bytes(length) + data[start + length :]
        assert 1 in sound_seconds(opened(tmp_path, name, damaged))


def test_a_short_hole_spoils_the_frames_that_lean_on_it(forms, tmp_path):
    for first in np.linspace(0.3, 0.5, 8):
        video = opened(tmp_path, "a.ts", zeroed(forms["sound.ts"], first, first + 0.015))
        assert 17 <= len(sound_seconds(video)) < 20


def test_counted_frames_beside_a_hole_are_not_given_in_the_wrong_order(forms, tmp_path):
    for first in np.linspace(0.3, 0.5, 30):
        video = opened(tmp_path, "a.avi", zeroed(forms["reordered.avi"], first, first + 0.015))
        frames = video.read(np.arange(COUNT) / RATE)
        is_right = read_counter(frames.pixels) == (frames.times_s * RATE).round()
        assert (is_right | frames.damaged).all()


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.ts", f"{H264} -an"),
        ("a.flv", f"{H264} -c:a pcm_s16le"),
        ("a.wmv", "-c:v wmv2 -c:a pcm_s16le"),
        ("a.wmv", "-c:v wmv2 -an"),
        ("a.mpg", "-c:v mpeg2video -b:v 1M -minrate 1M -maxrate 1M -bufsize 1M -an"),
    ],
)
@pytest.mark.parametrize("silent_s", [3, 20])
def test_dropped_frames_among_silence_or_padding_are_no_damage(
    tmp_path, ffmpeg, name, options, silent_s
):
    command = [ffmpeg, "-v", "error", "-i", write_counter(tmp_path / "counter.mp4", COUNT, RATE)]
    command += [
        "-f",
        "lavfi",
        "-i",
        f"aevalsrc='sin(3000*t)*gt(t,{silent_s})':d=20",
        "-vf",
        "select='mod(n+1,37)'",
        "-vsync",
        "0",
    ]
    subprocess.run([*command, *options.split(), tmp_path / name], check=True)
    video = Video(tmp_path / name)
    assert not video.cut_short and sound_seconds(video) == list(range(20))


@pytest.mark.parametrize("name", ["sound.ts", "program.mpg"])
def test_reading_goes_on_after_a_hole_of_megabytes(forms, tmp_path, name):
    data, tenth = forms[name], len(forms[name]) // 1880 * 188
    video = opened(tmp_path, name, data[: 4 * tenth] + bytes(188 * 20_000) + data[6 * tenth :])
    assert 18 in sound_seconds(video)
