"""Times postfx beside its peers, as whole processes, and prints a Markdown table.

    cargo build --release && python benches/compare.py

It installs nothing. It needs `pip install numpy OpenImageIO`, and uses opencv-python-headless, ffmpeg, vips, Blender,
enfuse and GNU time if they are there.
"""

import argparse
import filecmp
import importlib.util
import itertools
import os
import re
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import OpenImageIO as oiio
import rows
from inputs import SAMPLES, Inputs, load
from rows import Command, Row, Tools

GNU_TIME = "/usr/bin/time"
OTHER_PEERS = ("vips", "blender", "enfuse")


def output_of(*command: str) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout


def find_tools(ffmpeg_paths: list[str]) -> Tools:
    # The package's own program, not its Python launcher.
    native = Path(oiio.__file__).parent / "bin" / "oiiotool"
    oiiotool, has_opencv = str(native) if native.exists() else shutil.which("oiiotool"), importlib.util.find_spec("cv2")
    tools = Tools(oiiotool, [], bool(has_opencv), set(filter(shutil.which, OTHER_PEERS)))
    for path in filter(None, map(shutil.which, ffmpeg_paths)):
        described = output_of(path, "-hide_banner", "-filters") + output_of(path, "-hide_banner", "-h", "decoder=exr")
        described += output_of(path, "-hide_banner", "-h", "filter=setparams")
        version = re.findall(r"\d+\.\d+|$", output_of(path, "-version"))[0]
        features = {name for name in ("apply_trc", "alpha_mode", "zscale", "libplacebo") if name in described}
        tools.ffmpegs.append((f"ffmpeg {version}", path, features))
    has = {
        "oiiotool": tools.oiiotool,
        "OpenCV": tools.has_opencv,
        "ffmpeg": tools.ffmpegs,
        "GNU time": Path(GNU_TIME).exists(),
    }
    has |= {f"ffmpeg with {name}": any(name in each[2] for each in tools.ffmpegs) for name in ("zscale", "libplacebo")}
    has |= {name: name in tools.others for name in OTHER_PEERS}
    print("Missing:", ", ".join(name for name, found in has.items() if not found) or "nothing")
    print("Peers:", ", ".join([f"OpenImageIO {oiio.__version__}", *(each[0] for each in tools.ffmpegs)]))
    return tools


def seconds(command: Command, expected_status: int = 0) -> float | None:
    """None if the command fails."""
    started = time.perf_counter()
    status = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=False).returncode
    return None if status != expected_status else time.perf_counter() - started


def peak_megabytes(command: Command) -> str:
    if not Path(GNU_TIME).exists():
        return "?"
    kilobytes = subprocess.run([GNU_TIME, "-f", "%M", *command], capture_output=True, text=True, check=False).stderr
    return f"{int(kilobytes.split()[-1]) * 1024 / 1e6:.0f}"


def by_value(digits: str) -> tuple[int, str]:
    return len(digits), digits


def is_right(row: Row, exact: bool) -> bool:
    """Any output must be a picture; postfx's must also hold the right values, away from the edges that FXAA moves."""
    if not row.output:
        return True
    found = load(Path(row.output))[..., :3]
    source = row.aces_of or row.copy_of
    if not exact or not source:
        return bool(np.isfinite(found).all() and found.std() > 0.01)
    wanted = load(source)
    if row.aces_of:
        names = oiio.ImageBuf(str(source)).spec().channelnames
        first = names.index("ViewLayer.Combined.R") if "ViewLayer.Combined.R" in names else 0
        x = wanted[..., first : first + 3].clip(0)
        x = (x * (2.51 * x + 0.03) / (x * (2.43 * x + 0.59) + 0.14)).clip(0, 1)
        wanted = np.where(x <= 0.0031308, 12.92 * x, 1.055 * x ** (1 / 2.4) - 0.055)
    codes = 3 if "jpg" in row.output + source.name else 0.5
    return bool(np.median(np.abs(found - wanted[..., :3])) * 255 <= codes)


def measure(row: Row, postfx: str, runs: int) -> str:
    commands = {"postfx": [postfx, *row.arguments], **row.peers}
    sizes, notes, statuses = {}, [], {name: row.status * (name == "postfx") for name in commands}
    for name, command in list(commands.items()):
        if row.output:
            Path(row.output).unlink(missing_ok=True)
        if seconds(command, statuses[name]) is None or not is_right(row, exact=name == "postfx"):
            if name == "postfx":
                sys.exit(f"{row.name}: postfx failed, or its output is wrong")
            notes.append(f"{name} failed")
            del commands[name]
        elif row.output:
            sizes[name] = Path(row.output).stat().st_size / 1e6
    # Taking turns spreads any drift of the machine over all of them.
    turns = [{name: seconds(commands[name], statuses[name]) or float("inf") for name in commands} for _ in range(runs)]
    times = {name: statistics.median(turn[name] for turn in turns) * 1e3 / row.frames for name in commands}
    own, peers = times.pop("postfx"), sorted(times, key=times.__getitem__)
    cells = [row.name, f"{own:.1f}", "", "", peak_megabytes(commands["postfx"]), f"{sizes.get('postfx', 0):.2f}"]
    if peers:
        ratio = times[peers[0]] / own
        cells[2:4] = [
            f"{times[peers[0]]:.0f} {peers[0]}",
            f"{ratio:.1f} ({'' if ratio >= row.target else 'misses '}{row.target})",
        ]
        cells[4] += " / " + min((peak_megabytes(commands[peer]) for peer in peers), key=by_value)
        cells[5] += f" / {sizes.get(peers[0], 0):.2f}"
    others = [f"{times[peer]:.0f} {peer}" for peer in peers[1:]]
    return "| " + " | ".join([*cells, ", ".join(others + notes)]) + " |"


def png_sizes(tools: Tools, inputs: Inputs, postfx: str, held_out: list[Path]) -> None:
    print("\n| Default PNG of | postfx, kB | oiiotool, kB | Ratio |\n| --- | --- | --- | --- |")
    for source in [*(inputs.get(name) for name in ("1080.exr", "clean.exr", "flat.exr", "layers.exr")), *held_out]:
        subprocess.run([postfx, "apply", source, "-c", "aces_fxaa", "-o", "own.png", "-q"], check=True)
        subprocess.run(
            [str(tools.oiiotool), "--iconfig", "oiio:UnassociatedAlpha", "1", "own.png", "-o", "peer.png"], check=True
        )
        own, peer = (Path(name).stat().st_size / 1e3 for name in ("own.png", "peer.png"))
        print(f"| {source.name} | {own:.0f} | {peer:.0f} | {own / peer:.2f} |")


def long_shots(inputs: Inputs, postfx: str, runs: int) -> None:
    print("\n| Frames of the sample | postfx, ms | Peak MB |\n| --- | --- | --- |")
    for frames in (100, 1000):
        pattern = str(inputs.shot(frames, SAMPLES.resolve() / "scene.exr")[0].with_name("s.####.exr"))
        command = [postfx, "apply", pattern, "-c", "aces_fxaa", "-o", "long/####.png", "-q"]
        peaks = sorted((peak_megabytes(command) for _ in range(runs)), key=by_value)
        taken = statistics.median(seconds(command) or sys.exit("postfx failed on a long shot") for _ in range(runs))
        print(f"| {frames} | {taken * 1e3:.0f} | {peaks[runs // 2]}, from {peaks[0]} to {peaks[-1]} |")


def shared_work(inputs: Inputs, postfx: str, runs: int) -> None:
    """One run that reads or writes more, beside the runs that it is to be compared with."""
    layers, frame = str(inputs.get("layers.exr")), str(inputs.get("1080.exr"))
    names = sorted({name.rpartition(".")[0] for name in oiio.ImageBuf(layers).spec().channelnames})
    lights = [name for name in names if f"{name}.R" in oiio.ImageBuf(layers).spec().channelnames]
    others = [name for name in lights if "Combined" not in name][:7]
    chain = "".join(f"inputs.l{index}.layer = '{name}'\n" for index, name in enumerate(others))
    for index in range(len(others)):
        reads = [f"sum{index - 1}" if index else "scene", f"l{index}"]
        chain += f"[[pass]]\nname = 'sum{index}'\neffect = 'add'\nreads = {reads}\n"
    Path("sum.toml").write_text(chain + "[[pass]]\neffect = 'tonemap'\n")
    mapped, outputs = [postfx, "apply", "-c", "tonemap.toml"], [f"-oout.{kind}" for kind in ("png", "jpg", "exr")]
    Path("tonemap.toml").write_text("[[pass]]\neffect = 'tonemap'\n")
    cases = {
        f"{1 + len(others)} layers of one part, against one": (
            [postfx, "apply", "-c", "sum.toml", layers, outputs[0]],
            [[*mapped, layers, outputs[0]]],
        )
    }
    for preset in ("aces_fxaa", "bloom_aces_fxaa", "review"):
        start = [postfx, "apply", "-c", preset, frame]
        cases[f"PNG, JPEG and EXR of {preset}, against three runs"] = (start + outputs, [[*start, o] for o in outputs])

    def median(command: Command) -> float:
        return statistics.median(seconds(command) or sys.exit(f"{command} failed") for _ in range(runs)) * 1e3

    print("\n| One run | ms | Beside, ms | Ratio |\n| --- | --- | --- | --- |")
    for name, (together, apart) in cases.items():
        own, other = median(together), sum(map(median, apart))
        print(f"| {name} | {own:.0f} | {other:.0f} | {own / other:.2f} |")


def movies(inputs: Inputs, postfx: str, frames: int, runs: int) -> None:
    """A movie, beside postfx's part and ffmpeg's part of the same work, each run alone."""
    apply = [postfx, "apply", str(inputs.shot(frames)[0].with_name("s.####.exr")), "-c", "dailies", "-o"]
    print(f"\n| {frames} frames of dailies | ms | postfx alone | ffmpeg alone | Over their sum | Over the larger |")
    print("| --- " * 6 + "|")
    for movie, depth in (("out.mp4", 8), ("out.mov", 16)):
        raw = ["--format", "raw", f"--set=encode.depth={depth}"]
        with open("frames.raw", "wb") as file:
            subprocess.run([*apply, "-", "-q", *raw], stdout=file, check=True)
        told = subprocess.run([*apply, movie, "--verbose"], capture_output=True, text=True, check=True).stderr
        words = shlex.split(told[told.index('"ffmpeg"') :].splitlines()[0])[:-1]
        encode = [word.replace("pipe:0", "frames.raw") for word in words] + [movie]
        commands = [[*apply, movie], [*apply, "-", *raw], encode]
        turns = [[seconds(command) or sys.exit(f"{command} failed") for command in commands] for _ in range(runs)]
        whole, ours, theirs = (statistics.median(column) * 1e3 for column in zip(*turns, strict=True))
        ratios = f"{whole / (ours + theirs):.2f} | {whole / max(ours, theirs):.2f}"
        print(f"| {movie} | {whole:.0f} | {ours:.0f} | {theirs:.0f} | {ratios} |")


def limited_shots(inputs: Inputs, postfx: str) -> None:
    """Each shot runs on 64 threads with 1 GB of address space, and must give the bytes of a run with no limit."""
    shots = {
        "20 frames of 4K": (["4k.exr"] * 20, "bloom_aces_fxaa", "png"),
        "6 of 8K": (["8k.exr"] * 6, "bloom_aces_fxaa", "png"),
        "8 from 256x256 to 8K": (["256.exr", "8k.exr", "4k_transparent.exr", "8k.exr"] * 2, "cinematic", "png"),
        "10 of 64 channels": (["64.exr"] * 10, "reinhard", "exr"),
        "1 of 64 channels": (["64.exr"], "reinhard", "exr"),
    }
    print("\n| Shot | Chain | Peak MB under 1 GB | With no limit |\n| --- | --- | --- | --- |")
    for name, (frames, chain, extension) in shots.items():
        with tempfile.TemporaryDirectory(dir=".") as folder:
            for number, frame in enumerate(frames):
                Path(folder, f"{number}.exr").symlink_to(inputs.get(frame))
            apply = [postfx, "apply", f"{folder}/#.exr", "-c", chain, "--threads", "64", "-q", "-o"]
            free = peak_megabytes([*apply, f"{folder}/free/#.{extension}"])
            limited = peak_megabytes(["prlimit", "--as=1000000000", *apply, f"{folder}/limited/#.{extension}"])
            names = [f"{number}.{extension}" for number in range(len(frames))]
            if filecmp.cmpfiles(f"{folder}/free", f"{folder}/limited", names, shallow=False)[0] != names:
                sys.exit(f"{name}: the outputs are missing or differ")
            print(f"| {name} | {chain}, to {extension.upper()} | {limited} | {free} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--postfx", type=Path, default=Path(__file__).parent.parent / "target/release/postfx")
    parser.add_argument("--ffmpeg", nargs="*", default=["ffmpeg"], help="every ffmpeg to try")
    parser.add_argument("--render-1080", type=Path, help="a real frame from neon.py, instead of a mosaic of the sample")
    parser.add_argument("--render-4k", type=Path, help="the same at 4K")
    parser.add_argument("--held-out", type=Path, nargs="*", default=[], help="further images, reported apart")
    parser.add_argument("--device", default="cpu", choices=["cpu", "gpu", "auto"])
    parser.add_argument("--frames", type=int, default=24)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument(
        "--only", default="", help="a regular expression for rows, or sizes, long, shared, movies, limits"
    )
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the inputs between runs")
    options = parser.parse_args()

    postfx, held_out = str(options.postfx.resolve()), [path.resolve() for path in options.held_out]
    os.environ["POSTFX_DEVICE"] = options.device
    tools = find_tools(options.ffmpeg)
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        folder.mkdir(exist_ok=True)
        inputs = Inputs(folder, {"1080.exr": options.render_1080, "4k.exr": options.render_4k})
        os.chdir(folder)
        print("\n| Work | postfx, ms | Fastest peer, ms | Ratio (target) | Peak MB | File MB | Other peers, ms |")
        print("| --- " * 7 + "|")
        groups = (
            rows.pictures,
            rows.conversions,
            rows.effects,
            rows.delivery,
            rows.camera,
            rows.checking,
            rows.commands,
        )
        every_row = itertools.chain(
            rows.headline(tools, inputs, options.frames),
            itertools.chain.from_iterable(group(tools, inputs) for group in groups),
            rows.held_out(tools, held_out),
        )
        for row in (row for row in every_row if re.search(options.only, row.name)):
            print(measure(row, postfx, options.runs), flush=True)
        if tools.oiiotool and re.search(options.only, "sizes"):
            png_sizes(tools, inputs, postfx, held_out)
        if re.search(options.only, "long"):
            long_shots(inputs, postfx, options.runs)
        if re.search(options.only, "shared"):
            shared_work(inputs, postfx, options.runs)
        if tools.ffmpegs and re.search(options.only, "movies"):
            movies(inputs, postfx, options.frames, options.runs)
        if re.search(options.only, "limits") and shutil.which("prlimit") and Path(GNU_TIME).exists():
            limited_shots(inputs, postfx)


if __name__ == "__main__":
    main()
