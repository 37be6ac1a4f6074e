"""Saves the small scenes that scenes.rs imports. The argument is a folder."""

from __future__ import annotations

import math
import os
import sys
from typing import Any

import bpy

sys.dont_write_bytecode = True
sys.path.insert(0, os.path.dirname(__file__))
from building import (
    Group,
    Material,
    curves_of,
    look_along_x,
    save_pixels,
    set_uvs,
    square,
    wear,
)

FOLDER = sys.argv[-1]


def save(name: str) -> None:
    bpy.ops.wm.save_as_mainfile(filepath=os.path.join(FOLDER, name), copy=True)


def start() -> None:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.context.preferences.filepaths.save_version = 0


def image(name: str) -> Any:
    """The test has written it."""
    return bpy.data.images.load(os.path.join(FOLDER, name), check_existing=True)


def shaders() -> None:
    start()
    it = Material("Wall")
    texture = it.node("TexImage", image=image("wall.png"), label="Old bricks", location=(-600, 300))
    texture.parent = it.node("NodeFrame", label="Textures")
    it.shows(it.node("BsdfPrincipled", texture, location=(-300, 0)))
    wear(square(), it.material)
    it = Material("Leaves")
    texture = it.node("TexImage", image=image("leaves.png"))
    cut = it.node("Math", texture.outputs["Alpha"], 0.5, operation="GREATER_THAN")
    it.shows(it.node("BsdfPrincipled", texture, Alpha=cut)).use_backface_culling = True
    it = Material("Veil")
    it.shows(it.node("MixShader", 0.25, it.node("BsdfTransparent"), it.node("BsdfDiffuse", (1, 0, 0))))
    it = Material("Beam")
    it.shows(it.node("AddShader", it.node("BsdfTransparent"), it.node("Emission", (0, 0.25, 0), 2)))
    it = Material("Gold")
    it.shows(it.node("BsdfPrincipled", (1, 0.5, 0), Metallic=1, Roughness=0))
    it = Material("Stained")
    it.shows(it.node("BsdfTransparent", (1, 0.214, 0)))
    it = Material("wall")
    texture = it.node("TexImage", image=image("wall.png"))
    it.shows(it.node("BsdfPrincipled", texture, Alpha=texture.outputs["Alpha"]))
    it = Material("Conveyor")
    mapping = it.node("Mapping", it.coordinates("UV"))
    for frame, shift in ((1, 0), (251, 1)):
        mapping.inputs["Location"].default_value = (shift, 0, 0)
        mapping.inputs["Location"].keyframe_insert("default_value", index=0, frame=frame)
    curves_of(it.tree)[0].keyframe_points[0].interpolation = "LINEAR"
    it.shows(it.node("Emission", it.node("TexImage", mapping, image=image("wall.png"))))
    glow = Group("Glow", {"Tint": "Color"}, {"Shader": "Shader"})
    glow.gives(
        glow.node(
            "Emission",
            glow.node(
                "MixRGB", 1, glow.given[0], glow.node("TexImage", image=image("wall.png")), blend_type="MULTIPLY"
            ),
        )
    )
    for name, tint in (("Red sign", (1, 0, 0)), ("Blue sign", (0, 0, 1))):
        it = Material(name)
        it.shows(it.node("Group", tint, node_tree=glow.tree))
        wear(square(), it.material)
    trap = bpy.data.texts.new("trap.py")
    trap.write(f"open({os.path.join(FOLDER, 'ran')!r}, 'w')")
    trap.use_module = True
    save("shaders.blend")
    for other in [it for it in bpy.data.materials if not it.name.endswith("sign")]:
        bpy.data.materials.remove(other)
    bpy.data.objects.remove(bpy.data.objects["Wall"])
    save("signs before.blend")
    bpy.data.materials["Red sign"].node_tree.nodes["Group"].inputs[0].default_value = (1, 1, 0, 1)
    save("signs after.blend")


def objects() -> None:
    """Cubes that are turned, stretched and painted, with Cycles's picture of them."""
    start()
    it = Material("Carved")
    noise = it.node("TexNoise", Scale=1.5).outputs["Color"]
    painted = it.node("MixRGB", 0.3, noise, it.node("VertexColor", layer_name="Paint"))
    it.shows(it.node("Emission", it.node("MixRGB", 0.2, painted, it.node("UVMap", uv_map="Second"), blend_type="ADD")))
    for place, scale in (((0, 1.2, 0.3), (0.5, 0.8, 1)), ((0, -1, -0.5), (0.6, -0.4, 0.5))):
        bpy.ops.mesh.primitive_cube_add(location=place, rotation=(0.3, math.pi / 5, 0.8))
        cube = bpy.context.object
        cube.scale = scale
        cube.data.materials.append(it.material)
        set_uvs(cube.data, "Second", [(index % 3 / 2, index % 4 / 3) for index in range(24)])
        colors = cube.data.color_attributes.new("Paint", "FLOAT_COLOR", "CORNER").data
        colors.foreach_set("color", [part for index in range(24) for part in (index // 4 / 5, 0.2, index // 8 / 2, 1)])
    look_along_x(4, 6, is_parallel=True)
    render = bpy.context.scene.render
    render.resolution_x, render.resolution_y, render.resolution_percentage = 64, 64, 100
    render.image_settings.file_format, render.image_settings.color_depth = "OPEN_EXR", "32"
    save("objects.blend")
    render.filepath = os.path.join(FOLDER, "objects.exr")
    bpy.ops.render.render(write_still=True)
    save_pixels(bpy.data.images.load(render.filepath), os.path.join(FOLDER, "objects.pixels"))


def without_counterparts() -> None:
    start()
    mesh = square()
    mesh.attributes.new("wear", "FLOAT", "POINT").data.foreach_set("value", [-1, 1, 1, -1])
    worn = Group("Worn", {}, {"Amount": "Float"})
    worn.gives(worn.node("Attribute", attribute_name="wear").outputs["Fac"])
    it = Material("Worn")
    it.shows(
        it.node("Emission", it.node("Math", it.node("Group", node_tree=worn.tree), 0.5, 0.5, operation="MULTIPLY_ADD"))
    )
    wear(mesh, it.material)
    it = Material("Rainbow")
    length = it.node("Math", it.node("LayerWeight"), 300, 400, operation="MULTIPLY_ADD")
    it.shows(it.node("Emission", it.node("Wavelength", length, name="Spectrum")))
    it = Material("Velvet")
    it.shows(it.node("BsdfPrincipled", Sheen=1, Sheen_Weight=1))
    # Nothing can be baked on a mesh with no UVs.
    it, bare = Material("Drawing"), square()
    bare.uv_layers.remove(bare.uv_layers[0])
    shade = it.node("AmbientOcclusion", (0.2, 0.4, 0.6))
    paper = it.node("MixRGB", shade.outputs["AO"], (0, 0, 0), shade)
    it.shows(it.node("Emission", it.node("MixRGB", it.node("Wireframe"), paper, (1, 0, 0))))
    wear(bare, it.material)
    # An instance of an object that is in no scene.
    props, it = bpy.data.collections.new("Props"), Material("Prop")
    it.shows(it.node("Emission", it.node("Attribute", attribute_name="wear").outputs["Fac"]))
    prop = wear(mesh, it.material)
    bpy.context.scene.collection.objects.unlink(prop)
    props.objects.link(prop)
    add_instance(props)
    save("baked.blend")
    mesh.attributes["wear"].data.foreach_set("value", [1, -1, -1, 1])
    save("repainted.blend")


def namesakes() -> None:
    """Two images of one file name. The second save adds the material that comes first."""
    start()
    for name in ("pear", "apple"):
        it = Material(name)
        it.shows(it.node("Emission", it.node("TexImage", image=image(f"{name}/skin.png"))))
        save(f"with {name}.blend")


def add_instance(collection: Any) -> None:
    empty = bpy.data.objects.new("Instance", None)
    empty.instance_type, empty.instance_collection = "COLLECTION", collection
    bpy.context.scene.collection.objects.link(empty)


def in_mid_work() -> None:
    """Saved with things hidden and a mesh being edited. The names of what a render would show begin with Shown."""
    start()
    scene = bpy.context.scene

    def add(name: str) -> Any:
        it = Material(name)
        return wear(square(), it.shows(it.node("BsdfDiffuse")))

    def in_collection(name: str) -> Any:
        collection, shape = bpy.data.collections.new(name), add(name)
        scene.collection.children.link(collection)
        scene.collection.objects.unlink(shape)
        collection.objects.link(shape)
        return bpy.context.view_layer.layer_collection.children[name]

    add("Shown, though hidden").hide_set(True)
    add("Shown, though not in viewports").hide_viewport = True
    add("Not rendered").hide_render = True
    in_collection("Shown, though its collection is hidden").hide_viewport = True
    in_collection("Shown, though its collection is not in viewports").collection.hide_viewport = True
    in_collection("In a collection that is not rendered").collection.hide_render = True
    in_collection("Excluded").exclude = True
    instanced = in_collection("Shown as an instance")
    instanced.exclude = True
    add_instance(instanced.collection)
    instancer = add("Shown at each vertex").parent = add("Only an instancer")
    instancer.instance_type, instancer.show_instancer_for_render = "VERTS", False
    bpy.context.view_layer.objects.active = add("Shown, though being edited")
    bpy.ops.object.mode_set(mode="EDIT")
    save("working.blend")


def with_missing_files() -> None:
    start()
    Material("Borrowed").shows(None)
    save("library.blend")
    start()
    with bpy.data.libraries.load(os.path.join(FOLDER, "library.blend"), link=True) as (_, linked):
        linked.materials = ["Borrowed"]
    wear(square(), linked.materials[0])
    it = Material("Poster")
    it.shows(it.node("Emission", it.node("TexImage", image=image("poster.png"))))
    it = Material("Plain")
    it.shows(it.node("BsdfDiffuse"))
    save("linking.blend")


for scene in (shaders, objects, without_counterparts, namesakes, in_mid_work, with_missing_files):
    scene()
