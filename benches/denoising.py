"""Holds `denoise` against converged renders, and its network against Open Image Denoise, in quality and in time.

python benches/denoising.py POSTFX WEIGHTS_FOLDER LIBRARY NOISY.exr...

LIBRARY is libOpenImageDenoise.so. Each NOISY.exr is a Blender render, as from scenes.py. If NAME_768.exr lies beside
NAME_SAMPLES.exr, it is taken for the truth. It needs `pip install numpy OpenImageIO`.
"""

import ctypes
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from quality import layer, psnr

CPU_DEVICE, FLOAT3 = 1, 3
# Each file of weights, and the quality at which the library runs it.
QUALITIES = {"rt_hdr_alb_nrm.tza": 5, "rt_hdr_alb_nrm_small.tza": 4}


def by_library(library: str, source: Path, quality: int, output: Path) -> None:
    """Runs in a process of its own, and prints the seconds of the filter call and the megabytes that it added."""

    def peak() -> float:
        return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6

    images = {"color": layer(source), "albedo": layer(source, "Albedo"), "normal": layer(source, "Normal")}
    images["output"] = images["color"].copy()
    oidn, before = ctypes.CDLL(library), peak()
    oidn.oidnNewDevice.restype = oidn.oidnNewFilter.restype = ctypes.c_void_p
    device = ctypes.c_void_p(oidn.oidnNewDevice(CPU_DEVICE))
    oidn.oidnCommitDevice(device)
    own = ctypes.c_void_p(oidn.oidnNewFilter(device, b"RT"))
    for key, image in images.items():
        sizes = map(ctypes.c_size_t, (image.shape[1], image.shape[0], 0, 0, 0))
        oidn.oidnSetSharedFilterImage(own, key.encode(), ctypes.c_void_p(image.ctypes.data), FLOAT3, *sizes)
    oidn.oidnSetFilterBool(own, b"hdr", True)
    oidn.oidnSetFilterInt(own, b"quality", quality)
    oidn.oidnCommitFilter(own)
    started = time.perf_counter()
    oidn.oidnExecuteFilter(own)
    print(time.perf_counter() - started, peak() - before)
    images["output"].tofile(output)


def main(postfx: str, weights: str, library: str, *sources: str) -> None:
    print("| Render | Denoiser | dB from the truth | From the library | Energy | ms: pass, process, library | MB |")
    print("| --- " * 7 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        own, raw = Path(scratch, "own.pfm"), Path(scratch, "library.raw")
        for source in map(Path, sources):
            truth = source.with_name(source.stem.rpartition("_")[0] + "_768.exr")
            for name, quality in [("built in", None), *QUALITIES.items()]:
                setting = f" weights={Path(weights, name)}" if quality else ""
                apply: list[str | Path] = [
                    postfx,
                    "apply",
                    source,
                    "-p",
                    f"denoise{setting}",
                    "-o",
                    own,
                    "--profile",
                    "--report",
                    "-",
                ]
                peer: list[str | Path] = [sys.executable, __file__, "--library", library, source, str(quality), raw]
                turns = []
                for _ in range(1 if truth.exists() else 5):
                    started = time.perf_counter()
                    ran = subprocess.run(["/usr/bin/time", "-f%M", *apply], capture_output=True, check=True)
                    whole, megabytes = time.perf_counter() - started, int(ran.stderr.split()[-1]) * 1024 / 1e6
                    theirs = subprocess.check_output(peer).split() if quality else [b"0", b"0"]
                    times = [json.loads(ran.stdout)["device_ms"], whole * 1e3, float(theirs[0]) * 1e3]
                    turns.append([*times, megabytes, float(theirs[1])])
                medians = [f"{statistics.median(column):.0f}" for column in zip(*turns, strict=True)]
                found = layer(own)
                cells = [
                    f"{psnr(found, layer(truth)):.2f}" if truth.exists() else "",
                    f"{psnr(found, layer(raw).reshape(found.shape)):.1f}" if quality else "",
                    f"{found.mean() / layer(source).mean():.3f}",
                    ", ".join(medians[:3]),
                    ", ".join(medians[3:]),
                ]
                print(f"| {source.stem} | {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    if sys.argv[1] == "--library":
        by_library(sys.argv[2], Path(sys.argv[3]), int(sys.argv[4]), Path(sys.argv[5]))
    else:
        main(*sys.argv[1:])
