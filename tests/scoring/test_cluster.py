"""A real Ray with two worker nodes, and an S3 server, all on loopback."""

import logging
import os
from pathlib import Path

import boto3
import dashcams
import numpy as np
import pytest
from footage import write_street
from moto.server import ThreadedMotoServer
from synthetic_drives import metres_north, write_drive

import roadsight
from roadsight.scoring.ray_engine import private_ray

BUCKET = "fleet"


@pytest.fixture(scope="module")
def s3():
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    settings = {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.get_host_and_port()[1]}",
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": "test",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    with pytest.MonkeyPatch.context() as patch:
        for name, value in settings.items():
            patch.setenv(name, value)
        client = boto3.client("s3")
        client.create_bucket(Bucket=BUCKET)
        yield client
    server.stop()


@pytest.fixture(scope="module")
def videos(tmp_path_factory, s3):
    folder = tmp_path_factory.mktemp("videos")
    for number in range(4):
        path = write_street(folder / f"day {number}.mp4", 5 * number, 4)
        s3.upload_file(path, BUCKET, f"videos/{path.name}")
    return folder


@pytest.fixture(scope="module")
def expected(videos, tmp_path_factory):
    folder = tmp_path_factory.mktemp("expected")
    roadsight.score(videos, out=folder, report=False)
    return (folder / "scores.csv").read_bytes()


@pytest.fixture(scope="module")
def faults(tmp_path_factory):
    return tmp_path_factory.mktemp("faults")


@pytest.fixture(scope="module")
def address(s3, faults):
    """Workers die while decoding a video for which `faults` holds a `.once` or `.always` file."""
    with private_ray():
        import ray
        from ray.cluster_utils import Cluster

        def plant_faults():
            from roadsight.scoring import worker

            original = worker.window_frames

            def faulty(recording, *rest):
                for fault in Path(faults).glob(f"{recording.name}.*"):
                    if fault.suffix == ".once":
                        fault.unlink()
                    os.kill(os.getpid(), 9)
                return original(recording, *rest)

            worker.window_frames = faulty

        node = {"node_ip_address": "127.0.0.1", "object_store_memory": 100 << 20}
        cluster = Cluster()
        cluster.add_node(num_cpus=0, include_dashboard=False, **node)
        for _ in range(2):
            cluster.add_node(num_cpus=1, **node)
        ray.init(cluster.address, runtime_env={"worker_process_setup_hook": plant_faults})
        yield cluster.address
        ray.shutdown()
        cluster.shutdown()


def stored(s3, key):
    return s3.get_object(Bucket=BUCKET, Key=key)["Body"].read()


def test_s3_in_and_out_equals_the_local_run(s3, expected):
    roadsight.score(f"s3://{BUCKET}/videos/", out=f"s3://{BUCKET}/local")
    assert stored(s3, "local/scores.csv") == expected
    assert b"<video" in stored(s3, "local/report.html")


def test_gps_is_read_for_files_on_s3(s3, tmp_path):
    track, card = dashcams.fixes(np.arange(4)), "NO20240309-235955-000001F.MP4"
    plain = write_drive(tmp_path / "plain.mp4", 4).read_bytes()
    files = {
        "card/inside.mp4": dashcams.novatek(tmp_path / "plain.mp4", track).read_bytes(),
        **dict.fromkeys(["card/beside.mp4", f"card/Normal/{card}", "other/a.mp4"], plain),
        **dict.fromkeys(["card/beside.gpx", "logs/b.gpx"], dashcams.gpx(track)),
        "card/GPSData000001.txt": dashcams.card_log(track),
    }
    for key, data in files.items():
        s3.put_object(Bucket=BUCKET, Key=key, Body=data)
    found = roadsight.score(f"s3://{BUCKET}/card")
    named = roadsight.score(f"s3://{BUCKET}/other/a.mp4", gps=f"s3://{BUCKET}/logs/b.gpx")
    north_m = metres_north([*found["latitude"], *named["latitude"]])
    assert north_m == pytest.approx([10, 30] * 4, abs=1)


def test_an_empty_s3_folder_is_an_error(s3):
    with pytest.raises(roadsight.InputError, match="no videos"):
        roadsight.score(f"s3://{BUCKET}/nothing")


def test_a_killed_worker_loses_and_repeats_nothing(s3, address, faults, expected):
    (faults / "day 2.mp4.once").touch()
    out = f"s3://{BUCKET}/ray"
    roadsight.score(f"s3://{BUCKET}/videos", out=out, engine="ray", address=address, report=False)
    assert not list(faults.iterdir())
    assert stored(s3, "ray/scores.csv") == expected


def test_a_file_that_keeps_crashing_is_given_up(address, faults, videos, tmp_path):
    (faults / "day 1.mp4.always").touch()
    with pytest.warns(roadsight.RoadsightWarning, match="day 1.mp4: reading it crashed"):
        scores = roadsight.score(videos, out=tmp_path, engine="ray", address=address, report=False)
    (faults / "day 1.mp4.always").unlink()
    assert (scores["load"].isna() == (scores["video"] == "day 1.mp4")).all()
    assert "day 1.mp4" in (tmp_path / "failures.csv").read_text()
