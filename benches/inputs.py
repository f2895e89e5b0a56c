"""Makes the benchmark's inputs, each the first time that it is asked for."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import OpenImageIO as oiio

SAMPLES = Path(__file__).parent.parent / "samples"


def load(path: Path) -> np.ndarray:
    return np.asarray(oiio.ImageBuf(str(path)).get_pixels(oiio.FLOAT))


def mosaic(tile: np.ndarray, width: int, height: int) -> np.ndarray:
    """Mirrors a picture out to a size, which keeps its noise as an enlargement would not."""
    missing = ((0, max(0, height - tile.shape[0])), (0, max(0, width - tile.shape[1])), (0, 0))
    return np.pad(tile, missing, "symmetric")[-height:, :width]


def flat_graphics() -> np.ndarray:
    """Panels and lines of text, as in a slate or a screenshot."""
    picture = oiio.ImageBuf(oiio.ImageSpec(1920, 1080, 3, "float"))
    random = np.random.default_rng(3)
    for _ in range(40):
        x, y = (int(value) for value in random.integers(0, (1700, 900)))
        oiio.ImageBufAlgo.fill(picture, tuple(random.random(3) * 0.6), roi=oiio.ROI(x, x + 400, y, y + 200))
    for line in range(24):
        text = " ".join(f"shot_{number:04d}" for number in random.integers(0, 9999, 9))
        oiio.ImageBufAlgo.render_text(picture, 40, 50 + 42 * line, text, 28)
    return np.asarray(picture.get_pixels(oiio.FLOAT))


def denoised(pixels: np.ndarray) -> np.ndarray:
    """Stands in for a converged render: the same edges, and no noise."""
    median = oiio.ImageBufAlgo.median_filter(oiio.ImageBuf(np.ascontiguousarray(pixels[..., :3])), 7, 7)
    return np.asarray(oiio.ImageBufAlgo.convolve(median, oiio.ImageBufAlgo.make_kernel("gaussian", 3, 3)).get_pixels())


def cut_out(pixels: np.ndarray) -> np.ndarray:
    """A render with a transparent sky."""
    alpha = np.ones_like(pixels[..., :1])
    alpha[: len(alpha) // 4] = 0
    return np.concatenate([pixels[..., :3] * alpha, alpha], axis=2)


def floor_and_pillars(like: np.ndarray) -> np.ndarray:
    """Depth in metres: a floor from 4 to 40, with pillars at 5 and at 8."""
    down, across = np.meshgrid(*(np.linspace(0, 1, side) for side in like.shape[:2]), indexing="ij")
    pillars = np.select([abs(across - 0.25) < 0.06, abs(across - 0.6) < 0.1], [5, 8], np.inf)
    return np.asarray(np.minimum(1 / (0.025 + 0.225 * down), pillars)[..., None].repeat(3, 2), np.float32)


class Inputs:
    def __init__(self, folder: Path, renders: dict[str, Path | None]) -> None:
        """`renders` may give real frames for "1080.exr" and "4k.exr", in place of mosaics of the sample."""
        self.folder = folder
        self.given = {name: path.resolve() for name, path in renders.items() if path}

    def get(self, name: str) -> Path:
        path = self.given.get(name, self.folder / name)
        if not path.exists():
            self.make(name, path)
        return path

    def shot(self, frames: int, frame: Path | None = None) -> list[Path]:
        frame = frame or self.get("1080.exr")
        paths = [self.folder / f"{frame.stem}_{frames}" / f"s.{number:04d}.exr" for number in range(1, frames + 1)]
        paths[0].parent.mkdir(exist_ok=True)
        for path in (path for path in paths if not path.exists()):
            os.symlink(frame, path)
        return paths

    def make(self, name: str, path: Path) -> None:
        def frame() -> np.ndarray:
            return load(self.get("1080.exr"))

        sample = load(SAMPLES / "scene.exr")
        recipes: dict[str, Callable[[], np.ndarray]] = {
            "256": lambda: mosaic(sample[200:456, 300:], 256, 256),
            "1080": lambda: mosaic(sample, 1920, 1080),
            "4k": lambda: mosaic(sample, 3840, 2160),
            "8k": lambda: mosaic(load(self.get("4k.exr")), 7680, 4320),
            "tenth": lambda: np.ascontiguousarray(load(self.get("8k.exr"))[::10]),
            "4k_transparent": lambda: cut_out(load(self.get("4k.exr"))),
            "1080_transparent": lambda: cut_out(frame()),
            "clean": lambda: denoised(frame()),
            "flat": flat_graphics,
            "64": lambda: np.concatenate([np.roll(frame()[..., :2], 7 * step, 1) for step in range(32)], axis=2),
            "layers": lambda: mosaic(load(SAMPLES / "layers.exr"), 1920, 1080),
        }
        stem = path.stem
        size = stem.removeprefix("depth_").split("_")[0]
        for name, gain in {"dark": 0.125, "even": 1.0, "bright": 8.0}.items():
            recipes[f"{size}_{name}"] = partial(lambda gain: gain * load(self.get(f"{size}.exr")), gain)
        recipes[f"depth_{size}"] = lambda: floor_and_pillars(load(self.get(f"{size}.exr")))
        pixels = np.ascontiguousarray(recipes.get(stem, frame)())
        if path.suffix != ".exr":
            pixels = np.ascontiguousarray(pixels[..., :3])
        if path.suffix not in (".exr", ".hdr"):
            pixels = pixels.clip(0, 1) ** (1 / 2.2)
        picture = oiio.ImageBuf(pixels)
        if stem == "layers":
            spec = oiio.ImageBuf(str(SAMPLES / "layers.exr")).spec()
            picture.specmod().channelnames, picture.specmod().extra_attribs = spec.channelnames, spec.extra_attribs
        if stem == "64":
            picture.specmod().channelnames = ["R", "G", "B", *(f"aov{index}.Y" for index in range(61))]
        if path.suffix == ".exr":
            picture.specmod().attribute("compression", stem if stem in ("piz", "dwaa", "zips", "none") else "zip")
        kind = "float" if stem == "float" or path.suffix == ".hdr" else "half" if path.suffix == ".exr" else "uint8"
        picture.set_write_format(spec.channelformats if stem == "layers" else kind)
        if not picture.write(str(path)):
            raise RuntimeError(picture.geterror())

    def grade(self) -> Path:
        path = self.folder / "grade.cc"
        path.write_text(
            "<ColorCorrection id='a'><SOPNode><Slope>1.1 1 0.9</Slope><Offset>0.01 0 0</Offset>"
            "<Power>1 1.05 1.1</Power></SOPNode><SatNode><Saturation>0.8</Saturation></SatNode></ColorCorrection>"
        )
        return path

    def table(self) -> Path:
        """A 33-point 3D LUT."""
        path = self.folder / "look.cube"
        blue, green, red = np.mgrid[0:1:33j, 0:1:33j, 0:1:33j].reshape(3, -1)
        np.savetxt(
            path, np.stack([red**0.9, green, (blue + red * green) / 2], 1), "%.6f", header="LUT_3D_SIZE 33", comments=""
        )
        return path
