"""Renders blender_matte.exr, and has Blender save the same render as blender_matte.png.

blender -b -P blender_matte.py
"""

from pathlib import Path

import bpy


def main() -> None:
    scene = bpy.context.scene
    scene.render.engine = "CYCLES"
    scene.cycles.samples, scene.cycles.use_denoising = 64, False
    scene.render.resolution_x, scene.render.resolution_y = 64, 48
    scene.render.film_transparent, scene.render.dither_intensity = True, 0
    scene.view_settings.view_transform = "Standard"

    # Beside the default cube, a lamp far brighter than white, whose edge is the hard case.
    bpy.ops.mesh.primitive_uv_sphere_add(radius=0.6, location=(1.5, 2, 0.5))
    lamp = bpy.data.materials.new("Lamp")
    lamp.use_nodes = True
    inputs = lamp.node_tree.nodes["Principled BSDF"].inputs
    inputs["Emission"].default_value, inputs["Emission Strength"].default_value = (1, 0.08, 0.02, 1), 8
    bpy.context.object.data.materials.append(lamp)

    bpy.ops.render.render()
    settings = scene.render.image_settings
    for kind, depth, extension in (("OPEN_EXR", "32", ".exr"), ("PNG", "8", ".png")):
        settings.file_format, settings.color_mode, settings.color_depth = kind, "RGBA", depth
        bpy.data.images["Render Result"].save_render(str(Path(__file__).with_suffix(extension).resolve()))


if __name__ == "__main__":
    main()
