"""Runs one node of Blender's compositor on a render, and writes out.png.

blender -b -P compositor.py -- defocus|streaks|smaa RENDER.exr DEPTH.exr
"""

import os
import sys

import bpy

NODES = {"defocus": "CompositorNodeDefocus", "streaks": "CompositorNodeGlare", "smaa": "CompositorNodeAntiAliasing"}


def main(effect: str, source: str, depth: str) -> None:
    scene = bpy.context.scene
    scene.use_nodes = True
    nodes, links = scene.node_tree.nodes, scene.node_tree.links
    nodes.clear()

    def image(path: str) -> "bpy.types.Node":
        node = nodes.new("CompositorNodeImage")
        node.image = bpy.data.images.load(path)
        return node

    picture, node = image(source), nodes.new(NODES[effect])
    links.new(picture.outputs[0], node.inputs[0])
    links.new(node.outputs[0], nodes.new("CompositorNodeComposite").inputs[0])
    if effect == "defocus":
        links.new(image(depth).outputs[0], node.inputs["Z"])
        node.use_zbuffer, node.use_preview, node.f_stop = True, False, 0.5
        # The node's time follows this bound, so it is no more than the widest radius that the lens gives.
        node.blur_max = picture.image.size[0] / 115
        scene.camera.data.dof.focus_distance = 8
    if effect == "streaks":
        node.glare_type, node.threshold = "STREAKS", 4
    render = scene.render
    render.resolution_x, render.resolution_y = picture.image.size
    render.image_settings.color_mode, render.image_settings.compression = "RGB", 10
    scene.view_settings.view_transform, render.filepath = "Standard", os.path.abspath("out.png")
    bpy.ops.render.render(write_still=True)


if __name__ == "__main__":
    main(*sys.argv[sys.argv.index("--") + 1 :])
