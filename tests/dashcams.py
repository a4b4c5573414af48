"""Videos and logs with GPS as each make writes it. The car drives north at 10 m/s from `START`."""

import json
import struct
from datetime import UTC, datetime, timedelta
from functools import reduce
from operator import xor

import av
from synthetic_drives import degrees

START = datetime(2024, 3, 9, 23, 59, 55, tzinfo=UTC)


def fixes(seconds, north_m=None, shift_s=0):
    north_m = 10.0 * seconds if north_m is None else north_m
    moments = [START + timedelta(seconds=float(second + shift_s)) for second in seconds]
    return list(zip(moments, *degrees(north_m), strict=True))


def gpx(records):
    points = "".join(
        f'<trkpt lat="{north}" lon="{east}"><time>{moment.isoformat()}</time></trkpt>'
        for moment, north, east in records
    )
    return f'<gpx version="1.1"><trk><trkseg>{points}</trkseg></trk></gpx>'.encode()


def kml(records):
    whens = "".join(f"<when>{moment.isoformat()}</when>" for moment, _, _ in records)
    places = "".join(f"<gx:coord>{east} {north} 5</gx:coord>" for _, north, east in records)
    spaces = 'xmlns="http://www.opengis.net/kml/2.2" xmlns:gx="http://www.google.com/kml/ext/2.2"'
    return (
        f"<kml {spaces}><Placemark><gx:Track>{whens}{places}</gx:Track></Placemark></kml>".encode()
    )


def kml_points(records):
    marks = "".join(
        f"<Placemark><TimeStamp><when>{moment.isoformat()}</when></TimeStamp>"
        f"<Point><coordinates>\n {east},{north},0\n</coordinates></Point></Placemark>"
        for moment, north, east in records
    )
    return f'<?xml version="1.0" encoding="UTF-16"?><kml>{marks}</kml>'.encode("utf-16")


def tcx(records):
    points = "".join(
        f"<Trackpoint><Time>{moment:%FT%TZ}</Time><Position><LatitudeDegrees>{north}"
        f"</LatitudeDegrees><LongitudeDegrees>{east}</LongitudeDegrees></Position></Trackpoint>"
        for moment, north, east in records
    )
    return f'   <?xml version="1.0"?><T xmlns="urn:tcx"><Track>{points}</Track></T>'.encode()


def geojson_line(records):
    geometry = {"type": "LineString", "coordinates": [[east, north] for _, north, east in records]}
    times = {"coordinateProperties": {"times": [moment.isoformat() for moment, _, _ in records]}}
    return json.dumps({"type": "Feature", "geometry": geometry, "properties": times}).encode()


def geojson_points(records):
    features = [
        {
            "geometry": {"type": "Point", "coordinates": [east, north]},
            "properties": {"timestamp": moment.timestamp() * 1000},
        }
        for moment, north, east in records
    ]
    return json.dumps({"type": "FeatureCollection", "features": features}).encode()


def fit(records):
    """Without its last checksum, as from a device that lost power."""
    body = struct.pack("<BxBHB9B", 0x40, 0, 20, 3, 253, 4, 0x86, 0, 4, 0x85, 1, 4, 0x85)
    for moment, *place in records:
        semicircles = (round(one * 2**31 / 180) for one in place)
        body += struct.pack("<xI2i", int(moment.timestamp()) - 631_065_600, *semicircles)
    return struct.pack("<BBHI4s", 12, 16, 2100, len(body), b".FIT") + body


def srt(records, caption="[latitude: {north:.7f}] [longtitude : {east:.7f}]"):
    return "".join(
        f"{at + 1}\r\n00:00:{at:02},000 --> 00:00:{at + 1:02},000\r\n"
        f"{caption.format(north=north, east=east)}\r\n\r\n"
        for at, (_, north, east) in enumerate(records)
    ).encode()


def old_srt(records):
    return srt(records, "HOME(1.5,2.5) GPS({east:.7f},{north:.7f},17) BAROMETER:1.9")


def card_log(records, name="NO20240309-235955-000001F.MP4"):
    rows = (
        f"{moment.timestamp() - 8 * 3600:.0f},A,{north:.7f},{east:.7f},0,1000,9,-2,0,{name},0,0,0\n"
        for moment, north, east in records
    )
    return "".join(["$V02\n", *rows]).encode()


def _minutes(value):
    return int(abs(value)) * 100 + abs(value) % 1 * 60


def _sides(north, east):
    return "NS"[int(north < 0)], "EW"[int(east < 0)]


def rmc(moment, north, east, ending="A"):
    up, across = _sides(north, east)
    place = f"{_minutes(north):010.5f},{up},{_minutes(east):011.5f},{across}"
    body = f"GNRMC,{moment:%H%M%S}.00,A,{place},19.438,0.0,{moment:%d%m%y},,,{ending}"
    return f"${body}*{reduce(xor, body.encode()):02X}".encode()


def ublox(records):
    return b"\r\n".join(rmc(*record, ending="A,V") for record in records)


def novatek_record(moment, north, east):
    clock = moment.hour, moment.minute, moment.second, moment.year % 100, moment.month, moment.day
    state = "".join(["A", *_sides(north, east)]).encode()
    return struct.pack("<6I3sx4f", *clock, state, _minutes(north), _minutes(east), 19.438, 0)


def camm_sample(moment, north, east):
    since_1980_s = moment.timestamp() - 315_964_800 + 18
    return struct.pack("<2Hdi2d7f", 0, 6, since_1980_s, 3, north, east, 5, 1, 1, 0, 10, 0, 1)


def gopro_sample(moment, north, east):
    def entry(key, value):
        return key + struct.pack(">xBH", 4, len(value) // 4) + value

    fields = {
        b"GPSF": struct.pack(">I", 3),
        b"GPSU": f"{moment:%y%m%d%H%M%S}.000".encode(),
        b"SCAL": struct.pack(">5i", 10**7, 10**7, 1000, 1000, 100),
        b"GPS5": struct.pack(">5i", round(north * 1e7), round(east * 1e7), 0, 10_000, 0),
    }
    return entry(
        b"DEVC", entry(b"STRM", b"".join(map(entry, fields, fields.values(), strict=True)))
    )


def tesla_message(_moment, north, east):
    message = struct.pack("<4sBfBdBd", b"\x08\x01\x10\x01", 0x25, 10, 0x59, north, 0x61, east)
    message += b"\x81\x01" + bytes(8)
    escaped = bytearray()
    for byte in bytes([5, len(message) + 4]) + b"BBBi" + message + b"\x80":
        escaped += bytes([3, byte] if escaped[-2:] == b"\0\0" and byte <= 3 else [byte])
    return struct.pack(">IB", len(escaped) + 1, 6) + escaped


def box(kind, *parts):
    return struct.pack(">I4s", 8 + sum(map(len, parts)), kind) + b"".join(parts)


def _extend(video, data, make_index):
    """Put data before the index, which FFmpeg writes last, and a box into the index."""
    whole = video.read_bytes()
    at = whole.rindex(b"moov") - 4
    index = box(b"moov", whole[at + 8 : whole.rindex(b"udta") - 4], make_index(at))
    video.write_bytes(whole[:at] + data + index)
    return video


def add_track(video, samples, kind, handler=b"meta", name=b""):
    """A sample each second."""
    count = len(samples)

    def track(at):
        table = box(
            b"stbl",
            box(b"stsd", struct.pack(">2I", 0, 1), box(kind, struct.pack(">6xH", 1), bytes(32))),
            box(b"stts", struct.pack(">4I", 0, 1, count, 1000)),
            box(b"stsc", struct.pack(">5I", 0, 1, 1, count, 1)),
            box(b"stsz", struct.pack(f">{3 + count}I", 0, 0, count, *map(len, samples))),
            box(b"stco", struct.pack(">3I", 0, 1, at + 8)),
        )
        media = (
            box(b"mdhd", struct.pack(">12x2I4x", 1000, 1000 * count)),
            box(b"hdlr", bytes(8), handler, bytes(12), name, b"\0"),
            box(b"minf", table),
        )
        header = box(b"tkhd", struct.pack(">I8xI4xI60x", 1, 2, 1000 * count))
        return box(b"trak", header, box(b"mdia", *media))

    return _extend(video, box(b"mdat", *samples), track)


def novatek(video, records, unlocked=0):
    contents = [b"" if at < unlocked else novatek_record(*one) for at, one in enumerate(records)]
    blocks = [box(b"free", b"GPS ", (bytes(36) + one).ljust(500, b"\0")) for one in contents]

    def index(at):
        places = (struct.pack(">2I", at + 512 * number, 512) for number in range(len(blocks)))
        return box(b"gps ", struct.pack(">2I", 257, len(blocks)), *places)

    return _extend(video, b"".join(blocks), index)


def novatek_ts(video, records):
    """The GPS stream is not in the file's table, and first shows near its end."""
    stream = video.with_suffix(".TS")
    _remux(video, stream, bytes)
    packets = [
        (b"\x47\x43\0\x10\0\0\x01\xbf\0\xb2" + novatek_record(*one)).ljust(188, b"\0")
        for one in records
    ]
    whole = stream.read_bytes()
    stream.write_bytes(whole[:-1880] + b"".join(packets) + whole[-1880:])
    return stream


def blackvue(video, records):
    lines = (b"[%d]%s\n\n" % ((one[0].timestamp() + 3600) * 1000, rmc(*one)) for one in records)
    video.write_bytes(video.read_bytes() + box(b"free", box(b"cprt", b"x"), box(b"gps ", *lines)))
    return video


def camm(video, records):
    return add_track(video, [camm_sample(*one) for one in records], b"camm", b"camm")


def gopro(video, records):
    return add_track(video, [gopro_sample(*one) for one in records], b"gpmd", name=b"GoPro MET")


def _captions(video, texts):
    samples = [struct.pack(">H", len(text)) + text for text in texts]
    return add_track(video, samples, b"tx3g", b"text")


def thinkware(video, records):
    return _captions(video, [b"gsensori,4,512;%s;CAR,0" % rmc(*one)[1:] for one in records])


def unindexed_novatek(video, records):
    """Only ExifTool searches the pictures' data for records."""
    blocks = [
        box(b"free", b"GPS ", (bytes(36) + novatek_record(*one)).ljust(0x8000 - 12, b"\0"))
        for one in records
    ]
    whole = video.read_bytes()
    start, end = whole.index(b"mdat") + 4, whole.rindex(b"moov") - 4
    data = whole[start:end].ljust(-(-(end - start) // 0x8000) * 0x8000, b"\0")
    video.write_bytes(whole[: start - 8] + box(b"mdat", data, *blocks) + whole[end:])
    return video


def tesla(video, records):
    def with_message(packet):
        return tesla_message(*records[int(packet.pts * packet.time_base)]) + bytes(packet)

    return _remux(video, video.with_stem("front"), with_message)


def _remux(video, copy, change):
    with av.open(str(video)) as source, av.open(str(copy), "w") as target:
        stream = target.add_stream_from_template(source.streams.video[0])
        for old in filter(lambda packet: packet.size, source.demux()):
            new = av.Packet(change(old))
            new.stream, new.time_base, new.pts, new.dts = stream, old.time_base, old.pts, old.dts
            new.is_keyframe = old.is_keyframe
            target.mux(new)
    video.unlink()
    return copy
