"""Saves a ball with a fine pattern as NAME.blend, and Cycles's picture of it as NAME.png. The argument is a folder."""

from __future__ import annotations

import os
import sys

import bpy

sys.dont_write_bytecode = True
sys.path.insert(0, os.path.dirname(__file__))
from building import Material, look_along_x

PATTERNS = {"Noise": 200, "Voronoi": 400, "Wave": 30, "Brick": 20}

for pattern, scale in PATTERNS.items():
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.ops.mesh.primitive_uv_sphere_add()
    it = Material(pattern)
    texture = it.node(f"Tex{pattern}", Scale=scale)
    # Fourpass averages stored colours, and Blender light. With a modest contrast the two are near.
    color = it.node("MixRGB", texture, (0.2, 0.1, 0.05), (0.7, 0.5, 0.3))
    bpy.context.object.data.materials.append(it.shows(it.node("Emission", color)))
    look_along_x(4, 2.2, is_parallel=False)
    scene = bpy.context.scene
    scene.cycles.samples, scene.cycles.filter_width = 64, 1.5
    scene.view_settings.view_transform = "Standard"
    scene.render.resolution_x = scene.render.resolution_y = 128
    scene.render.filepath = os.path.join(sys.argv[-1], f"{pattern}.png")
    bpy.ops.render.render(write_still=True)
    bpy.ops.wm.save_as_mainfile(filepath=os.path.join(sys.argv[-1], f"{pattern}.blend"))
