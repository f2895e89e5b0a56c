"""Checks that other programs read postfx's outputs with the right colours and alpha: python other_readers.py POSTFX

Needs pngcheck, exrheader and ffmpeg, and `pip install numpy OpenImageIO`.
"""

import itertools
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import OpenImageIO as oiio

# Straight linear colours; the last is half transparent. Each fills a block, so that lossy codecs keep it.
COLOURS = np.array([[0.18, 0.18, 0.18, 1], [0.8, 0.1, 0.05, 1], [0.02, 0.4, 0.1, 1], [0.1, 0.2, 0.9, 0.5]])
BLOCK = 32


def srgb(light: np.ndarray) -> np.ndarray:
    return np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)


def run(*command: str) -> bytes:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


def centres(pixels: np.ndarray) -> np.ndarray:
    return pixels.reshape(BLOCK, BLOCK * len(COLOURS), -1)[BLOCK // 2, BLOCK // 2 :: BLOCK]


def by_oiio(name: str) -> np.ndarray:
    hints = oiio.ImageSpec()
    hints.attribute("oiio:UnassociatedAlpha", 1)
    return centres(oiio.ImageInput.open(name, hints).read_image("float"))


def by_ffmpeg(name: str) -> np.ndarray:
    is_float = name.endswith((".exr", ".hdr", ".pfm"))
    layout = "gbrapf32le" if name.endswith(".exr") else "gbrpf32le" if is_float else "rgba"
    exact = ["-sws_flags", "accurate_rnd+full_chroma_int"]
    raw = run("ffmpeg", "-v", "error", "-i", name, *exact, "-frames:v", "1", "-f", "rawvideo", "-pix_fmt", layout, "-")
    if not is_float:
        return centres(np.frombuffer(raw, np.uint8)) / 255
    planes = np.frombuffer(raw, np.float32).reshape(-1, BLOCK * BLOCK * len(COLOURS))
    return centres(planes[[2, 0, 1, 3][: len(planes)]].T)


def expect(label: str, found: np.ndarray, wanted: np.ndarray, codes: float) -> None:
    error = np.abs(found[:, : wanted.shape[1]] - wanted).max() * 255
    print(f"{label}: {error:.2f} codes off")
    if not error <= codes:
        sys.exit(f"{label} is wrong:\n{found}")


def check_metadata(postfx: str) -> None:
    """From each format as OpenImageIO writes it to each other, as OpenImageIO and ffprobe read that."""
    credits = {"Artist": "Atelier Zoë", "Copyright": "CC0"}
    source = oiio.ImageBuf(np.full((8, 8, 3), 0.5, np.float32))
    for key, value in {**credits, "XResolution": 300.0, "YResolution": 300.0, "ResolutionUnit": "in"}.items():
        source.specmod().attribute(key, value)
    for first, second in itertools.product(["png", "jpg", "tif", "exr"], ["png", "jpg", "tif", "exr", "webp"]):
        source.write(f"credited.{first}")
        run(postfx, "apply", f"credited.{first}", "-o", f"passed.{second}")
        spec = oiio.ImageInput.open(f"passed.{second}").spec()
        found = {key: spec.getattribute(key) for key in credits}
        if found != credits or round(spec.getattribute("XResolution")) != 300:
            sys.exit(f"from {first} to {second}, the credits became {found}, or the DPI was lost")

    wide = oiio.ImageBuf(np.full((8, 8, 3), 0.5, np.float32))
    wide.specmod().attribute("PixelAspectRatio", 2.0)
    for first in ("exr", "jpg"):
        wide.write(f"wide.{first}")
        run(postfx, "apply", f"wide.{first}", "-o", "passed.jpg")
        probed = run("ffprobe", "-v", "error", "-show_entries", "stream=sample_aspect_ratio", "passed.jpg")
        if b"=2:1" not in probed or oiio.ImageInput.open("passed.jpg").spec().getattribute("PixelAspectRatio") != 2:
            sys.exit(f"from {first} to JPEG, a pixel aspect of 2 was lost")
    print("DPI, credits and pixel aspect pass through")


def main(postfx: str) -> None:
    premultiplied = np.hstack([COLOURS[:, :3] * COLOURS[:, 3:], COLOURS[:, 3:]])
    straight = np.hstack([srgb(COLOURS[:, :3]), COLOURS[:, 3:]])
    over_black = srgb(premultiplied[:, :3])
    for frame in (1, 2):
        blocks = np.tile(premultiplied.repeat(BLOCK, 0), (BLOCK, 1, 1)).astype(np.float32)
        oiio.ImageBuf(blocks).write(f"shot.{frame:04d}.exr", "half")

    for name, settings, wanted, codes in [
        ("out.png", [], straight, 0.6),
        ("deep.png", ["--set", "encode.depth=16"], straight, 1),
        ("out.tif", [], straight, 0.6),
        ("out.webp", [], straight, 0.6),
        ("out.jpg", [], over_black, 2),
        ("out.hdr", [], premultiplied[:, :3], 1),
        ("out.pfm", [], premultiplied[:, :3], 0.1),
        ("zip.exr", [], premultiplied, 0.1),
        ("piz.exr", ["--set", "encode.compression=piz"], premultiplied, 0.1),
    ]:
        run(postfx, "apply", "shot.0001.exr", "-o", name, *settings)
        expect(f"{name} in OpenImageIO", by_oiio(name), wanted, codes)
        if not name.endswith(".hdr") or b"hdr_pipe" in run("ffmpeg", "-hide_banner", "-demuxers"):
            expect(f"{name} in ffmpeg", by_ffmpeg(name), wanted, codes)
    run(postfx, "apply", "shot.0001.exr", "-o", "p3.png", "--set", "encode.primaries=p3d65")
    run("pngcheck", "-q", "out.png", "deep.png")
    run("exrheader", "zip.exr", "piz.exr")
    check_metadata(postfx)

    # The manual's own command. Video is 8-bit YCbCr of limited range, which costs up to two codes.
    movie = Path(__file__).parents[2].joinpath("docs/batches.md").read_text().split("## A stream")[1]
    command = movie.split("```bash")[1].split("```")[0].replace("--chain review", "").replace("postfx", postfx)
    run("bash", "-eo", "pipefail", "-c", command)
    expect("the piped movie", by_ffmpeg("shot.mkv"), over_black, 3)


if __name__ == "__main__":
    binary = os.path.abspath(sys.argv[1])
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        main(binary)
