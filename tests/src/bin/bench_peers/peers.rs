//! MaterialX's and Blender's times, from the scripts that drive them.

use std::path::PathBuf;
use std::process::Command;

use fourpass_tests::workloads::Chain;
use fourpass_tests::{Folder, Run, shared};
use serde_json::Value;

/// Without a Python that has MaterialX, numpy and pillow, there are no times.
pub struct Peers {
    python: Option<PathBuf>,
}

/// What one run of a script printed.
#[derive(Default)]
pub struct Report(Value);

impl Peers {
    pub fn from_environment() -> Self {
        Self { python: std::env::var_os("PEERS_PYTHON").map(PathBuf::from) }
    }

    /// A bake leaves its images in `folder`.
    pub fn run(&self, peer: &str, mode: &str, folder: &Folder, options: &str) -> Report {
        let Some(python) = &self.python else { return Report::default() };
        let mut command = Command::new("xvfb-run");
        command.arg("-a").arg(python).arg(shared(&format!("tools/peer-{peer}"))).arg(mode).arg(folder.path(""));
        if peer == "blender" {
            command.arg("--blender").arg(python.with_file_name("../blender/bin/blender"));
        }
        Report(Run::of(command.args(options.split_whitespace())).ok().json())
    }

    pub fn shader_text(&self, chain: Chain, sizes: &[usize]) -> Report {
        let sizes: String = sizes.iter().map(|nodes| format!(" {nodes}")).collect();
        let wiring = if chain == Chain::Diamond { "--diamond" } else { "" };
        self.run("materialx", "codegen", &Folder::default(), &format!("{wiring} --nodes{sizes}"))
    }
}

impl Report {
    /// In milliseconds. Of MaterialX's two generators, the quicker counts.
    pub fn time(&self, nodes: usize, work: &str) -> Option<f64> {
        let rows = self.0["results"].as_array()?.iter().filter(|row| row["nodes"] == nodes);
        rows.filter_map(|row| row[work]["wall_ms"].as_f64()).reduce(f64::min)
    }

    pub fn whole_process(&self) -> Option<f64> {
        self.0["whole_process"]["wall_ms"].as_f64()
    }

    pub fn megabytes(&self) -> Option<f64> {
        self.0["png_bytes"].as_f64().map(|bytes| bytes / 1e6)
    }
}
