"""What is measured: postfx's command for each piece of work, and each peer's fastest sensible one."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from inputs import Inputs

Command = list[str]
PEER_SCRIPT = str(Path(__file__).with_name("peer.py"))
COMPOSITOR = str(Path(__file__).with_name("compositor.py"))
FAST_PNG = ["-d", "uint8", "--attrib", "png:compressionLevel", "1"]
TO_SRGB = ["--colorconvert", "lin_rec709", "srgb_tx"]
BEAUTY = "R=ViewLayer.Combined.R,G=ViewLayer.Combined.G,B=ViewLayer.Combined.B"
HABLE = "tonemap=hable:desat=0:peak=11.2,zscale=tin=linear:t=iec61966-2-1,format=gbrp,format=rgb24"
PLACEBO = (
    "setparams=color_trc=linear:color_primaries=bt709,"
    "libplacebo=tonemapping=hable:peak_detect=0:color_trc=iec61966-2-1:format=rgba,format=rgb24"
)

# Each effect's settings, and the nearest ffmpeg filter. With none, the peers only convert.
EFFECTS = {
    "copy": ("", ""),
    "invert": ("", "negate"),
    "scale": ("factor = 0.5", "colorchannelmixer=rr=0.5:gg=0.5:bb=0.5"),
    "exposure": ("ev = -1", "colorchannelmixer=rr=0.5:gg=0.5:bb=0.5"),
    "auto_exposure": ("", "normalize"),
    "white_balance": ("kelvin = 4500", "colortemperature=4500"),
    "grade": ("contrast = 1.2\nsaturation = 0.8", "colorlevels=rimin=0.1:gimin=0.1:bimin=0.1"),
    "tonemap": ("operator = 'agx'", ""),
    "lut": ("file = 'look.cube'", "lut3d=look.cube"),
    "false_color": ("", "format=gbrp,pseudocolor=preset=turbo"),
    "fxaa": ("", ""),
    "sharpen": ("", "cas=0.6"),
    "despike": ("", "median=1"),
    "blur": ("sigma = 20", "gblur=sigma=20"),
    "threshold": ("", ""),
    "downsample": ("", "scale=960:540"),
    "upsample": ("", "scale=3840:2160"),
    "add": ("reads = ['scene', 'scene']", ""),
    "mix": ("reads = ['scene', 'scene']", ""),
    "vignette": ("", "vignette"),
    "chromatic_aberration": ("", "rgbashift=rh=2:bh=-2"),
    "grain": ("", "noise=alls=8"),
    "resize": ("fit = '1280x1280'", "scale=1280:720"),
    "shader": ("file = 'own.wgsl'", ""),
}
OWN_SHADER = """@group(0) @binding(0) var t: texture_2d<f32>; @group(0) @binding(1) var s: sampler;
@fragment fn main(@location(0) uv: vec2f) -> @location(0) vec4f { return textureSample(t, s, uv) * vec4f(uv, 1, 1); }"""


@dataclass
class Tools:
    oiiotool: str | None
    # Each ffmpeg's name, path, and which of "apply_trc", "alpha_mode", "zscale" and "libplacebo" it has.
    ffmpegs: list[tuple[str, str, set[str]]]
    has_opencv: bool
    # Those of vips, blender and enfuse that are on the path.
    others: set[str]


@dataclass
class Row:
    name: str
    arguments: Command
    peers: dict[str, Command] = field(default_factory=dict)
    # How many times as fast as the fastest peer postfx should be.
    target: float = 3
    # The file that every command writes, and the input whose ACES rendering or plain pixels it should hold.
    output: str | None = None
    aces_of: Path | None = None
    copy_of: Path | None = None
    frames: int = 1
    # What postfx exits with.
    status: int = 0


def ffmpeg_peers(
    tools: Tools, source: str, output: str, filters: str = "", tone_maps: bool = False
) -> dict[str, Command]:
    peers = {}
    is_exr = source.endswith(".exr")
    writing = {".png": ["-pix_fmt", "rgb24", "-compression_level", "1", "-pred", "up"], ".jpg": ["-q:v", "2"]}
    for name, path, features in tools.ffmpegs:
        start = [path, "-y", "-v", "error", *(["-layer", "ViewLayer.Combined"] if "layers" in source else [])]
        end = [*writing[Path(output).suffix], output]
        if not is_exr or "apply_trc" in features:
            encoding = ["-apply_trc", "iec61966_2_1"] if is_exr else []
            # Calling alpha straight spares newer versions a division that opaque frames do not need.
            chain = ["setparams=alpha_mode=straight"] if "alpha_mode" in features else []
            chain += ["format=rgb24", filters] if filters else []
            peers[name] = [*start, *encoding, "-i", source, *(["-vf", ",".join(chain)] if chain else []), *end]
        if tone_maps and "zscale" in features:
            peers[f"{name} zscale"] = [*start, "-i", source, "-vf", HABLE, *end]
        if tone_maps and "libplacebo" in features:
            peers[f"{name} libplacebo"] = [*start, "-init_hw_device", "vulkan", "-i", source, "-vf", PLACEBO, *end]
    return peers


def oiiotool_peer(tools: Tools, *arguments: str) -> dict[str, Command]:
    return {"oiiotool": [tools.oiiotool, *arguments]} if tools.oiiotool else {}


def script_peer(tools: Tools, *arguments: str) -> dict[str, Command]:
    return {"script": [sys.executable, PEER_SCRIPT, *arguments]} if tools.has_opencv else {}


def vips_peer(tools: Tools, source: str, output: str) -> dict[str, Command]:
    written = output + ("[compression=1]" if output.endswith(".png") else "[Q=90]")
    return {"vips": ["vips", "colourspace", source, written, "srgb"]} if "vips" in tools.others else {}


def tone_mapped(tools: Tools, name: str, source: Path, output: str = "out.png", target: float = 3) -> Row:
    path, is_layered = str(source), source.stem == "layers"
    channels = ["--ch", BEAUTY if is_layered else "R,G,B"]
    peers = oiiotool_peer(tools, path, *channels, *TO_SRGB, *FAST_PNG, "-o", output)
    peers |= ffmpeg_peers(tools, path, output, tone_maps=target > 5)
    peers |= {} if is_layered else script_peer(tools, path, output) | vips_peer(tools, path, output)
    return Row(name, ["apply", path, "-c", "aces_fxaa", "-o", output], peers, target, output, aces_of=source)


def headline(tools: Tools, inputs: Inputs, frames: int) -> Iterator[Row]:
    for size in ("1080", "4k"):
        yield tone_mapped(tools, f"aces_fxaa, {size}", inputs.get(f"{size}.exr"), target=8)
    for size in ("1080", "4k"):
        path = str(inputs.get(f"{size}.exr"))
        peers = script_peer(tools, "--bloom", path, "out.png")
        yield Row(
            f"bloom_aces_fxaa, {size}", ["apply", path, "-c", "bloom_aces_fxaa", "-o", "out.png"], peers, 10, "out.png"
        )
    path = str(inputs.get("1080.exr"))
    view = ["--ociodisplay:from=lin_rec709", "sRGB - Display", "ACES 2.0 - SDR 100 nits (Rec.709)"]
    peers = oiiotool_peer(tools, path, "--ch", "R,G,B", *view, *FAST_PNG, "-o", "out.png")
    yield Row("ACES 2.0, 1080", ["apply", path, "-c", "review", "-o", "out.png"], peers, 5, "out.png")

    for name in ("dwaa", "piz", "zips", "layers"):
        source = inputs.get(f"{name}.exr")
        peers = tone_mapped(tools, name, source).peers
        yield Row(f"review, {name}.exr", ["apply", str(source), "-c", "review", "-o", "out.png"], peers, 5, "out.png")

    shot = inputs.shot(frames)
    pattern, outputs = str(shot[0].with_name("s.%04d.exr")), "out.%04d.png"
    each = ["--frames", f"1-{frames}", "--parallel-frames", pattern, "--ch", "R,G,B", *TO_SRGB, *FAST_PNG]
    peers = oiiotool_peer(tools, *each, "-o", outputs) | ffmpeg_peers(tools, pattern, outputs, tone_maps=True)
    peers |= script_peer(tools, *(name for index, path in enumerate(shot, 1) for name in (str(path), outputs % index)))
    arguments = ["apply", pattern, "-c", "aces_fxaa", "-o", outputs]
    yield Row(
        f"aces_fxaa, each of {frames} frames", arguments, peers, 4.5, outputs % frames, aces_of=shot[-1], frames=frames
    )


def pictures(tools: Tools, inputs: Inputs) -> Iterator[Row]:
    for name in ("256", "tenth", "8k", "4k_transparent", "float", "piz", "dwaa", "none", "layers", "clean", "flat"):
        yield tone_mapped(tools, f"aces_fxaa, {name}.exr", inputs.get(f"{name}.exr"))
    yield tone_mapped(tools, "aces_fxaa, frame.hdr", inputs.get("frame.hdr"))
    yield tone_mapped(tools, "aces_fxaa, 1080 to JPEG", inputs.get("1080.exr"), "out.jpg")


def conversions(tools: Tools, inputs: Inputs) -> Iterator[Row]:
    """Each reader and writer with no passes, small and large."""
    pairs = [
        "exr exr",
        "exr hdr",
        "hdr exr",
        "png png",
        "png jpg",
        "png tif",
        "png webp",
        "jpg png",
        "tif png",
        "webp png",
    ]
    for stem in ("256", "frame"):
        for source_kind, output_kind in (pair.split() for pair in pairs):
            source, output = inputs.get(f"{stem}.{source_kind}"), f"out.{output_kind}"
            alike = {"png": FAST_PNG, "exr": ["--compression", "zip:1"], "tif": ["--compression", "zip:1"]}
            alike |= {"jpg": ["--compression", "jpeg:90"], "webp": ["--compression", "lossless:0"]}
            peers = oiiotool_peer(tools, str(source), *alike.get(output_kind, []), "-o", output)
            peers |= ffmpeg_peers(tools, str(source), output) if output_kind in ("png", "jpg") else {}
            arguments = ["apply", str(source), "-o", output]
            yield Row(f"convert {source.name} to {output_kind}", arguments, peers, 3, output, copy_of=source)


def effects(tools: Tools, inputs: Inputs) -> Iterator[Row]:
    path = str(inputs.get("1080.exr"))
    inputs.table()
    (inputs.folder / "own.wgsl").write_text(OWN_SHADER)
    for effect, (settings, filters) in EFFECTS.items():
        (inputs.folder / f"{effect}.toml").write_text(f"[[pass]]\neffect = '{effect}'\n{settings}\n")
        peers = ffmpeg_peers(tools, path, "out.png", filters)
        yield Row(f"effect {effect}", ["apply", path, "-c", f"{effect}.toml", "-o", "out.png"], peers, 3, "out.png")


def delivery(tools: Tools, inputs: Inputs) -> Iterator[Row]:
    for size, front in (("1080", "1080_transparent.exr"), ("4k", "4k_transparent.exr")):
        path, front_path, grade = str(inputs.get(f"{size}.exr")), str(inputs.get(front)), str(inputs.grade())
        box, log = ("400x200+100+50", "crop box=100,50,400,200"), ["lin_rec709", "ACEScct"]
        cases = {
            "over": ([front_path, f"--set=inputs.b.file={path}", "-pover reads=scene,b"], [front_path, path, "--over"]),
            "crop": ([path, "-p", box[1]], [path, "--cut", box[0]]),
            "pad": ([path, "-ppad size=4096x2304"], [path, "--cut", "4096x2304-128-72"]),
            "text": ([path, "-ptext text={stem}"], [path, "--text:x=40:y=1040:size=38", size]),
            "cdl": (
                [path, f"-pcdl file={grade} space=ACEScct"],
                [path, "--colorconvert", *log, "--ociofiletransform", grade, "--colorconvert", *log[::-1]],
            ),
            "mask": (
                [path, f"--set=inputs.m.file={front_path}", "-pexposure ev=1 mask=m"],
                [path, "--ch", "R,G,B", front_path, "--ch", "A,A,A", "--addc", "1", "--mul"],
            ),
        }
        for name, (ours, theirs) in cases.items():
            peers = oiiotool_peer(tools, *theirs, "--ch", "R,G,B", *TO_SRGB, *FAST_PNG, "-o", "out.png")
            yield Row(f"delivery: {name}, {size}", ["apply", *ours, "-o", "out.png"], peers, 3, "out.png")
    layers = str(inputs.get("layers.exr"))
    matte = ["apply", layers, "--set=inputs.m.matte=*", "-pexposure ev=1 mask=m", "-o", "out.png"]
    # No peer reads a Cryptomatte, so this one only multiplies by the first rank.
    ranks = ",".join(["ViewLayer.CryptoObject00.g"] * 3)
    product = [layers, "--dup", "--ch", BEAUTY, "--swap", "--ch", ranks, "--addc", "1", "--mul"]
    peers = oiiotool_peer(tools, *product, *TO_SRGB, *FAST_PNG, "-o", "out.png")
    yield Row("delivery: Cryptomatte, 1080", matte, peers, 3, "out.png")


def camera(tools: Tools, inputs: Inputs) -> Iterator[Row]:
    """Beside Blender's compositor, and enfuse on three exposures that are ready for it."""
    for size in ("256", "1080", "4k"):
        path, depth = str(inputs.get(f"{size}.exr")), str(inputs.get(f"depth_{size}.exr"))
        passes = {
            "defocus": [
                f"--set=inputs.z.file={depth}",
                "--set=inputs.z.space=data",
                "-pdefocus depth=z focus=8 fstop=0.5",
            ],
            "streaks": ["-pstreaks"],
            "smaa": ["-psmaa"],
            "local_exposure": ["-plocal_exposure"],
            "denoise": ["-pdenoise"],
        }
        for effect, arguments in passes.items():
            peers = {}
            if effect == "local_exposure" and "enfuse" in tools.others:
                brackets = [str(inputs.get(f"{size}_{ev}.tif")) for ev in ("dark", "even", "bright")]
                peers["enfuse"] = ["enfuse", "--compression=none", "-o", "out.tif", *brackets]
            if effect in ("defocus", "streaks", "smaa") and "blender" in tools.others:
                peers["Blender"] = [
                    "blender",
                    "-b",
                    "--python-exit-code",
                    "1",
                    "-P",
                    COMPOSITOR,
                    "--",
                    effect,
                    path,
                    depth,
                ]
            output = "out.tif" if effect == "local_exposure" else "out.png"
            yield Row(f"camera: {effect}, {size}", ["apply", path, *arguments, "-o", output], peers, 5, output)


def checking(tools: Tools, inputs: Inputs) -> Iterator[Row]:
    """flip-evaluator is timed by tests/reference/flip.py, since only its call counts."""
    for size in ("256", "1080", "4k"):
        path, shot = str(inputs.get(f"{size}.exr")), inputs.shot(12, inputs.get(f"{size}.exr"))
        peers = oiiotool_peer(tools, "--stats", *map(str, shot))
        yield Row(f"qc, each of 12 frames, {size}", ["qc", *map(str, shot)], peers, 4, frames=12, status=1)
        yield Row(
            f"diff of equal files, {size}", ["diff", path, str(shot[0])], oiiotool_peer(tools, "--diff", path, path)
        )


def commands(tools: Tools, inputs: Inputs) -> Iterator[Row]:
    path = str(inputs.get("1080.exr"))
    yield Row("check", ["check", "bloom_aces_fxaa"])
    yield Row("plan", ["plan", "bloom_aces_fxaa"])
    yield Row("info", ["info", path], oiiotool_peer(tools, "--stats", path))
    tiles = [word for ev in (-1, 0, 1, 2) for word in ("small", "--mulc", str(2.0**ev))]
    small = [path, "--ch", "R,G,B", "--resize:filter=triangle", "512x288", "--label", "small", "--pop"]
    peers = oiiotool_peer(tools, *small, *tiles, "--mosaic", "4x1", *TO_SRGB, *FAST_PNG, "-o", "out.png")
    yield Row("sheet of 4", ["sheet", path, "--vary", "tonemap.ev=-1,0,1,2", "-o", "out.png"], peers, 3, "out.png")


def held_out(tools: Tools, paths: list[Path]) -> Iterator[Row]:
    for path in paths:
        row = tone_mapped(tools, f"held out: {path.name}", path.resolve())
        # It may be transparent, cropped or in any colour space, so it is only checked for being a picture.
        yield replace(row, aces_of=None)
