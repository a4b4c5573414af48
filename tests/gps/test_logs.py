import struct
from datetime import UTC, datetime, timedelta
from functools import reduce
from operator import xor

import numpy as np
import pytest
from dashcams import START, fixes, gpx
from hypothesis import given
from hypothesis import strategies as st
from synthetic_drives import degrees, metres_north, track_through, write_drive, write_gps_table

from roadsight.core.errors import InputError, RoadsightWarning
from roadsight.gps.align import GpsLogs
from roadsight.gps.embedded import gopro
from roadsight.gps.embedded.read import read_embedded
from roadsight.gps.files import read_log
from roadsight.gps.repair import repair
from roadsight.gps.track import Log, Track
from roadsight.recordings.video import Video

SECONDS = np.arange(11)


def nmea(records, kind="RMC", prefix=False, unlocked=0):
    lines = []
    for number, (moment, north, east) in enumerate(records):
        place = f"{int(north):02d}{north % 1 * 60:08.5f},N,{int(east):03d}{east % 1 * 60:08.5f},E"
        body = f"GNRMC,{moment:%H%M%S}.00,A,{place},19.438,0.0,{moment:%d%m%y},,,A"
        if kind == "GGA":
            body = f"GPGGA,{moment:%H%M%S}.00,{place},1,08,0.9,5.4,M,46.9,M,,"
        if number < unlocked:
            body = "GNRMC,,V,,,,,,,,,,N"
        stamp = f"[{int((moment.timestamp() - 5 * 3600) * 1000)}]" if prefix else ""
        lines.append(f"{stamp}${body}*{reduce(xor, body.encode()):02X}".encode())
    lines.insert(4, lines[7].replace(b",50", b",51"))  # fails its checksum
    return b"\xff\x00\xfe" + b"\r\n\r\n".join(lines) + b"\n$GNRMC,0000\x00\x00"


def table(header, row):
    return lambda records: "\n".join([header, *(row(*fix) for fix in records)]).encode()


def aligned(video, gps=None, videos=None, offset_s=None):
    return GpsLogs(gps, videos or [video], offset_s).tracks({video: Video(video)})[video]


def assert_ten_metres_a_second(track, times=(3.0, 4.5, 8.0)):
    found = track.at(np.array(times))
    assert metres_north(found.latitude) == pytest.approx(10 * np.array(times), abs=0.1)
    assert found.speed_mps == pytest.approx(10, abs=0.1)


@pytest.fixture
def video(tmp_path):
    return write_drive(tmp_path / "drive.mp4", 10, created=START.isoformat())


@pytest.mark.parametrize(
    ("suffix", "write"),
    [
        (".gpx", gpx),
        (".GPX", lambda records: gpx(records).decode().encode("utf-16")),
        (".nmea", nmea),
        (".txt", lambda records: nmea(records, "GGA")),
        (".gps", lambda records: nmea(records, prefix=True, unlocked=2)),
        (".csv", table("Time,Lat,Lng", lambda t, n, e: f"{t.isoformat()},{n},{e}")),
        (".csv", table("timestamp,lat,lon", lambda t, n, e: f"{t.timestamp() * 1e3:.0f},{n},{e}")),
        (".csv", table("time;lat;lon", lambda t, n, e: f"{t:%d/%m/%Y %I:%M:%S %p};{n};{e}")),
        (".csv", table("date,time,lat,lon,speed", lambda t, n, e: f"{t:%F,%T},{n},{e},36")),
        (
            ".csv",
            table("frame,lat,lon,speed_kmh", lambda t, n, e: f"{(t - START).seconds}0,{n},{e},36"),
        ),
    ],
)
def test_each_format_is_found_by_name_and_read_across_midnight(video, suffix, write):
    video.with_suffix(suffix).write_bytes(write(fixes(SECONDS)))
    assert_ten_metres_a_second(aligned(video))


def test_a_table_that_is_no_log_is_passed_over_unless_named(video):
    video.with_suffix(".csv").write_text("start_s,end_s\n0,1\n")
    assert aligned(video) is None
    with pytest.raises(InputError, match="latitude"):
        aligned(video, gps=video.with_suffix(".csv"))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.gpx", "<gpx><trk>", "cannot be read"),
        ("a.gpx", '<gpx><trk><trkseg><trkpt lat="1" lon="1"/></trkseg></trk></gpx>', "with times"),
        ("a.kml", "<kml><Track><when>9024-01-01</when><coord>4 50</coord></Track></kml>", "times"),
        ("a.csv", "lat,lon\n50,4\n", "a column of times"),
        ("a.fit", "hello", "FIT file cannot be read"),
        ("a.geojson", "[]", "not GeoJSON"),
        ("a.nmea", "hello", "no NMEA"),
        ("a.csv", "time_s,lat,lon\n0,5050.1,421.3\n", "decimal degrees"),
    ],
)
def test_a_bad_log_names_its_fault(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message):
        read_log(tmp_path / name)


def test_local_time_marked_as_utc_is_found_out(video):
    video.with_suffix(".gpx").write_bytes(gpx(fixes(np.arange(-4, 30), shift_s=7200)))
    with pytest.warns(RoadsightWarning, match="--gps-offset 7200"):
        assert_ten_metres_a_second(aligned(video))
    assert_ten_metres_a_second(aligned(video, offset_s=7200))


def test_a_creation_time_that_marks_the_end(video):
    video.with_suffix(".gpx").write_bytes(gpx(fixes(np.arange(-8, 12), shift_s=-10)))
    with pytest.warns(RoadsightWarning, match="--gps-offset -10"):
        assert_ten_metres_a_second(aligned(video))


def test_the_picture_decides_between_start_and_end(tmp_path):
    def travelled(time_s):
        return np.interp(time_s, [-60, 0, 10, 20, 30, 90], [-600, 0, 100, 100, 200, 800])

    video = write_drive(
        tmp_path / "a.mp4", 30, created=START.isoformat(), shift_px=lambda t: (0, travelled(t))
    )
    seconds = np.arange(-60, 90)
    video.with_suffix(".gpx").write_bytes(gpx(fixes(seconds, travelled(seconds), shift_s=-30)))
    with pytest.warns(RoadsightWarning, match="aligned with --gps-offset -30"):
        assert_ten_metres_a_second(aligned(video))


@pytest.mark.filterwarnings("ignore:.*The picture does not rule out")
@pytest.mark.parametrize(
    "spell",
    [
        lambda moment: f"{moment:%d/%m/%Y %H:%M:%S}",
        lambda moment: f"{moment:%m/%d/%Y %I:%M:%S %p}",
        lambda moment: f"{moment:%d.%m.%y %H:%M:%S}",
        lambda moment: f"{moment:%d %b %Y %H:%M:%S}",
        lambda moment: f"{moment:%H:%M:%S %d/%m/%Y}",
        lambda moment: f"{moment:%a %b %d %H:%M:%S UTC %Y}",
        lambda moment: f"{moment:%Y:%m:%d %H:%M:%S}",
        lambda moment: f"{moment:%Y%m%d%H%M%S}",
        lambda moment: f"{moment:%Y%m%dT%H%M%SZ}",
        lambda moment: f"{moment:%d-%m-%Y %I:%M:%S} {'a.m.' if moment.hour < 12 else 'p.m.'}",
        lambda moment: f"{moment - timedelta(hours=3.5):%d/%m/%Y %H:%M:%S} -03:30",
        lambda moment: f"{moment.timestamp() / 86_400 + 25_569:.9f}",
    ],
)
def test_dates_in_any_spelling_keep_days_apart(tmp_path, spell):
    noon, log = datetime(2024, 3, 9, 12, tzinfo=UTC), tmp_path / "log.csv"

    def write_log(*days):
        rows = [
            f"{spell(noon + timedelta(day, second))},{degrees(10 * second + 900 * day)[0]},4"
            for day in days
            for second in range(-2, 16)
        ]
        log.write_text("\n".join(["timestamp,lat,lon", *rows]))

    video = write_drive(tmp_path / "a.mp4", 10, created=noon.isoformat())
    for days in ([0], [-1, 0, 1]):
        write_log(*days)
        assert_ten_metres_a_second(aligned(video, gps=log))
    write_log(2)
    with pytest.raises(InputError, match="cannot be aligned"):
        aligned(video, gps=log)


def test_a_date_that_cannot_be_read_is_not_dropped(tmp_path):
    (tmp_path / "a.csv").write_text("timestamp,lat,lon\n09 mars 2024 10:14:30,50,4\n")
    with pytest.raises(InputError, match=r"line 2.*date that cannot be read"):
        read_log(tmp_path / "a.csv")


def test_a_folders_only_log_serves_videos_of_other_names(video, tmp_path):
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs/day.gpx").write_bytes(gpx(fixes(np.arange(-4, 30))))
    assert_ten_metres_a_second(aligned(video, gps=tmp_path / "logs"))
    (tmp_path / "logs/day.gpx").write_bytes(gpx(fixes(np.arange(-4, 30), shift_s=86_400)))
    with pytest.warns(RoadsightWarning, match="no GPS log is named like"):
        assert aligned(video, gps=tmp_path / "logs") is None


def test_one_camera_has_one_clock_against_a_shared_log(tmp_path):
    """The first file's stop shows the time zone. Alone, the steady ones could not tell."""

    def travelled(time_s):
        return np.interp(time_s, [-4000, 0, 10, 20, 4000], [-40_000, 0, 100, 100, 39_900])

    videos = {}
    for start_s in (0, 30, 60):
        path = tmp_path / f"{START + timedelta(seconds=start_s):%Y%m%d_%H%M%S}.mp4"
        write_drive(path, 30, shift_px=lambda t, start_s=start_s: (0, travelled(start_s + t)))
        videos[path] = Video(path)
    seconds, log = np.arange(-2000, 200), tmp_path / "day.gpx"
    log.write_bytes(gpx(fixes(seconds, travelled(seconds), shift_s=1800)))
    with pytest.warns(RoadsightWarning, match="aligned with --gps-offset 1800") as notices:
        tracks = GpsLogs(log, list(videos)).tracks(videos)
    assert len(notices) == 1
    north_m = [metres_north(track.at([0.0]).latitude[0]) for track in tracks.values()]
    assert north_m == pytest.approx([0, 200, 500], abs=1)
    assert all(len(track.times_s) < 45 for track in tracks.values())


def test_what_cannot_be_aligned_is_refused(video, tmp_path):
    log = tmp_path / "other.gpx"
    log.write_bytes(gpx(fixes(np.arange(-20, 60), shift_s=3 * 86400)))
    with pytest.raises(InputError, match="cannot be aligned"):
        aligned(video, gps=log)
    undated = write_drive(tmp_path / "undated.mp4", 10)
    with pytest.raises(InputError, match="no creation time"):
        aligned(undated, gps=log)
    assert_ten_metres_a_second(aligned(undated, gps=log, offset_s=20))


def test_logs_are_paired_by_name_then_by_order(video, tmp_path):
    other = write_drive(tmp_path / "other.mp4", 10)
    (tmp_path / "tables").mkdir()
    right = write_gps_table(tmp_path / "tables" / "drive.csv", 10.0 * SECONDS)
    wrong = write_gps_table(tmp_path / "tables" / "other.csv", 20.0 * SECONDS)
    both = [video, other]
    assert_ten_metres_a_second(aligned(video, gps=[wrong, right], videos=both))
    assert_ten_metres_a_second(aligned(video, gps=tmp_path / "tables", videos=both))
    with pytest.warns(RoadsightWarning, match="no GPS log"):
        assert aligned(video, gps=wrong, videos=both) is None
    unnamed = [wrong.rename(tmp_path / "1.csv"), right.rename(tmp_path / "2.csv")]
    assert_ten_metres_a_second(aligned(other, gps=unnamed, videos=both))
    with pytest.raises(InputError, match="several videos"):
        aligned(other, gps=unnamed[0], videos=both)


def repaired(times, north_m):
    latitude, longitude = degrees(np.array(north_m, float))
    return repair(Log(np.array(times, float), latitude, longitude, np.nan * latitude, "video"))


@pytest.mark.parametrize(
    ("times", "north_m"),
    [
        ([0, 1, 2, 3, 3, 5, 6, 7, 8, 9], range(0, 100, 10)),
        ([0, 1, 2, 3, 5, 5, 6, 7, 8, 9], range(0, 100, 10)),
        (np.arange(50) // 5, range(0, 100, 2)),
        (np.arange(100) / 10, np.arange(100) // 10 * 10),
        (range(10), [0, 10, 20, 30, 9000, 50, 60, 70, 80, 90]),
        (range(10), [0, 10, 20, 20, 20, 20, 60, 70, 80, 90]),
        ([9, 0, 1, 2, 2, 3, 4, 7, 8], [90, 0, 10, 20, 20, 30, 40, 70, 80]),
    ],
    ids=["repeat", "skip", "5 Hz", "held", "spike", "frozen", "disorder"],
)
def test_receiver_faults_are_repaired(times, north_m):
    assert_ten_metres_a_second(repaired(times, north_m))


def test_there_is_no_position_before_lock_or_in_a_tunnel():
    times = [*range(10), 40, 41, 42]
    track = repaired(times, [-500] * 5 + [10 * time for time in times[5:]])
    located = np.isfinite(track.at(np.array([1.0, 6, 25, 41, 50])).latitude)
    assert located.tolist() == [False, True, False, True, False]
    assert repair(Log(np.arange(3.0), *np.zeros((3, 3)), "video")) is None


def test_a_real_stop_is_kept():
    track = repaired(range(12), [0] * 6 + [1, 4, 9, 16, 25, 36])
    assert track.at(np.array([2.0])).speed_mps == 0


def test_speed_and_turns_hold_across_the_date_line():
    longitude = (179.9997 + 1e-4 * np.arange(7) + 180) % 360 - 180
    track = Track(np.arange(7.0), np.zeros(7), longitude, np.full(7, np.nan))
    assert track.at(np.array([2.5, 3.5])).speed_mps == pytest.approx(11.12, abs=0.01)
    assert track.turn_rate(np.array([3.0])) == pytest.approx(0, abs=0.01)
    angle = np.radians(15 * np.arange(7))
    right_turn = track_through(30 * np.sin(angle), 30 - 30 * np.cos(angle))
    assert right_turn.turn_rate(np.array([3.0])) == pytest.approx(15, abs=0.1)


@given(st.lists(st.tuples(st.integers(0, 12), st.sampled_from([0, 5, 20, 9000])), min_size=1))
def test_repair_always_gives_ascending_times(records):
    track = repaired(*zip(*records, strict=True))
    assert (np.diff(track.times_s) > 0).all()
    assert np.isfinite(track.at(track.times_s).latitude).all()


def test_gopro_files(shared_data):
    track = aligned(shared_data / "gps" / "gopro_hero6.mp4")
    found = track.at(np.array([0.0, 1.0]))
    assert found.latitude == pytest.approx(33.1265, abs=1e-4)  # the file's own location tag
    assert found.longitude == pytest.approx(-117.3272, abs=1e-4)
    log = read_embedded(shared_data / "gps" / "gopro_hero6.mp4")
    assert (
        f"{datetime.fromtimestamp(log.utc_ahead_s, UTC):%F %T}" == "2018-01-24 19:27:58"
    )  # as ExifTool
    with pytest.warns(RoadsightWarning, match="no fix"):
        assert aligned(shared_data / "gps" / "gopro_hero8_no_fix.mp4") is None


def test_newer_gopros_mark_the_lock_of_each_fix():
    def entry(key, value):
        return key + struct.pack(">xBH", 4, len(value) // 4) + value

    scales = entry(b"SCAL", struct.pack(">9i", 10**7, 10**7, 1000, 1000, 100, 1, 1000, 100, 1))
    values = 5 * 10**8, -(10**7), 0, 2500, 0, 8834, 86_395_000, 90
    rows = [struct.pack(">7i2H", *values, fix) for fix in (0, 3)]
    packet = entry(b"DEVC", entry(b"STRM", scales + entry(b"GPS9", b"".join(rows))))
    np.testing.assert_equal(gopro.parse(packet), [[np.nan] * 4, [50, -1, 2.5, START.timestamp()]])


def test_a_real_gpx_has_the_speed_in_its_name(shared_data):
    track = repair(read_log(shared_data / "gps" / "sf_30km_h.gpx"))
    assert np.median(track.at(track.times_s).speed_mps) * 3.6 == pytest.approx(30, abs=2)


def test_hemispheres_and_iso_dates_in_their_own_columns(tmp_path):
    rows = [f"2024-03-05,10:00:0{second},33.8,S,70.3,W" for second in range(2)]
    (tmp_path / "a.csv").write_text("\n".join(["date,time_utc,Latitude,N/S,Longitude,E/W", *rows]))
    log = read_log(tmp_path / "a.csv")
    assert (log.latitude[0], log.longitude[0], log.other_dates_s) == (-33.8, -70.3, ())
    assert log.times_s[0] == datetime(2024, 3, 5, 10, tzinfo=UTC).timestamp()
