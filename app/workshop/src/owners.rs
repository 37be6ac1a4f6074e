//! Holds an export against the earlier ones in its folder, so that what is an error in one batch is one across runs.
//!
//! A material keeps its name and its textures for as long as its file is where it was and still asks for them.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::PathBuf;

use fourpass_graph::{Diagnostic, Document, fs};
use fourpass_kit::{ExportOptions, Footprint, ModelOutput, Origin, Setback, Shipment, TextureMark, Written, names};
use fourpass_passes::FitOptions;

use crate::export::prepare;
use crate::hashes::hash;
use crate::manifest::{Export, Manifest};
use crate::paths::{follow, real_path, shown, way_to};
use crate::unused::Leftover;
use crate::{ExportSettings, Exported, Loader};

const OR_REPLACE: &str = "or take the other's place with `--replace`";

pub struct Owners<'a> {
    pub manifest: &'a Manifest,
    loader: &'a Loader,
    settings: &'a ExportSettings,
    /// The real path of the destination's folder.
    folder: PathBuf,
    /// The source and the name of each earlier export.
    names: HashSet<(&'a str, &'a str)>,
    /// By source and target, what earlier materials would bring if they were exported now. `None` if they would fail.
    trials: RefCell<HashMap<(&'a str, &'a str), Option<Footprint>>>,
}

/// What the earlier exports mean for a material that has been written.
pub struct Verdict {
    pub export: Export,
    pub refusal: Option<Diagnostic>,
    pub warning: Option<Diagnostic>,
}

/// The earlier exports of the materials that are not being written, by [`names::key`].
#[derive(Default)]
struct Others<'a> {
    by_address: HashMap<String, Vec<&'a Export>>,
    by_holder: HashMap<String, Vec<&'a Export>>,
    /// With the hash that each gave the texture.
    by_texture: HashMap<String, Vec<(&'a Export, u64)>>,
}

impl<'a> Owners<'a> {
    pub fn new(manifest: &'a Manifest, loader: &'a Loader, settings: &'a ExportSettings) -> Self {
        let names = manifest.exports.iter().map(|export| (&*export.source, &*export.name)).collect();
        let folder = real_path(&manifest.folder.join("."));
        Self { manifest, loader, settings, folder, names, trials: RefCell::default() }
    }

    /// Whether it has been exported to the folder under the name that it has now.
    pub fn has_exported(&self, material: &Exported) -> bool {
        !self.names.is_empty() && self.names.contains(&(&*self.source(material), &*material.name))
    }

    /// For [`ExportOptions::shared_files`].
    pub fn files_of_others(&self, materials: &[&mut Exported]) -> BTreeSet<String> {
        let sources: HashSet<_> = materials.iter().map(|material| self.source(material)).collect();
        let target = self.settings.game.target().name;
        let is_other = |export: &&Export| export.target == target && !sources.contains(&export.source);
        self.manifest.exports.iter().filter(is_other).map(|export| names::key(&export.holder)).collect()
    }

    /// For [`ExportOptions::exported_before`].
    pub fn exported_before(&self) -> BTreeSet<String> {
        let exports = self.manifest.exports.iter().filter(|_| self.settings.options.model.is_some());
        exports.map(|export| export.address.clone()).collect()
    }

    /// For [`ExportOptions::patched_before`].
    pub fn patched_before(&self) -> BTreeSet<String> {
        let Some(into) = &self.settings.options.into else { return BTreeSet::new() };
        let copy = names::key(&names::file_name(into));
        let is_in_copy =
            |export: &&Export| export.into.is_some() && !export.is_as_imported && names::key(&export.holder) == copy;
        self.manifest.exports.iter().filter(is_in_copy).map(|export| export.address.clone()).collect()
    }

    /// One for each material. `None` if the writer has not taken it.
    pub fn judge(&self, materials: &[&mut Exported], written: &Written) -> Vec<Option<Verdict>> {
        let mut taken = Vec::new();
        for (material, outcome) in materials.iter().zip(&written.outcomes) {
            taken.push(outcome.as_ref().ok().map(|shipment| (self.describe(material, shipment), &shipment.footprint)));
        }
        // The writer has settled things between those that it has taken, or will once the rest are ready.
        let mut settled: HashSet<_> = taken.iter().flatten().map(|(export, _)| export.source.clone()).collect();
        for (material, outcome) in materials.iter().zip(&written.outcomes) {
            settled.extend(matches!(outcome, Err(Setback::NeedsFit)).then(|| self.source(material)));
        }
        settled.extend(self.conversions_of(taken.iter().flatten().map(|(export, _)| export)));
        settled.extend(self.imports_saved_as(taken.iter().flatten().map(|(export, _)| export)));
        let others = self.others(&settled);

        let mut by_holder = HashMap::new();
        let mut judge = |export: Export, footprint| {
            let of_holder =
                by_holder.entry(export.holder.clone()).or_insert_with(|| self.holder_clash(&export, &others));
            let refusal = (self.name_clash(&export, &others).or_else(|| of_holder.clone()))
                .or_else(|| self.texture_clash(footprint, &others));
            let warning = self.takeover_warning(&export, &others, &written.files);
            Verdict { export, refusal, warning }
        };
        taken.into_iter().map(|taken| taken.map(|(export, footprint)| judge(export, footprint))).collect()
    }

    /// The sources of the earlier conversions whose very records have since been imported as these materials.
    fn conversions_of<'e>(&self, exports: impl Iterator<Item = &'e Export>) -> Vec<String> {
        let imports = exports.filter(|export| is_material_file(export));
        let imports: HashSet<_> = imports.filter_map(|export| Some((export.origin?, export.name.as_str()))).collect();
        let is_imported = |old: &&Export| {
            !is_material_file(old) && old.origin.is_some_and(|origin| imports.contains(&(origin, old.name.as_str())))
        };
        self.manifest.exports.iter().filter(is_imported).map(|old| old.source.clone()).collect()
    }

    /// The sources of the earlier exports that were these materials, before they had files of their own.
    fn imports_saved_as<'e>(&self, exports: impl Iterator<Item = &'e Export>) -> Vec<String> {
        let Some(imports) = self.settings.options.imports_folder.as_deref().map(real_path) else { return Vec::new() };
        let saved: HashSet<_> = exports.filter(|export| export.is_import).map(|it| (&it.target, &it.address)).collect();
        let is_saved = |old: &&Export| {
            saved.contains(&(&old.target, &old.address))
                && real_path(&follow(&old.source, &self.folder)).starts_with(&imports)
        };
        self.manifest.exports.iter().filter(is_saved).map(|old| old.source.clone()).collect()
    }

    fn source(&self, material: &Exported) -> String {
        material.source.as_deref().map(|source| way_to(source, &self.folder)).unwrap_or_default()
    }

    /// The model that is being exported, if one is.
    fn model(&self) -> Option<String> {
        Some(way_to(&self.settings.options.model.as_ref()?.source, &self.folder))
    }

    fn describe(&self, material: &Exported, shipment: &Shipment) -> Export {
        let Footprint { archive, holder, is_alone, textures } = &shipment.footprint;
        let mut reads: Vec<_> = material.inputs.iter().map(|input| way_to(input, &self.folder)).collect();
        reads.retain(|way| !way.starts_with("../"));
        Export {
            source: self.source(material),
            text: hash(material.document.to_text().as_bytes()),
            target: self.settings.game.target().name.to_owned(),
            name: material.name.clone(),
            address: names::key(shipment.address.as_ref().unwrap_or(&shipment.name)).to_lowercase(),
            holder: inside(archive, holder),
            is_alone: *is_alone,
            archive: archive.clone(),
            into: self.settings.options.into.as_deref().map(|into| way_to(into, &self.folder)),
            model: self.model(),
            is_whole: self.settings.options.model_with(ModelOutput::Meshes).is_some(),
            textures: textures.iter().map(|(path, mark)| (inside(archive, path), mark.hash)).collect(),
            reads,
            origin: Origin::of(&material.document).and_then(|origin| Some(hash(origin.record?.as_bytes()))),
            is_as_imported: material.fit.is_none() && !material.is_amended,
            is_import: Origin::of(&material.document).is_some(),
        }
    }

    fn others(&self, settled: &HashSet<String>) -> Others<'a> {
        let mut others = Others::default();
        let model = self.model();
        // What a model had in its slots before has no claim. Another model's own file has, even with shared materials.
        let counts = |export: &&Export| match (&export.model, &model) {
            _ if self.settings.options.replaces_others => false,
            (Some(theirs), Some(own)) if theirs == own => false,
            (Some(theirs), _) if export.is_whole => {
                follow(theirs, &self.folder).is_file()
                    && !(self.settings.options.into.is_some() && settled.contains(&export.source))
            }
            _ => !settled.contains(&export.source),
        };
        for export in self.manifest.exports.iter().filter(counts) {
            others.by_address.entry(export.address.clone()).or_default().push(export);
            others.by_holder.entry(names::key(&export.holder)).or_default().push(export);
            for (path, &hash) in &export.textures {
                others.by_texture.entry(names::key(path)).or_default().push((export, hash));
            }
        }
        others
    }

    /// Another material has this very record.
    fn name_clash(&self, export: &Export, others: &Others) -> Option<Diagnostic> {
        let mut namesakes = others.by_address.get(&export.address)?.iter().filter(|other| !other.is_whole);
        // To patch the very file that another material has made, or that this was imported from, is to ask for it.
        let is_asked_for = |other: &Export| export.is_in_place() && (other.into.is_none() || export.is_import);
        let other =
            namesakes.find(|other| shares_holder(export, other) && !is_asked_for(other) && self.keeps_name(other))?;
        let (source, name) = (self.shown_source(other), &export.name);
        let error = match other.name.to_lowercase() == name.to_lowercase() {
            true => Diagnostic::error(format_args!("{source} is also called {name:?}, and was exported here first")),
            false => Diagnostic::error(format_args!("the game takes {name:?} for the {:?} of {source}", other.name)),
        };
        Some(error.on_field("name").with_help(format_args!("give each material its own `name`, {OR_REPLACE}")))
    }

    /// The file would be made afresh, without another material that is in it.
    fn holder_clash(&self, export: &Export, others: &Others) -> Option<Diagnostic> {
        let mut has_same_start = HashMap::new();
        let mut is_dropped = |other: &Export| match original(export) {
            _ if export.is_in_place() => false,
            Some(own) => {
                let theirs = original(other).unwrap_or(&other.holder);
                !other.is_in_place()
                    && !*has_same_start.entry(theirs.to_owned()).or_insert_with(|| self.are_alike(own, theirs))
            }
            None => {
                let is_foreign_copy = original(other).is_some() && !other.is_in_place();
                let is_afresh = |export: &Export| export.is_alone || export.is_whole;
                is_afresh(export) || is_afresh(other) || export.target != other.target || is_foreign_copy
            }
        };
        let mut tenants = others.by_holder.get(&names::key(&export.holder))?.iter();
        let other = tenants.find(|other| is_dropped(other) && self.keeps_name(other))?;
        let (source, file) = (self.shown_source(other), &other.holder);
        let error = match other.model.as_ref().filter(|_| other.is_whole) {
            Some(model) => {
                let model = shown(&follow(model, &self.folder));
                Diagnostic::error(format_args!("a model, {}, is written to {file}", model.display()))
            }
            None => Diagnostic::error(format_args!("another material, {source}, is written to {file}")),
        };
        Some(error.with_help(format_args!("use another `name` or another folder, {OR_REPLACE}")))
    }

    /// Whether two game files have the same bytes. One that has gone may have been moved to be the other.
    fn are_alike(&self, one: &str, other: &str) -> bool {
        let read = |way| fs::read(&follow(way, &self.folder), u64::MAX >> 1).ok();
        one == other || read(other).is_none_or(|bytes| Some(bytes) == read(one))
    }

    /// Another material has a different image under one of its paths.
    fn texture_clash(&self, footprint: &Footprint, others: &Others<'a>) -> Option<Diagnostic> {
        footprint.textures.iter().find_map(|(path, &mark)| {
            let users = others.by_texture.get(&names::key(&inside(&footprint.archive, path)))?;
            let source = self.shown_source(self.objector(path, mark, users)?);
            let error = Diagnostic::error(format_args!("{source} has another image at the game path {path:?}"));
            Some(error.with_help(format_args!("give each image its own path in the game, {OR_REPLACE}")))
        })
    }

    /// An image that several materials share may have been edited for them all, so they are asked what they bring now.
    fn objector(&self, path: &str, mark: TextureMark, users: &[(&'a Export, u64)]) -> Option<&'a Export> {
        let mut undecided = None;
        for &(user, _) in users.iter().filter(|&&(user, hash)| hash != mark.hash && self.is_there(user)) {
            let mut trials = self.trials.borrow_mut();
            let Some(footprint) = trials.entry((&user.source, &user.target)).or_insert_with(|| self.try_out(user))
            else {
                undecided = Some(user);
                continue;
            };
            if let Some((_, theirs)) = footprint.textures.iter().find(|(own, _)| names::key(own) == names::key(path)) {
                return (!theirs.is_like(mark)).then_some(user);
            }
        }
        undecided
    }

    /// Writes an earlier material again, in memory.
    fn try_out(&self, export: &Export) -> Option<Footprint> {
        let into = export.into.as_ref().map(|into| follow(into, &self.folder)).filter(|into| into.exists());
        let fit = FitOptions { approximate: true, max_passes: None, ..self.settings.fit.clone() };
        let options = ExportOptions { into, ..ExportOptions::nowhere() };
        let settings = ExportSettings { game: self.game_of(export)?, fit, options };
        let mut material = prepare(self.loader, self.open(export)?, &settings, true);
        let write = |material: &Exported| settings.game.write(&[material.job()?], &settings.options).outcomes.pop();
        let mut outcome = write(&material)?;
        if matches!(outcome, Err(Setback::NeedsFit)) {
            material.fit(&settings);
            outcome = write(&material)?;
        }
        Some(outcome.ok()?.footprint)
    }

    /// A warning if it is allowed another material's record. One that has only been moved is not another.
    fn takeover_warning(
        &self,
        export: &Export,
        others: &Others,
        written: &BTreeMap<String, Vec<u8>>,
    ) -> Option<Diagnostic> {
        let namesakes = others.by_address.get(&export.address).into_iter().flatten();
        let tenants =
            others.by_holder.get(&names::key(&export.holder)).filter(|_| export.is_alone).into_iter().flatten();
        let is_lost = |other: &Export| match shares_holder(export, other) {
            true if self.is_there(other) => export.is_in_place() && other.into.is_some() && self.keeps_name(other),
            true => other.text != export.text && !other.source.is_empty(),
            false => is_superseded(other, export, written),
        };
        let source = self.shown_source(namesakes.chain(tenants).find(|other| is_lost(other))?);
        Some(Diagnostic::warning(format_args!("this takes the place of what was exported from {source}")))
    }

    fn game_of(&self, export: &Export) -> Option<&'static dyn fourpass_kit::Game> {
        std::iter::once(self.settings.game).chain(crate::games()).find(|game| game.target().name == export.target)
    }

    fn is_there(&self, export: &Export) -> bool {
        Loader::source_of(&follow(&export.source, &self.folder)).is_file()
    }

    fn open(&self, export: &Export) -> Option<Document> {
        Some(self.loader.open(&follow(&export.source, &self.folder)).ok()?.document)
    }

    /// A material in a game file does, and so does one that cannot be read just now.
    fn keeps_name(&self, export: &Export) -> bool {
        let is_renamed = || {
            let settings = ExportSettings {
                game: self.game_of(export).filter(|_| is_material_file(export))?,
                ..self.settings.clone()
            };
            Some(settings.name_of(&self.open(export)?).to_lowercase() != export.name.to_lowercase())
        };
        self.is_there(export) && is_renamed() != Some(true)
    }

    fn shown_source(&self, export: &Export) -> String {
        shown(&follow(&export.source, &self.folder)).display().to_string()
    }
}

/// Lists `exports` in the manifest, in place of those that they replace. `written` is their files.
pub fn enter(manifest: &mut Manifest, exports: &[Export], written: &BTreeMap<String, Vec<u8>>) -> Vec<Leftover> {
    let (mut by_address, mut by_source, mut alone) = (HashMap::new(), HashMap::new(), HashMap::new());
    for (place, export) in exports.iter().enumerate() {
        by_address.insert(&export.address, place);
        by_source.insert((&export.source, &export.name), place);
        alone.extend((export.is_alone || export.is_whole).then_some((&export.holder, place)));
    }
    let heir_of = |old: &Export| {
        let namesake = by_address.get(&old.address).or(by_source.get(&(&old.source, &old.name))).copied();
        let replaces =
            |&place: &usize| shares_holder(&exports[place], old) || is_superseded(old, &exports[place], written);
        namesake.filter(replaces).or(alone.get(&old.holder).copied())
    };
    let (mut kept, mut leftovers) = (Vec::new(), Vec::new());
    for old in std::mem::replace(&mut manifest.exports, exports.to_vec()) {
        match heir_of(&old) {
            Some(heir) => {
                // An image that the graph read where it lay is a source, though an import may have written it.
                let outputs = old.textures.into_iter().filter(|(name, _)| !old.reads.contains(name));
                leftovers.extend(outputs.map(|(name, hash)| Leftover { name, hash, heir }));
            }
            None => kept.push(old),
        }
    }
    manifest.exports.append(&mut kept);
    leftovers
}

fn inside(archive: &Option<String>, path: &str) -> String {
    archive.as_ref().map_or_else(|| path.to_owned(), |archive| format!("{archive}/{path}"))
}

/// Whether its source is one, and not a material in a game file.
fn is_material_file(export: &Export) -> bool {
    fs::has_extension(&export.source, &["ron"])
}

fn shares_holder(one: &Export, other: &Export) -> bool {
    names::key(&one.holder) == names::key(&other.holder)
}

/// Whether the writer has had to change the file of a namesake, as it does where a game knows each name only once.
fn is_superseded(old: &Export, new: &Export, written: &BTreeMap<String, Vec<u8>>) -> bool {
    old.target == new.target && written.contains_key(old.file())
}

/// The game file that its holder is a patched copy of.
fn original(export: &Export) -> Option<&str> {
    let is_copied = |into: &&str| names::base_name(into).eq_ignore_ascii_case(names::base_name(&export.holder));
    export.into.as_deref().filter(is_copied)
}
