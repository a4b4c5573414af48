import errno
import json
import socket
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager, nullcontext, suppress
from functools import partial
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import islice, pairwise

import av
import cv2
import numpy as np
import pytest
from footage import street_frames, write_street
from hypothesis import given
from hypothesis import strategies as st

import roadsight
from roadsight.recordings.live import LiveSource
from roadsight.scoring.live.alerts import HighLoadAlert


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return write_street(tmp_path_factory.mktemp("live") / "drive.mp4", 14, 6)


@pytest.fixture(scope="module")
def offline(video):
    return roadsight.score(video, hop_s=0.5).set_index("start_s")["load"].to_dict()


@pytest.fixture(scope="module")
def transport_stream(video, ffmpeg):
    command = [ffmpeg, "-v", "error", "-i", video, "-c", "copy", "-f", "mpegts", "-"]
    return subprocess.run(command, capture_output=True, check=True).stdout


def loads(events):
    return {event["start_s"]: event["load"] for event in events if event["event"] == "score"}


def test_a_file_scores_as_it_does_offline(video, offline):
    assert loads(roadsight.watch(video)) == offline


def test_a_high_load_is_announced_and_ended(video, offline):
    events = list(roadsight.watch(video, threshold=0.01, hysteresis=0))
    warnings = [(one["state"], one["time_s"]) for one in events if one["event"] == "high_load"]
    assert warnings == [("start", 2.5), ("end", max(offline) + 2)]


def test_standard_input_gives_json_lines(transport_stream, offline, run_cli, tmp_path):
    (tmp_path / "drive.ts").write_bytes(transport_stream)
    with (tmp_path / "drive.ts").open("rb") as source:
        result = run_cli("watch", "-", stdin=source)
    events = [json.loads(line) for line in result.stdout.splitlines()]
    assert loads(events) and loads(events).items() <= offline.items()
    assert events[-1]["event"] == "no_signal"


def test_a_slow_reader_gets_the_newest_window_not_a_queue(video, offline):
    events = roadsight.watch(video, realtime=True)
    first = next(events)
    time.sleep(2)
    rest = loads(events)
    assert min(rest) >= first["start_s"] + 1
    assert rest.items() <= offline.items()


def test_a_stalled_stream_is_reported_and_rejoined(transport_stream, offline):
    server = socket.create_server(("127.0.0.1", 0))
    done = threading.Event()

    def serve():
        with suppress(OSError), server.accept()[0] as first:
            first.sendall(transport_stream)  # and then nothing, with the connection left open
            with server.accept()[0] as second:
                second.sendall(transport_stream)
                done.wait(60)

    threading.Thread(target=serve, daemon=True).start()
    url = f"tcp://127.0.0.1:{server.getsockname()[1]}"
    with closing(server), closing(roadsight.watch(url)) as events:
        before = []
        while (event := next(events))["event"] != "no_signal":
            before.append(event)
        after = next(event for event in islice(events, 5) if event["event"] == "score")
        done.set()
    assert loads(before) and loads(before).items() <= offline.items()
    assert after["start_s"] > max(loads(before))
    assert after["load"] in offline.values()


def test_a_password_reaches_no_output(run_cli):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        place = f"user:hunter2@127.0.0.1:{unused.getsockname()[1]}/live?key=hunter2"
        with closing(roadsight.watch(f"rtsp://{place}")) as events:
            event = next(events)
        assert event["event"] == "no_signal" and "hunter2" not in str(event)
        for mistyped in (f"rstp://{place}", f"rtsp:/{place}"):
            result = run_cli("watch", mistyped)
            assert result.returncode == 1 and "hunter2" not in result.stdout + result.stderr


def test_warnings_need_two_windows_and_end_below_the_band():
    alert = HighLoadAlert(80, 10)
    percentiles = [85, 60, 85, 85, 75, 72, 60, 90, 60, None, 79]
    changes = {at: state for at, value in enumerate(percentiles) if (state := alert.update(value))}
    assert changes == {3: "start", 9: "end"}


@given(st.lists(st.none() | st.floats(0, 100)))
def test_warnings_alternate_and_never_switch_twice_in_a_row(percentiles):
    alert = HighLoadAlert(80, 10)
    states = [alert.update(value) for value in percentiles]
    changes = list(filter(None, states))
    assert changes == (["start", "end"] * len(changes))[: len(changes)]
    assert not any(map(all, pairwise(states)))


@contextmanager
def serving(handler):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.handle_error = lambda *_: None  # the reader hangs up in mid-stream
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_an_mjpeg_camera_is_timed_by_when_its_frames_come():
    picture = cv2.imencode(".jpg", street_frames()[0])[1].tobytes()
    sent_s = []

    class Camera(BaseHTTPRequestHandler):
        def do_GET(self):
            self.wfile.write(b"HTTP/1.0 200 OK\r\n")
            self.wfile.write(b"Content-Type: multipart/x-mixed-replace;boundary=x\r\n\r\n")
            while True:
                head = b"--x\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n"
                self.wfile.write(head % len(picture) + picture + b"\r\n")
                sent_s.append(time.monotonic())
                time.sleep(0.1)

    with serving(Camera) as url, closing(LiveSource(url).arrivals()) as arrivals:
        stamps_s = [arrival.stamp_s for arrival in islice(arrivals, 12)]
    assert np.median(np.diff(stamps_s)) == pytest.approx(np.median(np.diff(sent_s)), rel=0.3)


def test_a_recorded_stream_that_states_no_rate_needs_one(ffmpeg, video, offline, tmp_path):
    subprocess.run([ffmpeg, "-v", "error", "-i", video, tmp_path / "a.mjpeg"], check=True)
    with pytest.raises(roadsight.InputError, match=r"states no frame rate.* --frame-rate"):
        next(roadsight.watch(tmp_path / "a.mjpeg"))
    assert loads(roadsight.watch(tmp_path / "a.mjpeg", frame_rate=10)).keys() == offline.keys()


def test_a_live_playlist_is_played_out_window_by_window(ffmpeg, video, offline, tmp_path):
    live = ["-hls_time", "3", "-hls_flags", "omit_endlist", tmp_path / "live.m3u8"]
    subprocess.run([ffmpeg, "-v", "error", "-i", video, "-c", "copy", *live], check=True)
    with (
        serving(partial(SimpleHTTPRequestHandler, directory=tmp_path)) as url,
        closing(roadsight.watch(f"{url}/live.m3u8")) as events,
    ):
        first = loads(islice(events, 3))
    assert first and first.items() <= offline.items()
    with closing(roadsight.watch(tmp_path / "live.m3u8")) as events:
        assert next(events)["load"] == offline[0]


def test_a_macs_camera_is_asked_for_a_rate_it_has_and_polled(video, monkeypatch):
    class Camera:
        def __init__(self, container):
            self.streams, self.format = container.streams, container.format
            self._packets = container.demux()

        def demux(self, _stream):
            yield from islice(self._packets, 1)
            raise av.BlockingIOError(errno.EAGAIN, "try again")

    def connect(_device, _mode, format, options=None, **_):
        if (format, options) != ("avfoundation", {"framerate": "15"}):
            raise av.error.OSError(errno.EIO, "the rate is not supported")
        return nullcontext(camera)

    with av.open(video) as container, monkeypatch.context() as patch:
        camera = Camera(container)
        patch.setattr(sys, "platform", "darwin")
        patch.setattr(av, "open", connect)
        stamps_s = [arrival.stamp_s for arrival in islice(LiveSource("0").arrivals(), 5)]
    assert stamps_s == pytest.approx([0, 0.1, 0.2, 0.3, 0.4])


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("slow.mp4", "-r 1"),
        ("dropped.avi", r"-vf select=mod(n\,5) -vsync 0 -c:v mpeg4 -q:v 2"),
        ("reordered.avi", "-c:v libx264 -bf 2"),
        ("program.mpg", "-c:v libx264 -bf 2 -crf 30"),
    ],
)
def test_sparse_or_unstamped_frames_are_timed_as_they_are_offline(
    ffmpeg, video, tmp_path, name, options
):
    path = tmp_path / name
    subprocess.run([ffmpeg, "-v", "error", "-i", video, *options.split(), path], check=True)
    live, offline = loads(roadsight.watch(path, hop_s=2)), roadsight.score(path)["load"]
    assert [live[0], live[2]] == offline[:2].tolist()
