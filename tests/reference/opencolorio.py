"""Holds postfx against OpenColorIO itself. Needs `pip install numpy opencolorio OpenImageIO`.

python opencolorio.py table BLENDER_CONFIG            rewrites opencolorio.csv, which the tests read
python opencolorio.py compare BLENDER_CONFIG POSTFX [LUT_FOLDER...]   tries 20,000 colours on both devices
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import OpenImageIO as oiio
import PyOpenColorIO as ocio

STUDIO = "ocio://studio-config-v4.0.0_aces-v2.0_ocio-v2.5"
ACES2 = '[[pass]]\neffect = "tonemap"\noperator = "aces2"\n'


def views(blender_config: str) -> dict[str, tuple[str, ocio.CPUProcessor]]:
    """Each view's name, the chain that should give it, and OpenColorIO's processor."""

    def view(config: str, source: str, display: str, name: str) -> ocio.CPUProcessor:
        processor = ocio.Config.CreateFromFile(config).getProcessor(source, display, name, ocio.TRANSFORM_DIR_FORWARD)
        return processor.getOptimizedCPUProcessor(ocio.OPTIMIZATION_LOSSLESS)

    def aces(display: str, name: str) -> ocio.CPUProcessor:
        return view(STUDIO, "lin_rec709", f"{display} - Display", f"ACES 2.0 - {name}")

    filmic = f'[[pass]]\neffect = "ocio"\nconfig = "{blender_config}"\ndisplay = "sRGB"\nview = "Filmic"\n'
    return {
        "srgb": (ACES2, aces("sRGB", "SDR 100 nits (Rec.709)")),
        "p3": (ACES2 + '[encode]\nprimaries = "p3d65"', aces("Display P3", "SDR 100 nits (P3 D65)")),
        "pq": (ACES2 + '[encode]\ntransfer = "pq"', aces("Rec.2100-PQ", "HDR 1000 nits (P3 D65)")),
        "hlg": (ACES2 + '[encode]\ntransfer = "hlg"', aces("Rec.2100-HLG", "HDR 1000 nits (P3 D65)")),
        "filmic": (filmic, view(blender_config, "scene_linear", "sRGB", "Filmic")),
    }


def colours(count: int) -> np.ndarray:
    """From deep shadow to far past white, and from grey to one pure channel."""
    random = np.random.default_rng(1)
    tints = random.random((count, 3)) ** random.choice([0, 0.3, 1, 4], (count, 1), p=[0.04, 0.32, 0.32, 0.32])
    tints[random.random((count, 3)) < 0.05] = 0
    return (tints * 2 ** random.uniform(-9, 8, (count, 1))).astype(np.float16).astype(np.float32)


def through(processor: ocio.CPUProcessor, pixels: np.ndarray) -> np.ndarray:
    result = pixels.copy()
    processor.applyRGB(result)
    return result


def write_table(blender_config: str) -> None:
    inputs = colours(200)
    results = {name: through(processor, inputs).clip(0, 1) for name, (_, processor) in views(blender_config).items()}
    header = f"OpenColorIO {ocio.__version__}: linear Rec.709, then RGB of each of {', '.join(results)}"
    table = np.hstack([inputs, *results.values()])
    formats = ["%.8g"] * 3 + ["%.4f"] * (table.shape[1] - 3)
    np.savetxt(Path(__file__).with_suffix(".csv"), table, formats, ",", header=header)


def run(postfx: str, chain: str, pixels: np.ndarray, device: str, output: str) -> np.ndarray:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        oiio.ImageBuf(pixels.reshape(100, -1, 3)).write(str(folder / "in.exr"), "float")
        (folder / "chain.toml").write_text(chain)
        files: list[Path | str] = [folder / "in.exr", "--chain", folder / "chain.toml", "-o", folder / output]
        subprocess.run([postfx, "apply", *files, "--device", device, "--quiet"], check=True)
        return np.asarray(oiio.ImageBuf(str(folder / output)).get_pixels(oiio.FLOAT)).reshape(-1, 3)


def baked_errors(postfx: str) -> list[tuple[str, float]]:
    """How far each baked table, as OpenColorIO reads it, lies from its chain over twelve stops, in 8-bit codes."""
    random = np.random.default_rng(3)
    levels, tints = random.uniform(-6, 6, (20_000, 1)), random.uniform(-2, 0, (20_000, 3))
    inputs = (0.18 * 2 ** (levels + tints)).astype(np.float32)
    grade = '[[pass]]\neffect = "grade"\nslope = [1.2, 1, 0.8]\ncontrast = 1.2\nsaturation = 0.9\n'
    errors = []
    for name, chain in {"ACES 2.0": ACES2, "AgX": ACES2.replace("aces2", "agx"), "a grade": grade}.items():
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "chain.toml").write_text(chain)
            subprocess.run([postfx, "bake", f"{folder}/chain.toml", "-o", f"{folder}/look.cube"], check=True)
            transform = ocio.FileTransform(f"{folder}/look.cube", interpolation=ocio.INTERP_BEST)
            found = through(ocio.Config.CreateRaw().getProcessor(transform).getDefaultCPUProcessor(), inputs)
        wanted = run(postfx, chain + "[encode]\ndepth = 16", inputs, "cpu", "out.png")
        errors.append((f"{name}, baked", np.abs(found.clip(0, 1) - wanted).max() * 255))
    return errors


def compare(blender_config: str, postfx: str, *lut_folders: str) -> bool:
    """Prints the largest error of each, in 8-bit codes, and says whether all are within one."""
    inputs = colours(20_000)
    worst = baked_errors(postfx)
    for device in ("cpu", "gpu"):
        for name, (chain, processor) in views(blender_config).items():
            found = run(postfx, chain, inputs, device, "out.png")
            worst.append((f"{name} on {device}", np.abs(found - through(processor, inputs).clip(0, 1)).max() * 255))
        for lut in sorted(path.resolve() for folder in lut_folders for path in Path(folder).rglob("*.cube")):
            near_domain = np.random.default_rng(2).uniform(-0.3, 3.3, inputs.shape).astype(np.float32)
            near_domain[::2] /= 3
            chain = f'[[pass]]\neffect = "lut"\nfile = "{lut}"\nspace = "linear"'
            found = run(postfx, chain, near_domain, device, "out.exr")
            transform = ocio.FileTransform(str(lut), interpolation=ocio.INTERP_BEST)
            try:
                wanted = through(ocio.Config.CreateRaw().getProcessor(transform).getDefaultCPUProcessor(), near_domain)
            except ocio.Exception:
                print(f"{lut.name} on {device}: loads; OpenColorIO does not read it")
                continue
            worst.append((f"{lut.name} on {device}", (np.abs(found - wanted) / np.maximum(1, wanted)).max() * 255))
    for name, codes in worst:
        print(f"{name}: {codes:.3f}")
    return all(codes <= 1 for _, codes in worst)


if __name__ == "__main__":
    if sys.argv[1] == "table":
        write_table(sys.argv[2])
    else:
        sys.exit(0 if compare(*sys.argv[2:]) else 1)
