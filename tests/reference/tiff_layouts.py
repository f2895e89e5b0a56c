"""Holds the TIFF reader against tifffile, over a matrix of layouts: python tiff_layouts.py POSTFX

Needs `pip install numpy tifffile imagecodecs`.
"""

import itertools
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

WIDTH, HEIGHT = 53, 37
TYPES = ["uint8", "uint16", "uint32", "int8", "int16", "int32", "float16", "float32", "float64"]
# For each kind of picture, the marks of its further channels: 0 is a mask, 1 associated alpha and 2 straight alpha.
EXTRAS: list[list[int]] = [[], [0], [1], [2], [2, 0], [0, 1, 0]]
CODECS = [(None, False), ("zlib", False), ("zlib", True), ("lzw", False), ("lzw", True), ("packbits", False)]
CUTS: list[dict[str, Any]] = [{}, {"rowsperstrip": 5}, {"tile": (16, 32)}]
RANDOM = np.random.default_rng(1)

Case = tuple[np.ndarray, dict[str, Any]]


def noise(kind: str, channels: int) -> np.ndarray:
    values = RANDOM.uniform(0.1, 1, (HEIGHT, WIDTH, channels))
    return (values if kind.startswith("float") else values * np.iinfo(kind).max).astype(kind)


def cases() -> Iterator[Case]:
    """Every type with every set of channels, planar or not, cut each way. Codecs and headers are drawn at random."""
    for kind, photometric, extras, planar, cut in itertools.product(
        TYPES, ["rgb", "minisblack"], EXTRAS, [False, True], CUTS
    ):
        pixels = noise(kind, len(extras) + (3 if photometric == "rgb" else 1))
        codec, predictor = CODECS[RANDOM.integers(len(CODECS))]
        options = {"photometric": photometric, "extrasamples": extras, "compression": codec, "predictor": predictor}
        options |= {"bigtiff": RANDOM.random() < 0.3, "byteorder": RANDOM.choice(["<", ">"]), **cut}
        if pixels.shape[2] == 1:
            yield pixels[..., 0], options
        else:
            options["planarconfig"] = "separate" if planar else "contig"
            yield (pixels.transpose(2, 0, 1) if planar else pixels), options
    smooth = np.dstack([*np.mgrid[:HEIGHT, :WIDTH] * 4, np.full((HEIGHT, WIDTH), 90)]).astype(np.uint8)
    for cut in CUTS:
        yield noise("uint8", 1)[..., 0], {"photometric": "palette", "colormap": palette(256), **cut}
        yield noise("uint16", 1)[..., 0], {"photometric": "miniswhite", "compression": "lzw", **cut}
        yield noise("uint8", 1)[..., 0] > 128, {"photometric": "miniswhite", **cut}
        yield noise("uint8", 1)[..., 0] > 128, {"photometric": "minisblack", "compression": "packbits", **cut}
        yield (
            noise("uint8", 3),
            {"photometric": "rgb", "compression": "webp", "compressionargs": {"lossless": True}, **cut},
        )
        yield smooth, {"photometric": "rgb", "compression": "jpeg", **cut, "rowsperstrip": 16}


def palette(entries: int) -> np.ndarray:
    return RANDOM.integers(0, 65536, (3, entries)).astype(np.uint16)


def meaning(path: Path) -> np.ndarray:
    """What tifffile reads, as premultiplied RGBA from 0 to 1."""
    with tifffile.TiffFile(path) as file:
        page = file.pages.first
        stored = page.asarray()
        if page.colormap is not None:
            stored = page.colormap.T[stored]
        values = stored.astype(float) / (np.iinfo(stored.dtype).max if stored.dtype.kind in "iu" else 1)
        values = np.moveaxis(values, 0, 2) if page.axes.startswith("S") else np.atleast_3d(values)
        colours = values.shape[2] - len(page.extrasamples)
        colour = np.broadcast_to(values[..., :colours], (HEIGHT, WIDTH, 3))
        colour = 1 - colour if page.photometric == tifffile.PHOTOMETRIC.MINISWHITE else colour
        for channel, mark in enumerate(page.extrasamples, colours):
            if mark:
                alpha = values[..., channel : channel + 1]
                return np.dstack([colour * (alpha if mark == 2 else 1), alpha])
        return np.dstack([colour, np.ones((HEIGHT, WIDTH))])


def main(postfx: str, folder: Path) -> None:
    written = []
    for index, (pixels, options) in enumerate(cases()):
        tifffile.imwrite(folder / f"case{index}.tif", pixels, **options)
        written.append((f"case{index}.tif", pixels.dtype, options))
    # Taken as linear and written as floats, the numbers come out as they went in.
    settings = ["--input-space", "lin_rec709", "--set", "encode.depth=32", "--quiet"]
    subprocess.run([postfx, "apply", folder / "*.tif", "-o", folder / "out/{stem}.tif", *settings], check=True)
    wrong = []
    for name, kind, options in written:
        error = np.abs(meaning(folder / "out" / name) - meaning(folder / name)).max()
        # JPEG decoders may round differently, and spread chroma differently.
        if not error <= (4 / 255 if options.get("compression") == "jpeg" else 1e-6):
            wrong.append(f"{kind} {options} is off by {error}")
    print(f"{len(written) - len(wrong)} of {len(written)} TIFF layouts match tifffile")
    if wrong:
        sys.exit("\n".join(wrong))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], Path(scratch))
