"""Writes raws tag by tag, as cameras and converters lay them out, without the product's own writer."""

import io
import struct

import numpy as np
import tifffile
from PIL import Image

BLACK, WHITE = 512, 16383
MATRIX = np.array([[0.7374, -0.2389, -0.0551], [-0.5435, 1.3162, 0.2519], [-0.1006, 0.1795, 0.6552]])
RGGB = np.array([[0, 1], [1, 2]])
X_TRANS = np.array(["RGB".index(letter) for letter in "GGRGGBGGBGGRBRGRBGGGBGGRGGRGGBRBGBRG"]).reshape(6, 6)


def speckle(height=96, width=120, seed=0):
    return np.random.default_rng(seed).integers(600, 6000, (height, width), np.uint16)


def tiled(pattern, shape):
    return np.tile(pattern, (shape[0] // len(pattern) + 1, shape[1] // len(pattern[0]) + 1))[: shape[0], : shape[1]]


def short(*values):
    return "H", len(values), values


def long(*values):
    return "I", len(values), values


def octets(*values):
    return "B", len(values), values


def text(value):
    return "s", 0, value


def rationals(values, form="2I"):
    return form, np.size(values), [part for value in np.ravel(values) for part in (round(value * 10000), 10000)]


def write_raw(path, pixels, pattern=RGGB, *, layout=None, **tags):
    """A DNG. `tags` add to or replace the usual ones, by name or as `tag_<hex>`; None leaves one out."""
    usual = {
        "DNGVersion": octets(1, 4, 0, 0),
        "Make": text("Test"),
        "Model": text("Body"),
        "BlackLevel": short(BLACK),
        "WhiteLevel": short(WHITE),
        "ColorMatrix1": rationals(MATRIX, "2i"),
        "CalibrationIlluminant1": short(21),
    }
    if pattern is not None:
        usual |= {"CFARepeatPatternDim": short(*np.shape(pattern)), "CFAPattern": octets(*np.ravel(pattern).tolist())}
    extra = [(_code(name), *tag, True) for name, tag in (usual | tags).items() if tag is not None]
    shape = {"planarconfig": "contig", "extrasamples": ()} if pixels.ndim == 3 else {}
    photometric = "linear_raw" if pixels.ndim == 3 else "cfa"
    tifffile.imwrite(path, pixels, photometric=photometric, extratags=extra, metadata=None, **shape, **layout or {})
    if pattern is None:
        with tifffile.TiffFile(path, mode="r+") as tiff:  # tifffile will not write LinearRaw with one channel
            tiff.pages[0].tags["PhotometricInterpretation"].overwrite(tifffile.PHOTOMETRIC.LINEAR_RAW)
    return path


def write_arw(path, pixels, model, **tags):
    """An uncompressed ARW: a DNG's layout with Sony's name, and none of DNG's colour tags."""
    plain = dict.fromkeys(["DNGVersion", "BlackLevel", "WhiteLevel", "ColorMatrix1", "CalibrationIlluminant1"])
    sony = {"Make": text("SONY"), "Model": text(model), "tag_7310": short(*[BLACK] * 4)}
    return write_raw(path, pixels, **plain | sony | tags)


def write_raf(path, pixels, *, margins, black, iso):
    """An uncompressed X-T2 RAF: a header, a JPEG with the EXIF, Fujifilm's own records, then a TIFF of sensor data."""
    exif = Image.Exif()
    exif.endian = "<"  # LibRaw reads the pixels in the EXIF's byte order
    exif.update({271: "FUJIFILM", 272: "X-T2", 0x8769: {0x8827: iso}})
    preview = io.BytesIO()
    Image.new("RGB", (160, 120)).save(preview, "jpeg", exif=exif)
    jpeg = preview.getvalue()
    jpeg = jpeg[:2] + jpeg[20:]  # cameras write no JFIF segment

    height, width = pixels.shape
    visible = struct.pack(">2H", height - 2 * margins[0], width - 2 * margins[1])
    records = {
        0x100: struct.pack(">2H", height, width),
        0x110: struct.pack(">2H", *margins),
        0x111: visible,
        0x121: visible,
        0x130: b"\x0c\x0c\0\0",
        0x131: bytes(X_TRANS.ravel()[::-1].tolist()),
    }
    own = struct.pack(">I", len(records)) + b"".join(struct.pack(">2H", k, len(v)) + v for k, v in records.items())

    fields = [(0xF001, width), (0xF002, height), (0xF003, 14), (0xF007, 2048), (0xF008, pixels.nbytes)]
    entries = [struct.pack("<2H2I", tag, 4, 1, value) for tag, value in fields]
    entries.append(struct.pack("<2H2I", 0xF00A, 4, 36, 1024))
    sensor = b"II*\0" + struct.pack("<IH2H2II", 8, 1, 0xF000, 13, 1, 26, 0)
    sensor = (sensor + struct.pack("<H", len(entries)) + b"".join(entries)).ljust(1024, b"\0")
    sensor = (sensor + black.astype("<u4").tobytes()).ljust(2048, b"\0") + pixels.astype("<u2").tobytes()

    starts = np.cumsum([148, len(jpeg), len(own)]).tolist()
    header = b"FUJIFILMCCD-RAW 0201FF159501X-T2".ljust(60, b"\0") + b"0100".ljust(24, b"\0")
    header += struct.pack(">6I", starts[0], len(jpeg), starts[1], len(own), starts[2], len(sensor))
    path.write_bytes(header.ljust(148, b"\0") + jpeg + own + sensor)
    return path


def _code(name):
    return int(name[4:], 16) if name.startswith("tag_") else tifffile.TIFF.TAGS[name]
