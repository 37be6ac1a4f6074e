//! What one run of `fourpass` costs, by GNU time.

use std::process::Command;
use std::time::Instant;

use crate::{Folder, Run, fourpass};

pub struct Cost {
    pub seconds: f64,
    /// Summed over threads.
    pub cpu_seconds: f64,
    /// At the peak.
    pub megabytes: f64,
    pub run: Run,
}

impl Cost {
    /// Runs in `folder`, with arguments split at blanks.
    pub fn of(folder: &Folder, arguments: &str) -> Self {
        let mut command = Command::new("/usr/bin/time");
        command.args(["--quiet", "--format=%U %S %M", "--output=cost.txt"]).arg(fourpass().get_program());
        let start = Instant::now();
        let run = Run::of(command.args(arguments.split_whitespace()).current_dir(folder.path("")));
        let seconds = start.elapsed().as_secs_f64();
        let report = std::fs::read_to_string(folder.path("cost.txt")).expect("GNU time wrote its report");
        let numbers: Vec<f64> = report.split_whitespace().map(|it| it.parse().expect("a number")).collect();
        Self { seconds, cpu_seconds: numbers[0] + numbers[1], megabytes: numbers[2] * 1024.0 / 1e6, run }
    }
}

/// Whether the benchmark's arguments name `part`, or none of the `parts`.
pub fn is_chosen(part: &str, parts: &[&str]) -> bool {
    let is_named = |part: &&str| std::env::args().skip(1).any(|word| word == *part);
    is_named(&part) || !parts.iter().any(is_named)
}
