//! `--bundle` adds to the model that earlier exports made.

use fourpass_tests::Folder;

use crate::round_trips::LAYERS;
use crate::{TARGETS, import, pictures_differ, studio};

fn three_materials() -> Folder {
    let folder = studio();
    let layers = format!(
        r#"{LAYERS} "one": Blend(base: "a", layer: "cover"), "out": Blend(base: "one", layer: "other_cover"),"#
    );
    folder.material("moss.mat.ron", &layers, r#"output: (color: "out"), surface: (double_sided: true),"#);
    folder.material("red.mat.ron", "", "output: (color: (1, 0, 0)),");
    folder.material("rock.mat.ron", r#""t": Texmap(image: "b.png"),"#, r#"output: (color: "t"),"#);
    folder
}

#[test]
fn a_later_export_adds_its_materials_and_replaces_its_namesakes() {
    for target in TARGETS {
        let folder = three_materials();
        folder.write("wedge.obj", "v 0 0 0\nv 4 0 0\nv 0 4 0\nvt 0 0\nvt 1 0\nvt 0 1\nf 1/1 2/2 3/3\n");
        let export = |what: &str| folder.run(&format!("export {what} --bundle set --target {target} -o out")).ok();
        export("moss.mat.ron red.mat.ron");
        export("rock.mat.ron --mesh wedge.obj");
        let shape_of_rock = || {
            folder.run("render rock.mat.ron --mesh out/meshes/set.nif --size 32 --device cpu -o rock.png").ok();
            folder.picture("rock.png")
        };
        let wedge = shape_of_rock();
        folder.material("red.mat.ron", "", "output: (color: (0.5, 0, 0)),");
        export("red.mat.ron");
        let bundle = folder.bytes("out/meshes/set.nif");
        let imported = import(&folder, "out/meshes/set.nif", "in");
        assert_eq!(imported, ["moss", "red", "rock"].map(|name| format!("in/set/{name}.mat.ron")));
        for (name, imported) in ["moss", "red", "rock"].into_iter().zip(&imported) {
            let error = pictures_differ(&folder, [&format!("{name}.mat.ron"), imported], "--time 3.3 --mesh quad");
            assert!(error < 3.5, "{target} {name}: {error}");
        }
        assert!(shape_of_rock() == wedge, "{target}: it keeps its mesh");
        folder.material("red.mat.ron", "", "output: (color: (0.5, 0, 0)), // Written again.");
        export("red.mat.ron");
        assert!(folder.bytes("out/meshes/set.nif") == bundle, "{target}: it does not grow");
    }
}

#[test]
fn a_file_that_cannot_be_added_to_is_named() {
    let folder = three_materials();
    folder.write("out/meshes/set.nif", "not a model");
    let said = folder.run("export red.mat.ron --bundle set --target morrowind -o out").ok().stderr;
    assert!(said.contains("warning") && said.contains("set.nif is replaced"), "{said}");
}
