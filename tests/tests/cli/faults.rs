//! A full disk, or a kill, while files are being replaced.

use fourpass_tests::Folder;

use crate::{Scratch, showing};

/// A write past 4 KiB fails as on a full disk; without the `trap`, it kills the program there and then.
const SMALL_DISK: &str = "ulimit -c 0 -f 4;";

#[test]
fn the_old_files_stay_whole() {
    let folder = Folder::default();
    let noise = |seed| {
        let random = std::cell::RefCell::new(fastrand::Rng::with_seed(seed));
        folder.image("a.png", 64, |_, _| random.borrow_mut().u32(..).to_le_bytes());
    };
    folder.write("a.mat.ron", showing("a.png"));
    for command in [
        "bake a.mat.ron -o out/b.png --size 64",
        "render a.mat.ron -o out/r.png --size 64 --mesh quad",
        "export a.mat.ron --target thug2 -o out",
        "export a.mat.ron --target quake3 -o out",
        "export a.mat.ron --target quake3 -o out/mod.pk3",
    ] {
        noise(1);
        folder.run(command).ok();
        let before = folder.snapshot("out");
        noise(2);
        folder.shell(&format!("{SMALL_DISK} trap '' XFSZ; fourpass {command}")).fails_with(&["out/", "cannot write"]);
        assert!(folder.snapshot("out") == before, "{command}");
        assert_eq!(folder.shell("find out -name '.fourpass-*' ! -name .fourpass-written").ok().stdout, "", "{command}");

        assert_eq!(folder.shell(&format!("{SMALL_DISK} exec fourpass {command}")).code, None, "{command}");
        assert!(folder.snapshot("out") == before, "{command}");
        folder.run(command).ok();
        let after = folder.snapshot("out");
        assert!(after != before && !after.keys().any(|name| name.ends_with(".bak")), "{command}");
        folder.shell("rm -r out").ok();
    }
}

#[test]
fn a_disk_that_fills_up_at_the_last_file_changes_nothing() {
    let folder = Folder::default();
    folder.plain("a", crate::RED);
    let export = "export a.mat.ron --target sc2 -o out";
    folder.run(export).ok();
    // The list of our files is written last. Only it is now too large for the disk.
    let others: String = (0..4000).map(|number| format!("{number:016x} {number}.dds\n")).collect();
    folder.write("out/.fourpass-written", folder.text("out/.fourpass-written") + &others);
    let before = folder.snapshot("out");
    folder.plain("a", crate::GREEN);
    let run = folder.shell(&format!("ulimit -c 0 -f 64; trap '' XFSZ; fourpass {export}"));
    run.fails_with(&["out/.fourpass-written", "cannot write"]);
    assert!(folder.snapshot("out") == before);
}

#[test]
fn after_a_kill_at_any_point_the_material_draws_and_a_rerun_gives_the_same_bytes() {
    let tiled = showing("a.png")
        .replace("\"map\": Texmap(", "\"tiled\": UvTransform(tiling: (3, 3)), \"map\": Texmap(uv: \"tiled\", ");
    for (options, file) in [
        ("--target thug2 --into out/a.scn.xbx", "a.scn.xbx"),
        ("--target thug2", "a.scn.xbx"),
        ("--target quake3", "scripts/fourpass_a.shader"),
        ("--target sc2 --into out/a.m3", "a.m3"),
    ] {
        let folder = Folder::default();
        folder.plain("a", crate::RED);
        folder.run(&format!("export a.mat.ron -o out {}", options.split(" --into").next().unwrap())).ok();
        folder.fill("a.png", crate::GREEN);
        folder.write("a.mat.ron", &tiled);
        let export = format!("export a.mat.ron -o out {options}");
        folder.shell(&format!("cp -r out before; fourpass {export}; mv out unbroken; cp -r before out")).ok();
        for calls in ["rename", "unlink"] {
            let mut count = 1;
            while folder.kill_at(calls, count, &export) {
                let case = format!("{options}, {calls} {count}");
                let color = crate::sequences::first_texel(&folder, &format!("out/{file}"));
                assert!([Some(crate::RED), Some(crate::GREEN)].contains(&color), "{case}: {color:?}");
                let rerun = folder.shell(&format!("fourpass {export}; diff -r out unbroken"));
                assert_eq!(rerun.code, Some(0), "{case}: {}{}", rerun.stdout, rerun.stderr);
                folder.shell("rm -r out; cp -r before out").ok();
                count += 1;
            }
            assert!(count > 3, "{options}");
            folder.shell("rm -r out; cp -r before out").ok();
        }
    }
}

#[test]
fn a_file_that_is_edited_between_a_kill_and_the_rerun_is_backed_up() {
    let folder = Folder::default();
    let export = "export a.mat.ron --target sc2 -o out";
    folder.plain("a", crate::RED);
    folder.run(export).ok();
    folder.plain("a", crate::GREEN);
    assert!(folder.kill_at("rename", 2, export));
    folder.write("out/a.m3", "mine");
    folder.run(export).ok();
    assert_eq!((&*folder.text("out/a.m3.bak"), folder.color_of("out/a.m3")), ("mine", crate::GREEN));
}

#[test]
fn a_failed_write_is_not_ok_in_the_json() {
    let folder = Folder::default();
    folder.plain("a", crate::RED);
    folder.write("out/a.tex.xbx/in the way", "");
    let json = folder.run("export a.mat.ron --target thug2 -o out --json").fails_with(&["a.tex.xbx"]).json();
    assert!(json["materials"][0]["ok"] == false && crate::files(&json, 0).is_empty());
    assert!(!folder.path("out/a.scn.xbx").exists());
}

#[test]
fn an_export_needs_no_cache_folder() {
    let folder = Folder::default();
    folder.plain("a", crate::RED);
    folder.shell("XDG_CACHE_HOME=$PWD/a.png fourpass export a.mat.ron --target sc2 -o out").ok();
    assert_eq!(folder.color_of("out/a.m3"), crate::RED);
}
