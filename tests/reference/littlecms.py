"""Holds the ICC profiles that postfx writes and reads against Little CMS: python littlecms.py POSTFX CMYK_PROFILE

Needs `pip install numpy pillow`, which brings Little CMS.
"""

import io
import os
import subprocess
import sys
import tempfile

import numpy as np
from PIL import Image, ImageCms

SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB"))
D50 = (0.9642, 1.0, 0.8249)
# Each colour fills a block, so that JPEG keeps it.
BLOCK = 16


def blocks(colours: list[list[int]], mode: str) -> Image.Image:
    pixels = np.tile(np.array(colours, np.uint8).repeat(BLOCK, 0), (BLOCK, 1, 1))
    return Image.frombytes(mode, (BLOCK * len(colours), BLOCK), pixels.tobytes())


def centres(picture: Image.Image | None) -> np.ndarray:
    return np.asarray(picture, float)[BLOCK // 2, BLOCK // 2 :: BLOCK]


def expect(label: str, found: np.ndarray, wanted: np.ndarray, codes: float) -> None:
    error = np.abs(found - wanted).max()
    print(f"{label}: {error:.0f} codes off")
    if not error <= codes:
        sys.exit(f"{label} is wrong:\n{found}\nand not\n{wanted}")


def convert(postfx: str, source: str, output: str, *settings: str) -> Image.Image:
    options = [word for setting in settings for word in ("--set", f"encode.{setting}")]
    subprocess.run([postfx, "apply", source, "-o", output, "--quiet", *options], check=True)
    return Image.open(output)


def check_written(postfx: str) -> None:
    original = blocks([[200, 200, 200], [200, 100, 50], [70, 140, 90], [90, 90, 200]], "RGB")
    original.save("in.png", icc_profile=SRGB.tobytes())
    for output, settings in [
        ("srgb.tif", []),
        ("srgb.jpg", ["quality=100"]),
        ("p3.png", ["primaries=p3d65"]),
        ("adobe.webp", ["primaries=adobergb", "transfer=gamma2.2"]),
        ("rec2020.tif", ["primaries=rec2020", "transfer=bt1886"]),
        ("acescg.tif", ["primaries=acescg"]),
    ]:
        picture = convert(postfx, "in.png", output, *settings)
        profile = ImageCms.ImageCmsProfile(io.BytesIO(picture.info["icc_profile"]))
        facts = profile.profile
        if facts.version < 4 or facts.media_white_point is None or facts.chromatic_adaptation is None:
            sys.exit(f"{output} lacks a tag of version 4")
        expect(f"{output}'s wtpt", 255 * np.array(facts.media_white_point[0]), 255 * np.array(D50), 0.1)
        for intent in (ImageCms.Intent.RELATIVE_COLORIMETRIC, ImageCms.Intent.ABSOLUTE_COLORIMETRIC):
            # A wide gamut in 8 bits costs a code each way.
            shown = ImageCms.profileToProfile(picture, profile, SRGB, intent)
            expect(f"{output}, {intent.name.lower()}", centres(shown), centres(original), 2)


def check_read(postfx: str, cmyk_profile: str) -> None:
    profile = ImageCms.ImageCmsProfile(cmyk_profile)
    inks = blocks([[0, 0, 0, 0], [20, 160, 200, 10], [150, 60, 130, 40], [0, 0, 0, 128], [120, 130, 20, 0]], "CMYK")
    shown = ImageCms.profileToProfile(inks, profile, SRGB, ImageCms.Intent.PERCEPTUAL, "RGB")
    for name in ("inks.tif", "inks.jpg"):
        inks.save(name, icc_profile=profile.tobytes(), quality=100 if name.endswith("jpg") else None)
        expect(name, centres(convert(postfx, name, "out.png")), centres(shown), 3)

    colours = blocks([[200, 200, 200], [200, 100, 50], [70, 140, 90], [90, 90, 200]], "RGB")
    lab_profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("LAB"))
    lab = ImageCms.profileToProfile(colours, SRGB, lab_profile, outputMode="LAB")
    assert lab is not None
    lab.save("lab.tif", icc_profile=None)
    expect("lab.tif", centres(convert(postfx, "lab.tif", "out.png")), centres(colours), 2)


if __name__ == "__main__":
    binary, press = (os.path.abspath(path) for path in sys.argv[1:])
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        check_written(binary)
        check_read(binary, press)
