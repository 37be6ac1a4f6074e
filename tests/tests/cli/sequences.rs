//! Random sequences of edits, moves, imports, exports and kills against one folder.

use std::collections::BTreeMap;
use std::sync::Arc;

use fastrand::Rng;
use fourpass_image::Texture;
use fourpass_tests::Folder;
use fourpass_workshop::Loader;

use crate::{FAMILIES, Scratch, files};

const STEPS: usize = 40;
/// The first two have one name, so only one of them can be in the folder.
const STEMS: [&str; 4] = ["castle/wall", "cave/wall", "castle/roof", "cave/floor"];

/// The `FILE#NAME` under which a material in the output of `--json` is found in `out`.
pub fn place_of(json: &serde_json::Value, material: usize) -> String {
    let (name, files) = (json["materials"][material]["name"].as_str().unwrap(), files(json, material));
    match files[0].as_str() {
        "keys.txt" => format!("out/{}", files[1]),
        file if file.ends_with(".material") || file.ends_with(".m3") => format!("out/{file}"),
        file => format!("out/{file}#{name}"),
    }
}

/// Of a material's first image that is not of one colour. `None` if it cannot be opened or lacks the image.
pub fn first_texel(folder: &Folder, material: &str) -> Option<[u8; 4]> {
    let loader = Loader::default();
    let loaded = loader.load(&loader.open(&folder.path(material)).ok()?.document);
    let is_image = |texture: &&Arc<Texture>| texture.facts().least[..3] != texture.facts().most[..3];
    let texture = loaded.textures.iter().filter(|texture| !texture.is_placeholder()).find(is_image)?;
    Some(texture.image(0, 0).get_pixel(0, 0).0)
}

struct Material {
    stem: String,
    color: [u8; 4],
}

/// A record in the folder.
struct Record {
    owner: usize,
    /// That of its last good export, and of any killed one since.
    colors: Vec<[u8; 4]>,
}

struct World {
    folder: Folder,
    random: Rng,
    /// Those of every export.
    options: String,
    materials: Vec<Material>,
    records: BTreeMap<String, Record>,
    /// What the user has written in the folder.
    own_files: BTreeMap<String, Vec<u8>>,
    /// The imports that the user has edited, and what they showed then.
    edited_imports: BTreeMap<String, [u8; 4]>,
}

impl World {
    fn new(options: String, seed: u64) -> Self {
        let materials = STEMS.map(|stem| Material { stem: stem.to_owned(), color: [0; 4] }).into();
        let (folder, records, own_files, edited_imports) = Default::default();
        let mut world =
            Self { folder, random: Rng::with_seed(seed), options, materials, records, own_files, edited_imports };
        (0..STEMS.len()).for_each(|number| world.edit(number));
        world
    }

    fn step(&mut self) -> String {
        let number = self.random.usize(..STEMS.len());
        let (what, action): (_, fn(&mut Self, usize)) = match self.random.u8(..10) {
            0..4 => ("export", Self::export),
            4..7 => ("killed export", Self::kill_export),
            7 => ("move", Self::move_away),
            8 => ("import", Self::import),
            _ => ("copy", Self::copy_record),
        };
        self.edit(number);
        action(self, number);
        format!("{what} of {}", self.materials[number].stem)
    }

    /// Full and empty channels survive every compression.
    fn edit(&mut self, number: usize) {
        let bits = self.random.u8(1..8);
        let material = &mut self.materials[number];
        material.color = [1, 2, 4, bits].map(|bit| if bits & bit == 0 { 0 } else { 255 });
        self.folder.plain(&material.stem, material.color);
    }

    fn command(&self, number: usize) -> String {
        format!("export {}.mat.ron --target {} --json", self.materials[number].stem, self.options)
    }

    fn export(&mut self, number: usize) {
        let run = self.folder.run(&self.command(number));
        if number < 2 && run.stderr.contains("is also called") {
            return assert!(self.records.values().all(|record| record.owner != number), "{}", run.stderr);
        }
        let record = Record { owner: number, colors: vec![self.materials[number].color] };
        let earlier = self.records.insert(place_of(&run.ok().json(), 0), record);
        assert!(earlier.is_none_or(|earlier| earlier.owner == number), "it took another's record");
    }

    fn kill_export(&mut self, number: usize) {
        let calls = if self.random.u8(..4) == 0 { "unlink" } else { "rename" };
        let count = self.random.usize(1..7);
        self.folder.kill_at(calls, count, &self.command(number));
        for record in self.records.values_mut().filter(|record| record.owner == number) {
            record.colors.push(self.materials[number].color);
        }
    }

    /// A material that has gone from its place cannot defend its name, so the namesakes stay.
    fn move_away(&mut self, number: usize) {
        let material = &mut self.materials[number];
        if number >= 2 {
            std::fs::remove_file(self.folder.path(&format!("{}.mat.ron", material.stem))).unwrap();
            material.stem = format!("moved/{}", material.stem);
            self.folder.plain(&material.stem, material.color);
        }
    }

    fn place_of(&self, number: usize) -> Option<String> {
        self.records.iter().find(|(_, record)| record.owner == number).map(|(place, _)| place.clone())
    }

    /// Imports a record's file into a folder inside the destination, and edits one of its materials.
    fn import(&mut self, number: usize) {
        let Some(place) = self.place_of(number) else { return };
        let file = place.split('#').next().unwrap();
        let json = self.folder.run(&format!("import {file} -o out/work --json")).ok().json();
        let material = format!("out/work/{}", files(&json, 0)[0]);
        self.write_own(&material, format!("{}// mine\n", self.folder.text(&material)).into_bytes());
        let color = first_texel(&self.folder, &material).expect("the import has its image");
        self.edited_imports.entry(material).or_insert(color);
    }

    fn copy_record(&mut self, number: usize) {
        let Some(place) = self.place_of(number) else { return };
        let file = place.split('#').next().unwrap();
        self.write_own(&format!("{file}.mine"), self.folder.bytes(file));
    }

    fn write_own(&mut self, name: &str, bytes: Vec<u8>) {
        self.folder.write(name, &bytes);
        self.own_files.insert(name.to_owned(), bytes);
    }

    fn check(&self, history: &[String]) {
        let case = format!("{} after {history:?}", self.options);
        for (place, record) in &self.records {
            let color = first_texel(&self.folder, place);
            assert!(color.is_some_and(|color| record.colors.contains(&color)), "{place} shows {color:?}: {case}");
        }
        for (material, &color) in &self.edited_imports {
            assert_eq!(first_texel(&self.folder, material), Some(color), "{material}: {case}");
        }
        for (name, bytes) in &self.own_files {
            assert!(std::fs::read(self.folder.path(name)).ok().as_ref() == Some(bytes), "{name} is gone: {case}");
        }
        assert!(!self.folder.snapshot("out").keys().any(|name| name.ends_with(".bak")), "a needless backup: {case}");
    }
}

#[test]
fn every_last_good_export_still_draws_and_no_file_of_the_user_s_is_gone() {
    let first_seed = std::env::var("FOURPASS_SEED").map_or(0, |seed| seed.parse().expect("a whole number"));
    let alone = FAMILIES.map(|target| format!("{target} -o out"));
    let together = ["thug2 -o out --bundle all", "quake3 -o out/mod.pk3"].map(str::to_owned);
    for (options, seed) in alone.into_iter().chain(together).zip(first_seed..) {
        let (mut world, mut history) = (World::new(options, seed), Vec::new());
        for _ in 0..STEPS {
            history.push(world.step());
            world.check(&history);
        }
        assert!(world.records.len() >= 2, "{}", world.options);
    }
}
