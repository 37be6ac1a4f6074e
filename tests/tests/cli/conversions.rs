//! `fourpass convert`

use fourpass_tests::Folder;

use crate::sequences::{first_texel, place_of};
use crate::{FAMILIES, GREEN, RED, Scratch, column, named};

#[test]
fn the_folder_of_any_game_converts_to_the_others() {
    for source in FAMILIES {
        let folder = Folder::default();
        folder.plain("wall", RED);
        folder.run(&format!("export wall.mat.ron --target {source} -o game")).ok();
        // These two have neither the alpha test nor the vertex colours that a Neversoft material brings.
        let fits = |target: &str| source != "thug2" || !["celestial", "lithtech"].contains(&target);
        for target in FAMILIES.into_iter().filter(|&target| target != source && fits(target)) {
            folder.shell("rm -rf out").ok();
            let json = folder.run(&format!("convert game --game game --target {target} -o out --json")).ok().json();
            assert_eq!(column(&json, "ok"), [true], "{source} to {target}");
            assert_eq!(first_texel(&folder, &place_of(&json, 0)), Some(RED), "{source} to {target}");
        }
    }
}

#[test]
fn the_game_that_is_converted_from_does_not_count_as_having_the_textures() {
    let folder = Folder::default();
    folder.image("baseq3/textures/t/a.tga", 8, |x, _| if x < 4 { RED } else { GREEN });
    folder.write("baseq3/scripts/a.shader", "textures/t/plain\n{\n{\nmap textures/t/a.tga\n}\n}\n");
    for target in ["morrowind", "gamebryo", "oblivion"] {
        folder.shell("rm -rf out").ok();
        let run = folder.run(&format!("convert baseq3/scripts/a.shader --game baseq3 --target {target} -o out --json"));
        assert_eq!(first_texel(&folder, &place_of(&run.ok().json(), 0)), Some(RED), "{target}");
    }
}

#[test]
fn names_become_legal_and_stay_distinct() {
    let folder = Folder::default();
    let long = "a very long name that no Quake 3 engine has any room for at all, number";
    let names = ["Plane.001", "Plane.002", "Plane.002", "стена", "крыша", &format!("{long} 1"), &format!("{long} 2")];
    folder.fill("a.png", RED);
    for (number, name) in names.iter().enumerate() {
        folder.write(&format!("{number}.mat.ron"), named(&format!("\"{name}\""), "a.png"));
        folder.run(&format!("export {number}.mat.ron --target gamebryo --bundle {number} -o game")).ok();
    }
    let json = folder.run("convert game --target quake3 --bundle all -o out --json").ok().json();
    let planes = ["plane_001", "plane_002", "plane_002_2"].map(|name| format!("textures/fourpass/{name}"));
    assert_eq!(column(&json, "name")[..3], planes);
    assert_eq!(folder.run("check out/scripts/all.shader").ok().stdout, "7 of 7 materials are sound\n");
}
