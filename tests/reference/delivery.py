"""Holds compositing, Cryptomatte and gain maps against other programs: python delivery.py POSTFX [CORPUS]

Needs `pip install numpy OpenImageIO imagecodecs pillow`. CORPUS is a folder to search for EXRs with Cryptomattes.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import imagecodecs
import numpy as np
import OpenImageIO as oiio
from PIL import Image

REPOSITORY = Path(__file__).resolve().parents[2]
RENDER, SCENE = str(REPOSITORY / "samples/shot/sh010.1004.exr"), str(REPOSITORY / "samples/scene.exr")
FLOATS = ["--set", "encode.depth=32", "--set", "encode.layers=drop"]


def run(*command: str) -> None:
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def load(name: str) -> np.ndarray:
    return np.asarray(oiio.ImageInput.open(name).read_image("float"))


def expect(label: str, errors: np.ndarray, limit: float) -> None:
    print(f"{label}: {errors.max():.2g} off")
    if not errors.max() <= limit:
        sys.exit(f"{label} is over the limit of {limit}")


def check_against_oiiotool(apply: list[str]) -> None:
    run("oiiotool", RENDER, "--ch", "R=0,G=1,B=2,A=3", "-d", "float", "-o", "front.exr")
    run("oiiotool", SCENE, "--ch", "R,G,B,A=1", "--cut", "320x180+300+200", "-d", "float", "-o", "back.exr")
    grades = str(REPOSITORY / "tests/cases/show.ccc")
    config = "ocio://studio-config-latest"
    Path("one.cc").write_text(
        re.findall('<ColorCorrection id="sh010".*?</ColorCorrection>', Path(grades).read_text())[0]
    )
    to_log, from_log = (["--colorconvert", *spaces] for spaces in (("ACEScg", "ACEScct"), ("ACEScct", "ACEScg")))
    cases = {
        "over": (["front.exr", "--set", "inputs.b.file=back.exr", "-p", "over reads=scene,b"], ["back.exr", "--over"]),
        "crop": (["front.exr", "-p", "crop box=101,33,120,77"], ["--cut", "120x77+101+33"]),
        "cdl": (
            ["back.exr", "--input-space", "acescg", "-p", f"cdl file={grades} id=sh010 space=ACEScct"],
            [*to_log, "--ociofiletransform", "one.cc", *from_log],
        ),
    }
    for name, (ours, theirs) in cases.items():
        run(*apply, *ours, *FLOATS, "-o", "own.exr")
        run("oiiotool", "--colorconfig", config, ours[0], *theirs, "-o", "peer.exr")
        found, wanted = load("own.exr")[..., :3], load("peer.exr")[..., :3]
        expect(f"{name}, against oiiotool", np.abs(found - wanted) / np.maximum(np.abs(wanted), 1), 5e-4)


def check_cryptomattes(apply: list[str], path: Path) -> int:
    """Takes every other name of each manifest, and says how many Cryptomattes there were."""
    file = oiio.ImageInput.open(str(path))
    channels: dict[str, np.ndarray] = {}
    specs: list[oiio.ImageSpec] = []
    while file and file.seek_subimage(len(specs), 0):
        specs.append(file.spec(len(specs)))
    told = {each.name: each.value for spec in specs for each in spec.extra_attribs if "cryptomatte/" in each.name}
    for part, spec in enumerate(specs if told else []):
        pixels = file.read_image(part, 0, 0, spec.nchannels, "float")
        prefix = spec.getattribute("oiio:subimagename")
        channels |= {
            name if "." in name else f"{prefix}.{name}": pixels[..., i] for i, name in enumerate(spec.channelnames)
        }
    layers = {told[key]: told.get(key.replace("/name", "/manifest")) for key in told if key.endswith("/name")}
    for layer, manifest in ((layer, json.loads(text)) for layer, text in layers.items() if text and json.loads(text)):
        names = sorted(manifest)[::2]
        ids = np.array([int(manifest[name], 16) for name in names], np.uint32)
        own = {name[: len(layer) + 4].lower(): values for name, values in channels.items() if name.startswith(layer)}
        pairs = [
            (f"{layer}{n:02d}.{a}".lower(), f"{layer}{n:02d}.{b}".lower()) for n in range(9) for a, b in ("rg", "ba")
        ]
        wanted = sum(np.isin(own[a].copy().view(np.uint32), ids) * own[b] for a, b in pairs if a in own)
        matte = f"inputs.m = {{ layer = {json.dumps(layer)}, matte = {json.dumps(names)} }}"
        Path("matte.toml").write_text(matte + "\npass = [{ effect = 'copy', reads = ['m'] }]")
        run(*apply, str(path), "--layer", f"{layer}00", "-c", "matte.toml", *FLOATS, "-o", "own.exr")
        expect(f"{len(names)} names of {layer} in {path.name}", np.abs(load("own.exr")[..., 0] - wanted), 1e-6)
    oiio.geterror()  # A file that OpenImageIO cannot open has no Cryptomatte to compare.
    return len(layers)


def check_gain_map(apply: list[str]) -> None:
    run(*apply, SCENE, "-c", "ultrahdr", "-o", "hdr.jpg")
    run(*apply, SCENE, "-c", "review", "-o", "sdr.jpg")
    base, plain = (np.asarray(Image.open(name), np.float32) for name in ("hdr.jpg", "sdr.jpg"))
    expect("a gain map's base, against the plain JPEG", np.abs(base - plain), 0)
    signal = ["--set", "encode.transfer=pq", "--set", "encode.primaries=rec709"]
    run(*apply, SCENE, "-c", "review", *signal, *FLOATS, "-o", "wanted.exr")
    wanted, data = load("wanted.exr")[..., :3].clip(0), Path("hdr.jpg").read_bytes()
    # libultrahdr prefers ISO 21496-1, so that is hidden to have it read the XMP.
    for kind, file in (("ISO 21496-1", data), ("Ultra HDR", data.replace(b"urn:iso:std", b"urn:xxx:std"))):
        found = imagecodecs.ultrahdr_decode(file, dtype=np.float16)[..., :3].astype(np.float32)
        # Over blocks, since JPEG promises nothing of one noisy pixel.
        means = [light[:536].reshape(67, 8, 120, 8, 3).mean(axis=(1, 3)) + 0.05 for light in (found, wanted)]
        stops = np.abs(np.log2(means[0] / means[1]))
        expect(f"{kind} in libultrahdr, the 99th percentile in stops", np.percentile(stops, 99), 0.1)
        expect(f"{kind} in libultrahdr, the peak in stops", np.abs(np.log2(means[0].max() / means[1].max())), 0.1)


def main(postfx: str, corpus: Path) -> None:
    for device in ("cpu", "gpu"):
        apply = [postfx, "apply", "--quiet", "--device", device]
        check_against_oiiotool(apply)
        check_gain_map(apply)
        if sum(check_cryptomattes(apply, path) for path in [Path(RENDER), *sorted(corpus.glob("exr/*/*.exr"))]) < 2:
            print("SKIPPED: other renderers' Cryptomattes, because there is no corpus")


if __name__ == "__main__":
    binary, folder = os.path.abspath(sys.argv[1]), Path(sys.argv[2] if len(sys.argv) > 2 else "corpus").resolve()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        main(binary, folder)
