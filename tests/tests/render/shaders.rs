//! Standalone shaders: what they are called, what they describe, and that outside compilers take them.

use std::process::Command;

use fourpass_graph::Choice;
use fourpass_render::Material;
use fourpass_shader::{Language, Shader, Stage};
use fourpass_tests::{Folder, Run};
use serde_json::json;

use crate::parsed;
use crate::primitives::random_material;

/// Reads every sort of input and texture, in both stages.
pub fn elaborate() -> Material {
    parsed(
        r#""speed": Parameter(value: (0.1, 0.2)), "filter": Parameter(value: 0.5), "flow": UvWibble(velocity: "speed"),
           "rock": Texmap(image: "rock.png", uv: "flow", wrap_u: Clamp, multiply: "filter"),
           "again": Texmap(image: "rock.png", filter: Nearest), "coarse": PerVertex(value: "again"),
           "frames": AnimatedTexmap(frames: [(image: "a.png"), (image: "b.png")]), "sky": Cubemap(image: "sky.dds"),
           "grain": Noise(), "level": Lightmap(), "behind": Backdrop(), "huge": Multiply(a: 1e30, b: 1e30),
           "a": Mix(a: "rock", b: "frames", t: "grain"), "b": Mix(a: "sky", b: "behind", t: "level"),
           "c": Mix(a: "a", b: "b", t: "coarse")"#,
        r#"output: (color: "c", normal: "again", specular: 0.5, shininess: "huge", reflection: 0.1, refraction: 0.1,
                    vertex_offset: "rock"),
           surface: (lighting: Pixel, alpha_cutoff: 0.5, double_sided: true)"#,
    )
}

#[test]
fn every_language_is_written_the_same_each_time() {
    for material in (0..8).map(|seed| random_material(seed, 30)).chain([elaborate()]) {
        for &language in Language::ALL {
            let [first, second] = [Shader::new, Shader::new]
                .map(|write| write(&material.program, &material.surface).file(language, Stage::Fragment).unwrap());
            assert!(first == second && !first.is_empty(), "{language}");
        }
    }
}

#[test]
fn names_come_from_nodes_and_values_from_parameters() {
    let material = elaborate();
    let shader = Shader::new(&material.program, &material.surface);
    for part in ["let flow_", "parameters.speed", "var rock_texture: texture_2d<f32>", "texture_cube<f32>", "discard"] {
        assert!(shader.wgsl().contains(part), "no {part:?} in {}", shader.wgsl());
    }
    let description = shader.description(&material.textures, &|path| path.display().to_string());
    let members = description["uniforms"][1]["members"].as_array().unwrap();
    let speed = members.iter().find(|member| member["node"] == "speed").unwrap();
    assert_eq!((&speed["type"], &speed["value"]), (&json!("vec2f"), &json!([0.1, 0.2])));
    assert_eq!(description["textures"][0]["wrap"], json!(["Clamp", "Repeat"]));
    assert_eq!(description["state"]["cull"], "None");
}

#[test]
fn ids_cannot_add_to_the_text() {
    let shader = |ids: [&str; 2]| {
        let [first, second] = ids;
        let nodes =
            format!(r#"{first:?}: Parameter(value: 0.5), {second:?}: Texmap(image: "a.png", multiply: {first:?})"#);
        let material = parsed(&nodes, &format!("output: (color: {second:?})"));
        let shader = Shader::new(&material.program, &material.surface);
        Language::ALL.iter().for_each(|&language| _ = shader.file(language, Stage::Fragment).unwrap());
        shader.wgsl().chars().filter(|&it| !it.is_ascii_alphanumeric() && it != '_').collect::<String>()
    };
    let plain = shader(["a", "b"]);
    for ids in
        [["x = 1; discard; //", "*/ } fn b() {"], ["fn", "scene"], ["水", "__"], ["9", "gl_Position"], ["f32", "vec4f"]]
    {
        assert_eq!(shader(ids), plain, "{ids:?}");
    }
}

/// Writes a material's shaders and has the Khronos tools compile them.
fn assert_accepted(folder: &Folder, material: &Material) -> String {
    let shader = Shader::new(&material.program, &material.surface);
    let file = |language: Language, stage| {
        folder.write(&format!("shader.{}", language.extension(stage)), shader.file(language, stage).unwrap())
    };
    Run::of(Command::new("spirv-val").args(["--target-env", "vulkan1.0"]).arg(file(Language::Spirv, Stage::Fragment)))
        .ok();
    for (stage, entry) in [("vert", "vs_main"), ("frag", "fs_main")] {
        let mut compile = Command::new("glslangValidator");
        compile.args(["-D", "-V", "-S", stage, "-e", entry, "-o"]).arg(folder.path("hlsl.spv"));
        Run::of(compile.arg(file(Language::Hlsl, Stage::Fragment))).ok();
    }
    let stages = [Stage::Vertex, Stage::Fragment].map(|stage| file(Language::Glsl, stage));
    Run::of(Command::new("glslangValidator").args(["-l", "-q"]).args(stages)).ok().stdout
}

#[test]
#[ignore = "conformance"]
fn khronos_tools_accept_the_shaders_and_agree_on_the_layout() {
    let (folder, material) = (Folder::default(), elaborate());
    assert_accepted(&folder, &random_material(1, 60));
    let reflection = assert_accepted(&folder, &material);
    let description = Shader::new(&material.program, &material.surface).description(&[], &|_| String::new());
    let members = description["uniforms"].as_array().unwrap().iter().flat_map(|it| it["members"].as_array().unwrap());
    let mut compared = 0;
    for member in members {
        let name = format!(".{}: offset ", member["name"].as_str().unwrap());
        for (_, rest) in reflection.lines().filter_map(|line| line.split_once(&name)) {
            assert!(rest.starts_with(&format!("{},", member["offset"])), "{member} is at {rest}");
            compared += 1;
        }
    }
    assert!(compared >= 10, "{reflection}");
}
