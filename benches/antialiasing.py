"""Holds `smaa` and `fxaa` against supersampled pictures, and against the shader of SMAA's authors at High.

python benches/antialiasing.py POSTFX SMAA_FOLDER [PICTURE...]

SMAA_FOLDER is a checkout of https://github.com/iryoku/smaa. Each PICTURE is a large render, of which every third
pixel stands for an aliased one. It needs `pip install numpy OpenImageIO moderngl`, and OpenGL through EGL.
"""

import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import moderngl
import numpy as np
import OpenImageIO as oiio
from quality import layer, srgb

STAGES = {
    "edges": "vec4 o[3]; SMAAEdgeDetectionVS(uv, o); result = vec4(SMAAColorEdgeDetectionPS(uv, o, a), 0, 0);",
    "areas": "vec4 o[3]; vec2 p; SMAABlendingWeightCalculationVS(uv, p, o);"
    "result = SMAABlendingWeightCalculationPS(uv, p, o, a, b, c, vec4(0));",
    "blend": "vec4 o; SMAANeighborhoodBlendingVS(uv, o); result = SMAANeighborhoodBlendingPS(uv, o, a, b);",
}
VERTEX = """#version 410
out vec2 uv; void main() { uv = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2; gl_Position = vec4(uv * 2 - 1, 0, 1); }"""


def by_authors(folder: Path, light: np.ndarray) -> np.ndarray:
    """Finds edges in sRGB and blends in linear light, as the authors advise."""
    context, (height, width, _) = moderngl.create_standalone_context(backend="egl"), light.shape  # type: ignore[arg-type]

    shader = re.sub(r"(?s)/[*].*?[*]/|//[^\n]*", "", (folder / "SMAA.hlsl").read_text("latin1"))

    def picture(pixels: np.ndarray) -> moderngl.Texture:
        return context.texture((width, height), 3, pixels.astype("f4").tobytes(), dtype="f4")

    def table(name: str, size: tuple[int, int], channels: int) -> moderngl.Texture:
        digits = re.findall(r"0x(\w\w)", (folder / "Textures" / name).read_text("latin1"))
        return context.texture(size, channels, bytes.fromhex("".join(digits)))

    def draw(stage: str, *textures: moderngl.Texture) -> moderngl.Texture:
        source = f"""#version 410
            #define SMAA_GLSL_4
            #define SMAA_PRESET_HIGH
            #define SMAA_RT_METRICS vec4(1.0 / {width}, 1.0 / {height}, {width}, {height})
            {shader}
            uniform sampler2D a, b, c; in vec2 uv; out vec4 result; void main() {{ {STAGES[stage]} }}"""
        program, target = context.program(VERTEX, source), context.texture((width, height), 4, dtype="f4")
        for place, texture in enumerate(textures):
            texture.repeat_x = texture.repeat_y = False
            texture.use(place)
            program["abc"[place]] = place
        context.framebuffer([target]).use()
        context.clear()
        context.vertex_array(program, []).render(vertices=3)
        return target

    edges = draw("edges", picture(srgb(light)))
    areas = draw("areas", edges, table("AreaTex.h", (160, 560), 2), table("SearchTex.h", (64, 16), 1))
    return np.frombuffer(draw("blend", picture(light), areas).read(), "f4").reshape(height, width, 4)[..., :3]


def charts() -> Iterator[tuple[str, np.ndarray, int]]:
    """Each with how many times too large it is."""
    y, x = (np.mgrid[:2700, :2700] + 0.5) / 9 - 150.2
    angle, radius = np.arctan2(y, x), np.hypot(x, y)
    shapes = {"Spokes": (np.sin(18 * angle + 0.3) > 0) & (radius > 20), "Rings": np.sin(radius / 3) > 0}
    shapes["Slanted squares"] = np.sin((x + 0.09 * y) / 8) * np.sin((y - 0.09 * x) / 8) > 0
    for name, shape in shapes.items():
        yield name, np.where(shape[..., None], (0.9, 0.8, 0.6), (0.02, 0.03, 0.08)), 9
    page = oiio.ImageBuf(oiio.ImageSpec(2700, 2700, 3, "float"))
    for line in range(12):
        oiio.ImageBufAlgo.render_text(
            page, 50, 200 + 215 * line, "Sphinx of black quartz, judge"[line:], 130 + 9 * line
        )
    yield "Text", 0.9 - 0.88 * np.asarray(page.get_pixels(oiio.FLOAT)), 9


def main(postfx: str, authors: str, *pictures: str) -> None:
    print("| Picture | Aliased | `fxaa` | SMAA's authors, High | `smaa` |\n" + "| --- " * 5 + "|")
    renders = ((Path(path).stem, layer(Path(path)).clip(0), 3) for path in pictures)
    for name, large, times in [*charts(), *((name, light / (1 + light), times) for name, light, times in renders)]:
        height, width = (side // times for side in large.shape[:2])
        blocks = large[: height * times, : width * times].reshape(height, times, width, times, 3)
        truth, aliased = blocks.mean((1, 3)), np.ascontiguousarray(blocks[:, times // 2, :, times // 2], "f4")
        results = {"aliased": aliased, "fxaa": aliased, "authors": by_authors(Path(authors), aliased)}
        with tempfile.TemporaryDirectory() as scratch:
            oiio.ImageBuf(aliased).write(f"{scratch}/in.exr")
            for effect in ("fxaa", "smaa"):
                subprocess.run(
                    [postfx, "apply", "in.exr", "-p", effect, "-o", "out.exr", "-q"], cwd=scratch, check=True
                )
                results[effect] = layer(Path(scratch, "out.exr"))
        errors = (np.mean((srgb(result) - srgb(truth)) ** 2) for result in results.values())
        print(f"| {name} | " + " | ".join(f"{-10 * np.log10(error):.2f}" for error in errors) + " |")


if __name__ == "__main__":
    main(*sys.argv[1:])
