"""Each make's GPS gives the right place and time, and no bytes can break its reader."""

import io
import math
import shutil
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial

import dashcams
import numpy as np
import pytest
from dashcams import START, fixes, gpx
from hypothesis import given
from hypothesis import strategies as st
from synthetic_drives import metres_north, write_drive

import roadsight
from roadsight.core.errors import InputError, RoadsightWarning
from roadsight.gps.align import GpsLogs
from roadsight.gps.card_log import read_card_log
from roadsight.gps.embedded import camm, exiftool, gopro, novatek, subtitles, tesla
from roadsight.gps.embedded.read import embedded_log, read_embedded
from roadsight.gps.files import read_log
from roadsight.gps.repair import repair
from roadsight.recordings.video import Video

SECONDS = np.arange(10)
INSIDE = [dashcams.novatek, dashcams.novatek_ts, dashcams.blackvue, dashcams.camm]
INSIDE += [dashcams.gopro, dashcams.thinkware, dashcams.tesla]
BESIDE = [
    *((".kml", dashcams.kml), (".KML", dashcams.kml_points), (".tcx", dashcams.tcx)),
    *((".geojson", dashcams.geojson_line), (".geojson", dashcams.geojson_points)),
    *((".fit", dashcams.fit), (".SRT", dashcams.srt), (".srt", dashcams.old_srt)),
    (".nmea", dashcams.ublox),
]
UNDATED = (dashcams.tesla, dashcams.srt, dashcams.old_srt)

needs_exiftool = pytest.mark.skipif(not exiftool.is_installed(), reason="needs ExifTool on PATH")
records = st.tuples(
    st.datetimes(datetime(2011, 1, 1), datetime(2025, 12, 1), timezones=st.just(UTC)).map(
        lambda moment: moment.replace(microsecond=0)
    ),
    st.floats(-89, 89).map(lambda value: round(value, 4)),
    st.floats(-179, 179).map(lambda value: round(value, 4)),
)
edits = st.lists(st.tuples(st.floats(0, 1), st.integers(0, 9), st.binary(max_size=9)), max_size=4)


def edited(data, changes, start=0):
    for share, length, new in changes:
        at = start + int(share * (len(data) - start))
        data = data[:at] + new + data[at + length :]
    return data


def place(video, gps=None, roots=(), **options):
    recording = Video(video, **options)
    logs = GpsLogs(gps, [video], roots=roots)
    return logs.place({video: recording}, lambda _: embedded_log(recording))[video]


def assert_right(placement, *, dated=True, times=(4.0, 5.5, 8.0)):
    found = placement.track.at(np.array(times))
    assert metres_north(found.latitude) == pytest.approx(10 * np.array(times), abs=1)
    assert found.speed_mps == pytest.approx(10, abs=0.6)
    assert placement.utc_s == (pytest.approx(START.timestamp(), abs=0.01) if dated else None)


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return write_drive(tmp_path_factory.mktemp("plain") / "a.mp4", 10).read_bytes()


@pytest.fixture
def video(plain, tmp_path):
    (tmp_path / "drive.mp4").write_bytes(plain)
    return tmp_path / "drive.mp4"


@pytest.fixture
def dated_video(video):
    return video.rename(video.with_stem(f"FILE{START:%y%m%d-%H%M%S}F"))


@pytest.fixture
def without_exiftool(monkeypatch):
    monkeypatch.setenv("PATH", "")


@pytest.mark.parametrize("make", INSIDE)
def test_gps_inside_a_video_needs_nothing_installed(video, make, without_exiftool):
    assert_right(place(make(video, fixes(SECONDS))), dated=make not in UNDATED)


@pytest.mark.parametrize(("suffix", "write"), BESIDE)
def test_a_track_beside_a_video_is_found(video, suffix, write):
    video.with_suffix(suffix).write_bytes(write(fixes(SECONDS)))
    assert_right(place(video), dated=write not in UNDATED)


@needs_exiftool
def test_exiftool_reads_other_makes_and_is_not_started_for_plain_video(video, monkeypatch):
    with monkeypatch.context() as patch:
        patch.delattr("subprocess.run")
        assert read_embedded(video) is None
    assert_right(place(dashcams.unindexed_novatek(video, fixes(SECONDS))))


@pytest.mark.parametrize("make", [dashcams.novatek, dashcams.camm])
@needs_exiftool
def test_exiftool_agrees_with_our_reader(video, make):
    ours = read_embedded(make(video, fixes(SECONDS)))
    theirs = exiftool.ask(video)
    assert theirs.latitude == pytest.approx(ours.latitude, abs=1e-7)
    assert theirs.longitude == pytest.approx(ours.longitude, abs=1e-7)


@pytest.mark.parametrize("late", ["empty records", "no records", "a stale record"])
def test_a_late_lock_does_not_shift_the_track(video, late):
    track = fixes(SECONDS)
    if late == "a stale record":
        track[:3] = fixes(np.zeros(3), np.full(3, 5000.0), shift_s=-40_000)
    dashcams.novatek(video, track[3:] if late == "no records" else track, 3 * ("empty" in late))
    placement = place(video)
    assert_right(placement)
    assert np.isnan(placement.track.at(np.array([1.0])).latitude)


def test_a_side_log_that_starts_before_lock_fits_a_video_with_no_clock(video):
    void = b"$GPRMC,,V,,,,,,,,,,N*53\n" * 4
    video.with_suffix(".NMEA").write_bytes(void + dashcams.ublox(fixes(SECONDS[4:])))
    assert_right(place(video))


def test_camm_may_count_from_1970(video):
    samples = [dashcams.camm_sample(*one) for one in fixes(SECONDS, shift_s=315_964_800 - 18)]
    assert_right(place(dashcams.add_track(video, samples, b"camm", b"camm")))


def test_scrambled_positions_are_not_believed(video, without_exiftool):
    assert read_embedded(dashcams.novatek(video, fixes(SECONDS, 30.0 * SECONDS))) is None


def test_a_cards_log_gives_each_video_its_own_rows(video, tmp_path):
    (tmp_path / "Normal/Front").mkdir(parents=True)
    video = video.rename(tmp_path / "Normal/Front/NO20240309-235955-000001F.MP4")
    other = dashcams.card_log(fixes(SECONDS + 500), "NO20240310-000815-000002F.MP4")
    (tmp_path / "GPSData000001.txt").write_bytes(dashcams.card_log(fixes(SECONDS)) + other)
    assert_right(place(video))
    (tmp_path / "GPSData000001.txt").rename(tmp_path / "copy.txt")
    assert_right(place(video, gps=tmp_path / "copy.txt"))


def test_daily_logs_are_matched_by_time_across_midnight(dated_video, tmp_path):
    (tmp_path / "GPS").mkdir()
    days = {"8": fixes(SECONDS + 900, shift_s=-86_400), "9": fixes(np.arange(-2, 5))}
    for day, track in (days | {"10": fixes(np.arange(5, 30))}).items():
        (tmp_path / f"GPS/march {day}.gpx").write_bytes(gpx(track))
    for gps in (None, tmp_path / "GPS", list(tmp_path.glob("GPS/*"))):
        assert_right(place(dated_video, gps))
    (tmp_path / "GPS/other car.gpx").write_bytes(gpx(fixes(SECONDS, 10.0 * SECONDS + 900)))
    with pytest.raises(InputError, match="different places at the same time"):
        place(dated_video)


def test_a_log_of_one_video_is_not_shifted_onto_a_later_one(dated_video, tmp_path):
    later = shutil.copy(dated_video, dated_video.with_stem("FILE240310-002955F"))
    (tmp_path / "day.gpx").write_bytes(gpx(fixes(np.arange(-2, 14))))
    videos = {path: Video(path) for path in (dated_video, later)}
    with pytest.warns(RoadsightWarning, match="002955F.mp4: the GPS has no fix"):
        tracks = GpsLogs(None, list(videos)).tracks(videos)
    assert tracks[dated_video] and tracks[later] is None


@pytest.mark.parametrize("elapsed", ["seconds_elapsed", "time_s", "t"])
def test_a_loggers_clock_counts_and_its_elapsed_time_does_not(dated_video, elapsed):
    rows = [
        f"{moment.timestamp() * 1e9:.0f},{second},{east},{north}"
        for second, (moment, north, east) in enumerate(fixes(np.arange(-6, 30)))
    ]
    log = dated_video.with_name("Location.csv")
    log.write_text("\n".join([f"time,{elapsed},longitude,latitude", *rows]))
    assert_right(place(dated_video, log))


def test_rows_that_hold_no_fix_are_counted_and_the_log_is_kept(dated_video):
    rows = [f"{moment:%F %T},{north},{east},36" for moment, north, east in fixes(SECONDS)]
    rows[2], rows[6] = rows[2][:20] + "-,-,-", "#VALUE!" + rows[6][19:]
    rows[5] = rows[5][:-2] + "#DIV/0!"
    log = dated_video.with_suffix(".csv")
    log.write_text("\n".join(["timestamp,lat,lon,speed", "UTC,deg,deg,km/h", *rows]))
    with pytest.warns(RoadsightWarning, match="skipped 3 of 11 rows"):
        assert_right(place(dated_video))
    assert np.nanmax(read_log(log).speed_mps) == pytest.approx(10)
    log.write_text("\n".join(["timestamp,lat,lon,speed", *rows]))
    assert read_log(log).utc_ahead_s is None  # it names no zone, so it may be local


@pytest.mark.parametrize("make", [dashcams.novatek, dashcams.gopro, None])
def test_gps_shows_a_time_lapse_until_its_rate_is_given(dated_video, make):
    if make:
        make(dated_video, fixes(10 * SECONDS))
    else:
        dated_video.with_suffix(".gpx").write_bytes(gpx(fixes(np.arange(101))))
    assert (place(dated_video).pace, place(dated_video).track) == (10, None)
    assert_right(place(dated_video, frame_rate=1), times=(5.0, 80.0))


def test_a_log_that_runs_on_is_no_time_lapse(dated_video):
    dated_video.with_suffix(".gpx").write_bytes(gpx(fixes(np.arange(93))))
    assert_right(place(dated_video))


def _first(log):
    return log.latitude[0], log.longitude[0], math.nan, log.times_s[0]


SAMPLES = {
    "camm": (dashcams.camm_sample, camm.parse),
    "gopro": (dashcams.gopro_sample, lambda data: next(iter(gopro.parse(data)), None)),
    "tesla": (dashcams.tesla_message, tesla.parse),
    "subtitles": (dashcams.rmc, subtitles.parse),
    "novatek": (
        dashcams.novatek_record,
        lambda data: (log := novatek.parse_blocks([data])) and _first(log),
    ),
}


@pytest.mark.parametrize("make", SAMPLES)
@given(record=records, changes=edits)
def test_a_record_reads_back_anywhere_on_earth_and_survives_damage(make, record, changes):
    write, parse = SAMPLES[make]
    latitude, longitude, _, utc_s = parse(write(*record))
    assert (latitude, longitude) == pytest.approx(record[1:], abs=3e-5)
    assert make == "tesla" or utc_s == record[0].timestamp()
    damaged = parse(edited(write(*record), changes))
    assert damaged is None or len(damaged) == 4


@pytest.mark.parametrize(("suffix", "write"), [*BESIDE, (".txt", dashcams.card_log)])
@given(record=records, changes=edits)
def test_a_file_reads_back_and_damage_gives_fixes_or_a_message(
    tmp_path_factory, suffix, write, record, changes
):
    path = tmp_path_factory.getbasetemp() / f"log{suffix}"

    def read(data):
        path.write_bytes(data)
        stem = "NO20240309-235955-000001F"
        return read_card_log(path, {stem}).get(stem) if suffix == ".txt" else read_log(path)

    latitude, longitude, _, utc_s = _first(read(write([record])))
    assert (latitude, longitude) == pytest.approx(record[1:], abs=1e-6)
    assert write in UNDATED or utc_s == record[0].timestamp()
    with suppress(InputError):
        log = read(edited(write(fixes(SECONDS)), changes))
        assert_on_earth(log)


def assert_on_earth(log):
    if track := log and repair(log):
        assert (np.diff(track.times_s) > 0).all() and (abs(track.latitude) <= 90).all()


@given(st.lists(st.binary(min_size=185, max_size=185)))
def test_any_packets_of_the_gps_stream_give_short_blocks(packets):
    stream = io.BytesIO(b"".join(b"\x47\x43\0" + packet for packet in packets))
    blocks = list(novatek.ts_blocks(stream))
    assert len(blocks) <= len(packets) and all(len(block) <= 184 for block in blocks)


@given(
    st.lists(
        st.tuples(
            st.integers(1, 4), st.sampled_from(exiftool.TAGS), st.text("0123456789.:- eZnaif")
        )
    )
)
def test_any_listing_from_exiftool_gives_fixes_or_none(lines):
    assert_on_earth(
        exiftool.parse("\n".join(f"[Doc{n}]  {tag} : {text}" for n, tag, text in lines))
    )


def test_explain_and_watch_refuse_what_gps_shows_to_be_a_time_lapse(dated_video):
    dashcams.novatek(dated_video, fixes(10 * SECONDS))
    for run in (partial(roadsight.explain, at_s=0), roadsight.watch):
        with pytest.raises(roadsight.InputError, match="time-lapse"):
            run(dated_video)
