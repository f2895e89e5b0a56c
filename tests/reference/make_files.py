"""Writes the test files that only other programs can make: python make_files.py

Needs `pip install numpy OpenImageIO OpenEXR pillow`.
"""

from pathlib import Path

import numpy as np
import OpenEXR
import OpenImageIO as oiio
from PIL import Image

FOLDER = Path(__file__).parent
WIDTH, HEIGHT = 38, 34


def ramp() -> np.ndarray:
    """The picture that `ramp` in tests/suite/support.rs describes."""
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    return np.dstack([0.25 + x / 64, 0.25 + y / 64, np.full(x.shape, 0.5)]).astype(np.float32)


def write(name: str, pixels: np.ndarray, kind: str, **attributes: object) -> None:
    spec = oiio.ImageSpec(WIDTH, HEIGHT, pixels.shape[2], kind)
    for key, value in {"Software": "", "DateTime": "2000:01:01 00:00:00", **attributes}.items():
        spec.attribute(key, value)
    output = oiio.ImageOutput.create(name)
    output.open(str(FOLDER / name), spec)
    output.write_image(pixels)
    output.close()


def write_deep() -> None:
    def deep_part() -> OpenEXR.Part:
        depth = np.empty((HEIGHT, WIDTH), dtype=object)
        depth.fill(np.array([1, 2], np.float32))
        header = {"type": OpenEXR.deepscanline, "compression": OpenEXR.ZIPS_COMPRESSION}
        return OpenEXR.Part(header, {"Z": depth}, "volume")

    flat = OpenEXR.Part({"type": OpenEXR.scanlineimage}, {"RGB": ramp().astype(np.float16)}, "rgba")
    OpenEXR.File([deep_part()]).write(str(FOLDER / "deep.exr"))
    OpenEXR.File([deep_part(), flat]).write(str(FOLDER / "deep_and_flat.exr"))


def write_mixed_codecs() -> None:
    def part(name: str, codec: OpenEXR.Compression) -> OpenEXR.Part:
        header = {"type": OpenEXR.scanlineimage, "compression": codec}
        return OpenEXR.Part(header, {"RGB": ramp().astype(np.float16)}, name)

    codecs = {"lossy": OpenEXR.LJ2K_COMPRESSION, "quick": OpenEXR.ZSTD_COMPRESSION, "rgba": OpenEXR.ZIP_COMPRESSION}
    OpenEXR.File([part(*named) for named in codecs.items()]).write(str(FOLDER / "mixed_codecs.exr"))


def main() -> None:
    for codec in ("rle", "zips", "zip", "piz", "pxr24", "b44", "b44a", "dwaa", "dwab"):
        write(f"ramp_{codec}.exr", ramp(), "half", compression=codec)
    write("turned.jpg", ramp(), "uint8", Orientation=6, compression="jpeg:100", **{"jpeg:subsampling": "4:4:4"})
    write("associated.tif", np.dstack([ramp() / 2, np.full((HEIGHT, WIDTH), 0.5, np.float32)]), "uint16")
    write("ramp_float.tif", ramp(), "float")
    write("ramp_half.tif", ramp(), "half", **{"tiff:half": 1})
    write("ramp.webp", ramp(), "uint8", compression="lossless:100")
    frames = [Image.new("RGB", (2, 2), (code,) * 3) for code in (50, 100, 150)]
    frames[0].save(FOLDER / "animated.webp", save_all=True, append_images=frames[1:], lossless=True)
    write_deep()
    write_mixed_codecs()


if __name__ == "__main__":
    main()
