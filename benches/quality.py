"""How near one render is to another."""

from pathlib import Path

import numpy as np
import OpenImageIO as oiio


def layer(path: Path, ending: str = "Combined") -> np.ndarray:
    """The first three channels of the layer whose name ends so, or else of the file. A .raw file is bare floats."""
    if path.suffix == ".raw":
        return np.fromfile(path, np.float32)
    file = oiio.ImageInput.open(str(path))
    names = [name.rpartition(".")[0] for name in file.spec().channelnames]
    first = next((index for index, name in enumerate(names) if name.endswith(ending)), 0)
    return np.asarray(file.read_image(0, 0, first, first + 3, "float"))


def srgb(light: np.ndarray) -> np.ndarray:
    return np.where(light <= 0.0031308, 12.92 * light, 1.055 * light.clip(0) ** (1 / 2.4) - 0.055)


def psnr(found: np.ndarray, wanted: np.ndarray) -> float:
    """In dB, after Reinhard and sRGB."""
    found, wanted = (srgb(light.clip(0) / (1 + light.clip(0))) for light in (found, wanted))
    return float(-10 * np.log10(np.mean((found - wanted) ** 2)))
