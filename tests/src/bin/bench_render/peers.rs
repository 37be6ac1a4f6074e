//! MaterialX's and Blender's times, from the scripts that drive them.

use std::process::Command;

use fourpass_tests::{Folder, Run, shared};
use serde_json::Value;

#[derive(Default)]
pub struct Peers {
    shader_text: Value,
    edits: Value,
    /// MaterialX, then Cycles.
    pub bakes: Option<[f64; 2]>,
}

impl Peers {
    pub fn time() -> Self {
        let folder = Folder::default();
        let run = |script: &str, mode| {
            let mut command = Command::new("xvfb-run");
            command.args(["-a", "python3"]).arg(shared(&format!("tools/peer-{script}"))).arg(mode).arg(folder.path(""));
            Run::of(&mut command).ok().json()
        };
        let bake = |script| run(script, "bake")["whole_process"]["wall_ms"].as_f64().expect("a time");
        Self {
            shader_text: run("materialx", "codegen"),
            edits: run("blender", "edit"),
            bakes: Some([bake("materialx"), bake("blender")]),
        }
    }

    /// The quicker of MaterialX's two generators.
    pub fn shader_text(&self, nodes: usize) -> Option<f64> {
        times(&self.shader_text, nodes, "warm_median").reduce(f64::min)
    }

    pub fn edit(&self, nodes: usize, edit: &str) -> Option<f64> {
        times(&self.edits, nodes, edit).next()
    }
}

fn times(report: &Value, nodes: usize, key: &str) -> impl Iterator<Item = f64> {
    let rows = report["results"].as_array().into_iter().flatten();
    rows.filter(move |row| row["nodes"] == nodes).filter_map(move |row| row[key]["wall_ms"].as_f64())
}
