"""Holds `postfx diff` against NVIDIA's flip-evaluator on both devices, and times the two.

python tests/reference/flip.py POSTFX [IMAGE...]

It needs `pip install numpy OpenImageIO flip-evaluator`.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import flip_evaluator
import numpy as np
import OpenImageIO as oiio

SAMPLES = Path(__file__).parents[2] / "samples"
CHANGES = ["blur sigma=1", "white_balance kelvin=5500", "grain"]


def load(path: Path) -> np.ndarray:
    return np.ascontiguousarray(oiio.ImageBuf(str(path)).get_pixels(oiio.FLOAT)[..., :3])


def compare(postfx: str, source: Path, change: str, kind: str, folder: Path) -> bool:
    reference, test, errors = folder / f"reference.{kind}", folder / f"test.{kind}", folder / "errors.pfm"
    passes = ["-presize width=333"] if source.name == "scene.exr" else ["-pcopy"]
    passes += ["-ptonemap"] if kind == "png" else []
    apply = [postfx, "apply", str(source), "-q", "--set=encode.alpha=false", "--set=encode.layers=drop", *passes]
    subprocess.run([*apply, "-o", reference], check=True)
    subprocess.run([*apply, "-p", change, "-o", test], check=True)
    pair, started = [load(reference), load(test)], time.perf_counter()
    wanted, mean, _ = flip_evaluator.evaluate(*pair, "HDR" if kind == "exr" else "LDR", applyMagma=False)
    theirs, is_right = time.perf_counter() - started, True
    for device in ("cpu", "gpu"):
        started = time.perf_counter()
        command = [postfx, "diff", str(reference), str(test), "--json", "--max-flip=1", "--device", device]
        found = json.loads(subprocess.check_output([*command, "-o", errors]))["files"][0]["flip"]
        ours, worst = time.perf_counter() - started, np.abs(load(errors)[..., 0] - wanted[..., 0]).max()
        print(
            f"{source.name}, {change}, {kind}, {device}: mean {found:.5f} for {mean:.5f}, a pixel {worst:.4f} off, "
            f"{ours:.2f} s for {theirs:.2f}"
        )
        is_right &= abs(found - mean) <= 0.001 and worst <= 0.01
    return is_right


def main(postfx: str, *images: str) -> None:
    sources = [SAMPLES / "scene.exr", SAMPLES / "transparent.exr", SAMPLES / "layers.exr", *map(Path, images)]
    with tempfile.TemporaryDirectory() as folder:
        results = [
            compare(postfx, source, CHANGES[index % len(CHANGES)], kind, Path(folder))
            for index, source in enumerate(sources)
            for kind in ("png", "exr")
        ]
    sys.exit(0 if all(results) else "FLIP differs from flip-evaluator")


if __name__ == "__main__":
    main(*sys.argv[1:])
