"""Renders the sample shot with Cycles: transparent frames with a Cryptomatte, and a plate to lay them over.

blender -b -P samples/shot.py
"""

import math
from pathlib import Path

import bpy

FOLDER, FRAMES = Path(__file__).resolve().with_name("shot"), 8


def painted(name: str, colour: tuple[float, float, float], roughness: float) -> "bpy.types.Object":
    """Names the newest object, and gives it a material."""
    thing, material = bpy.context.object, bpy.data.materials.new(name)
    material.use_nodes = True
    sockets = material.node_tree.nodes["Principled BSDF"].inputs
    sockets["Base Color"].default_value, sockets["Roughness"].default_value = (*colour, 1), roughness
    thing.name = name
    thing.data.materials.append(material)
    return thing


def main() -> None:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    scene, add = bpy.context.scene, bpy.ops.mesh
    add.primitive_plane_add(size=60)
    floor = painted("Floor", (0.3, 0.3, 0.3), 0.9)
    tree = floor.data.materials[0].node_tree
    squares = tree.nodes.new("ShaderNodeTexChecker")
    squares.inputs["Scale"].default_value = 40
    squares.inputs["Color1"].default_value = 0.3, 0.27, 0.22, 1
    tree.links.new(squares.outputs["Color"], tree.nodes["Principled BSDF"].inputs["Base Color"])
    add.primitive_monkey_add(location=(0, 0, 1))
    actors = [painted("Suzanne", (0.6, 0.6, 0.6), 0.4)]
    for name, x in (("Ball_left", -2.2), ("Ball_right", 2.2)):
        add.primitive_uv_sphere_add(radius=0.5, location=(x, 0, 0.5))
        bpy.ops.object.shade_smooth()
        actors.append(painted(name, (0.1, 0.25, 0.7), 0.3))
    bpy.ops.object.light_add(type="SUN", rotation=(0.8, 0.1, -0.7))
    bpy.context.object.data.energy = 3
    scene.world = bpy.data.worlds.new("sky")
    scene.world.color = 0.25, 0.35, 0.55
    bpy.ops.object.camera_add(location=(0, -8.5, 2), rotation=(1.46, 0, 0))
    scene.camera = bpy.context.object

    render, layer = scene.render, scene.view_layers[0]
    render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 64, False
    render.use_stamp_filename = render.use_stamp_hostname = False
    render.resolution_x, layer.pass_cryptomatte_depth = 320, 2
    for frame in range(FRAMES):
        actors[0].rotation_euler.z = 0.15 * frame - 0.5
        actors[1].location.z = 0.5 + 1.2 * math.sin(math.pi * frame / (FRAMES - 1))
        for is_plate in (False, True):
            # The plate has the actors' shadows, a taller frame, and frame numbers of its own.
            floor.visible_camera = is_plate
            for actor in actors:
                actor.visible_camera = not is_plate
            render.film_transparent = layer.use_pass_cryptomatte_object = not is_plate
            render.resolution_y = 240 if is_plate else 180
            render.image_settings.file_format = "JPEG" if is_plate else "OPEN_EXR_MULTILAYER"
            if not is_plate:
                render.image_settings.color_depth = "16"
            name = f"plate.{frame + 1:04d}.jpg" if is_plate else f"sh010.{frame + 1001}.exr"
            render.filepath = str(FOLDER / name)
            bpy.ops.render.render(write_still=True)


if __name__ == "__main__":
    main()
