//! Keys that play once.

use crate::{TARGETS, import, pictures_differ, studio};

const ONCE: &str =
    r#""once": Curve(keys: [(time: 0.5, value: 0.1), (time: 1, value: 0.9), (time: 2, value: 0.6)], cycle: Clamp),"#;

#[test]
fn a_fade_a_slide_and_frames_hold_their_end_beside_motion_that_goes_on() {
    let graphs = [
        (r#""flow": UvScroll(velocity: (0.5, 0)), "t": Texmap(image: "a.png", uv: "flow"),"#, r#"alpha: "once""#),
        (
            r#""down": Combine(y: "once"), "uv": UvTransform(offset: "down"), "t": Texmap(image: "a.png", uv: "uv"),"#,
            "",
        ),
        (
            r#""n": Curve(keys: [(time: 0, value: 0), (time: 1.25, value: 2.5)], cycle: Clamp),
            "t": AnimatedTexmap(frames: [(image: "a.png"), (image: "b.png"), (image: "c.png")], frame: "n"),"#,
            "",
        ),
    ];
    for ((nodes, alpha), target) in graphs.into_iter().flat_map(|graph| TARGETS.map(|target| (graph, target))) {
        let folder = studio();
        let rest = format!(r#"output: (color: "t", {alpha}), surface: (blend: Alpha),"#);
        folder.material("m.mat.ron", &format!("{ONCE} {nodes}"), &rest);
        folder.run(&format!("export m.mat.ron --target {target} -o out")).ok();
        let imported = &import(&folder, "out/meshes/m.nif", "in")[0];
        assert!(folder.text(imported).contains("cycle: Clamp"));
        for time in [0.8, 2.6, 300.3] {
            let error = pictures_differ(&folder, ["m.mat.ron", imported], &format!("--time {time} --mesh quad"));
            assert!(error < 3.5, "{target} at {time}: {error} for {nodes}");
        }
    }
}

#[test]
fn morrowinds_one_controller_cannot_both_stop_and_scroll() {
    let folder = studio();
    let nodes = r#""down": Combine(y: "once"), "slid": UvTransform(offset: "down"),
        "uv": UvScroll(uv: "slid", velocity: (0.5, 0)), "t": Texmap(image: "a.png", uv: "uv"),"#;
    folder.material("m.mat.ron", &format!("{ONCE} {nodes}"), r#"output: (color: "t"),"#);
    folder.run("check m.mat.ron --target morrowind").fails_with(&["keys that play once"]);
    folder.run("check m.mat.ron --target gamebryo").ok();
}
