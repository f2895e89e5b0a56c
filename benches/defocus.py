"""Holds `defocus` against renders through a real aperture, beside plain slices of depth.

python benches/defocus.py POSTFX SHARP.exr LENS.exr FSTOP [SHARP.exr LENS.exr FSTOP]...

The renders are as from scenes.py: 50 mm on a 36 mm sensor, focused at 8 m. It needs `pip install numpy OpenImageIO`.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import OpenImageIO as oiio
from quality import layer, psnr


def by_slices(sharp: Path, fstop: float) -> np.ndarray:
    """Blurs slices half a pixel of radius apart by discs, and lays them from far to near."""
    file, light = oiio.ImageBuf(str(sharp)), layer(sharp)
    depth = file.get_pixels(oiio.FLOAT)[
        ..., [name.endswith("Depth.Z") for name in file.spec().channelnames].index(True)
    ]
    depth, (height, width) = np.where(depth > 0, depth, np.inf), depth.shape
    radii = np.rint(2 * 0.025 / fstop * 50 / 36 * width * (1 / 8 - 1 / depth)) / 2
    shape, whole = (2 * height, 2 * width), np.zeros((height, width, 4))
    distance = np.hypot(*np.meshgrid(*(np.fft.fftfreq(side, 1 / side) for side in shape), indexing="ij"))
    for radius in np.unique(radii)[::-1]:
        disc = (max(abs(radius), 0.5) + 0.5 - distance).clip(0, 1)
        own = np.dstack([light, np.ones_like(depth)]) * (radii == radius)[..., None]
        spectrum = np.fft.rfft2(own, shape, (0, 1)) * np.fft.rfft2(disc / disc.sum())[..., None]
        own = np.fft.irfft2(spectrum, shape, (0, 1))[:height, :width]
        whole = own + whole * (1 - own[..., 3:])
    return whole[..., :3] / whole[..., 3:]


def main(postfx: str, *cases: str) -> None:
    print("| Render | f-stop | No blur | Slices of depth | `defocus` |\n" + "| --- " * 5 + "|")
    for sharp, lens, fstop in zip(cases[::3], cases[1::3], cases[2::3], strict=True):
        with tempfile.TemporaryDirectory() as folder:
            command = [postfx, "apply", sharp, "-p", f"defocus focus=8 fstop={fstop}", "-o", f"{folder}/a.pfm", "-q"]
            subprocess.run(command, check=True)
            results = [layer(Path(sharp)), by_slices(Path(sharp), float(fstop)), layer(Path(folder, "a.pfm"))]
        figures = " | ".join(f"{psnr(result, layer(Path(lens))):.1f}" for result in results)
        print(f"| {Path(lens).stem} | {fstop} | {figures} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
