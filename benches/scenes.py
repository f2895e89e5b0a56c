"""Renders random scenes with Cycles, for judging denoising and depth of field against the truth.

blender -b -P scenes.py -- KIND SEED WIDTH FOLDER RENDER...

KIND is `room`, `field` or `night`. Each RENDER is a number of samples, or SAMPLES@FSTOP for a real aperture focused at
8 m. The lens is 50 mm on a 36 mm sensor. Files are named KINDSEED_RENDER.exr, and hold depth and denoising guides.
"""

import os
import random
import sys

import bpy


def tint() -> tuple[float, ...]:
    return (*(random.uniform(0.08, 0.85) for _ in "rgb"), 1)


def paint(pattern: str = "", is_bumpy: bool = False, **inputs: float) -> None:
    """Gives the newest object a material."""
    material = bpy.data.materials.new("paint")
    material.use_nodes = True
    tree = material.node_tree
    sockets = tree.nodes["Principled BSDF"].inputs
    sockets["Base Color"].default_value = sockets["Emission"].default_value = tint()
    for key, value in {"emission_strength": 0.0, "roughness": random.uniform(0.25, 0.9), **inputs}.items():
        sockets[key.replace("_", " ").title()].default_value = value
    if pattern:
        texture = tree.nodes.new(f"ShaderNodeTex{pattern}")
        texture.inputs["Scale"].default_value = random.uniform(6, 30)
        tree.links.new(texture.outputs["Color"], sockets["Base Color"])
        if is_bumpy:
            bump = tree.nodes.new("ShaderNodeBump")
            bump.inputs["Distance"].default_value = 0.03
            tree.links.new(texture.outputs["Color"], bump.inputs["Height"])
            tree.links.new(bump.outputs["Normal"], sockets["Normal"])
    bpy.context.object.data.materials.append(material)
    for face in bpy.context.object.data.polygons:
        face.use_smooth = len(bpy.context.object.data.polygons) > 100


def light(kind: str, energy: float, location: tuple[float, ...], rotation: tuple[float, ...]) -> "bpy.types.Light":
    bpy.ops.object.light_add(type=kind, location=location, rotation=rotation)
    bpy.context.object.data.energy = energy
    return bpy.context.object.data


def build(kind: str) -> None:
    scene, add, between = bpy.context.scene, bpy.ops.mesh, random.uniform
    add.primitive_plane_add(size=50)
    paint(random.choice(["Checker", "Brick", "Noise", "Voronoi"]))
    shapes = [add.primitive_monkey_add, add.primitive_uv_sphere_add, add.primitive_cube_add, add.primitive_torus_add]
    for _ in range(10):
        size, depth = between(0.3, 0.8), between(-3.5, 6)
        place = (between(-0.3, 0.3) * (depth + 8), depth, size + random.choice([0, 0, between(0, 1.5)]))
        random.choice(shapes)(location=place, rotation=(between(-0.4, 0.4), 0, between(-1, 1)))
        bpy.context.object.scale = (size, size, size)
        finishes: list[dict[str, float]] = [{}, {}, {}, {"metallic": 1, "roughness": between(0.05, 0.4)}]
        finish = random.choice([*finishes, {"transmission": 1, "roughness": 0.05}])
        paint(random.choice(["", "", "Noise", "Magic", "Checker"]), random.random() < 0.3, **finish)
    scene.world = bpy.data.worlds.new("sky")
    scene.world.color = (0.3, 0.45, 0.7) if kind == "field" else (0.01, 0.015, 0.03)
    if kind == "field":
        light("SUN", 3, (0, 0, 9), (between(0.5, 1.1), 0, between(-2, 2))).angle = between(0.02, 0.2)
    if kind == "room":
        for place, turn in [((0, 8, 0), (1.5708, 0, 0)), ((-5, 0, 0), (0, 1.5708, 0)), ((5, 0, 0), (0, 1.5708, 0))]:
            add.primitive_plane_add(size=30, location=place, rotation=turn)
            paint()
        light("AREA", between(300, 900), (between(-3, 3), between(-3, 4), 5), (0, 0, 0)).size = between(1, 3)
    for _ in range({"night": 7, "room": 1}.get(kind, 0)):
        add.primitive_uv_sphere_add(radius=0.1, location=(between(-4, 4), between(0, 7.5), between(0.5, 3.2)))
        paint(emission_strength=between(40, 200))
    if kind == "night":
        light("SPOT", 1500, (-3, -5, 6), (0.8, 0, -0.5)).shadow_soft_size = 0.5
    bpy.ops.object.camera_add(location=(0, -8, 2.2), rotation=(1.44, 0, 0))
    scene.camera = bpy.context.object


def main(kind: str, seed: str, width: str, folder: str, *renders: str) -> None:
    random.seed(kind + seed)
    bpy.ops.wm.read_factory_settings(use_empty=True)
    build(kind)
    scene = bpy.context.scene
    render, cycles, layer, lens = scene.render, scene.cycles, scene.view_layers[0], scene.camera.data.dof
    render.engine, render.resolution_x, render.resolution_y = "CYCLES", int(width), int(width) * 9 // 16
    cycles.max_bounces, cycles.use_denoising, cycles.use_adaptive_sampling = 4, False, False
    layer.use_pass_z = layer.cycles.denoising_store_passes = True
    render.image_settings.file_format, render.image_settings.color_depth = "OPEN_EXR_MULTILAYER", "16"
    for name in renders:
        samples, _, fstop = name.partition("@")
        cycles.samples = cycles.seed = int(samples)
        lens.use_dof, lens.focus_distance, lens.aperture_fstop = bool(fstop), 8, float(fstop or 1)
        render.filepath = os.path.abspath(f"{folder}/{kind}{seed}_{name}.exr")
        bpy.ops.render.render(write_still=True)


if __name__ == "__main__":
    main(*sys.argv[sys.argv.index("--") + 1 :])
