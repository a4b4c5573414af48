import json
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from scored_drives import drive
from synthetic_drives import HOME, metres_north, track_through

from roadsight.gps.positions import add_positions, route_geojson
from roadsight.reports.page import render_page
from roadsight.reports.route import route_panels


def scores(video, windows):
    starts = 2.0 * np.arange(windows)
    load = np.where(starts == 2, np.nan, np.linspace(0, 100, windows))
    columns = {"start_s": starts, "end_s": starts + 2, "load": load, "percentile": load}
    return pd.DataFrame({"video": video, **columns})


def test_windows_get_a_position_only_where_there_is_a_fix():
    table = pd.concat([scores("a", 8), scores("b", 2)], ignore_index=True)
    tracks = {"a": track_through(10.0 * np.arange(9)), "b": None}
    located = add_positions(table, tracks)
    assert metres_north(located["latitude"][:4]) == pytest.approx([10, 30, 50, 70], abs=0.02)
    assert located["speed_kmh"][:4].tolist() == [36] * 4
    assert located["latitude"][5:].isna().all()
    features = json.loads(json.dumps(route_geojson(located, tracks), allow_nan=False))["features"]
    assert len(features) == 5
    assert features[0]["geometry"]["coordinates"][0] == [HOME[1], HOME[0]]
    assert features[1]["properties"]["load"] is None
    assert add_positions(table, {"a": None}) is table
    assert route_panels(table, {}) == ([], 0)


def test_the_picture_of_a_long_route_stays_small():
    seconds = np.arange(86_400)
    track = track_through(5000 * np.sin(seconds / 900), 9000 * np.cos(seconds / 1700))
    (route,), _ = route_panels(add_positions(scores("a", 43_000), {"a": track}), {})
    svg = render_page("route.svg", route=route)
    assert len(svg) < 150_000
    assert len({path.get("class") for path in ElementTree.fromstring(svg).findall("path")}) == 4


def test_a_fleets_route_shows_every_road_at_its_usual_load():
    rows = np.arange(12_000)
    loads, latitude = np.where(rows % 25, 10, 49), 45 + rows // 300 * 0.002
    (route,), _ = route_panels(drive(rows // 3, loads, latitude=latitude, longitude=9.0), {})
    ((kind, path),) = route["paths"]
    heights = [int(y) for y in re.findall(r",(\d+)h", path)]
    assert kind == "low" and min(heights) < 55 and max(heights) > 425
