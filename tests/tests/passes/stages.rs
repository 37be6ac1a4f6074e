//! Snapshots of every stage of the search, for the small materials in `stages/`.
//!
//! `UPDATE_SNAPSHOTS=1` writes them afresh. Read the difference before keeping it.

use std::fs;
use std::path::PathBuf;

use fourpass_passes::{Explanation, FitOptions, explain};
use fourpass_tests::root;
use fourpass_workshop::game;

use crate::Studio;

/// Each material, and the targets that it is explained for.
const CASES: &[(&str, &[&str])] = &[
    ("curve", &["quake3"]),
    ("cut_leaf", &["quake3", "sc2"]),
    ("masked", &["thug2"]),
    ("product", &["quake3", "thug2"]),
    ("pulse", &["quake3", "thug2"]),
    ("wet_rock", &["quake3"]),
];

fn folder() -> PathBuf {
    root().join("tests/tests/passes/stages")
}

fn source(name: &str) -> String {
    fs::read_to_string(folder().join(format!("{name}.mat.ron"))).unwrap()
}

fn explained(name: &str, target: &str) -> Explanation {
    let Studio { folder, loader } = Studio::new();
    for (image, original) in [("rock", "rgb0"), ("glint", "rgb1"), ("moss", "rgba3")] {
        folder.write(&format!("{image}.png"), folder.bytes(&format!("{original}.png")));
    }
    let path = folder.write("test.mat.ron", source(name));
    let material = loader.load(&loader.open(&path).unwrap().document).material().unwrap();
    explain(&material, name, game(target).unwrap().target(), &FitOptions::default())
}

#[test]
fn every_stage_gives_its_snapshot() {
    let mut files = CASES.len();
    for (name, targets) in CASES {
        for target in *targets {
            let (path, dump) = (folder().join(format!("{name}.{target}.txt")), explained(name, target).to_string());
            if std::env::var_os("UPDATE_SNAPSHOTS").is_some() {
                fs::write(&path, &dump).unwrap();
            }
            let kept = fs::read_to_string(&path).unwrap_or_default().replace("\r\n", "\n");
            assert!(kept == dump, "{} is stale; UPDATE_SNAPSHOTS=1 makes it:\n{dump}", path.display());
            files += 1;
        }
    }
    assert_eq!(fs::read_dir(folder()).unwrap().count(), files, "a file in stages/ is not among the cases");
}

#[test]
fn the_architecture_page_shows_the_real_dumps() {
    let page = fs::read_to_string(root().join("docs/architecture.md")).unwrap().replace("\r\n", "\n");
    for node in source("wet_rock").lines().map(str::trim).filter(|line| line.starts_with('"')) {
        assert!(page.contains(node), "the page lacks {node}");
    }
    let stages = explained("wet_rock", "quake3").stages;
    let names: Vec<_> = stages.iter().map(|&(stage, _)| stage).collect();
    assert_eq!(names, ["tag", "chain", "fold", "peel", "solve", "place", "bake", "proof"]);
    for (stage, dump) in stages {
        assert!(page.contains(&format!("```text\n{dump}```")), "the page lacks the dump of {stage}:\n{dump}");
    }
}
