//! Checking WGSL, and turning it into the other languages, with naga.

use fourpass_graph::Diagnostic;
use naga::back::{glsl, hlsl, msl, spv};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use naga::{Module, ResourceBinding, ShaderStage};

use crate::interface::texture_binding;
use crate::{Language, Shader, Stage};

const ENTRY_POINTS: [&str; 2] = ["vs_main", "fs_main"];

/// What a binding is, and its number among those of its sort.
#[derive(Clone, Copy)]
enum Slot {
    Buffer(u32),
    Texture(u32),
    Sampler(u32),
}

impl Slot {
    fn number(self) -> u32 {
        let (Self::Buffer(number) | Self::Texture(number) | Self::Sampler(number)) = self;
        number
    }
}

fn refused(cause: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(format_args!("the shader cannot be written: {cause}"))
}

impl Shader {
    /// The contents of a shader file, checked by naga. Only GLSL heeds `stage`.
    pub fn file(&self, language: Language, stage: Stage) -> Result<Vec<u8>, Diagnostic> {
        let wgsl = &self.wgsl;
        let module = naga::front::wgsl::parse_str(wgsl).map_err(|error| refused(error.emit_to_string(wgsl)))?;
        let info = (Validator::new(ValidationFlags::all(), Capabilities::default()).validate(&module))
            .map_err(|error| refused(error.emit_to_string(wgsl)))?;
        if language != Language::Wgsl && self.interface.textures.len() > u8::MAX.into() {
            return Err(refused(format_args!("it reads more than {} textures", u8::MAX)));
        }
        match language {
            Language::Wgsl => Ok(wgsl.clone().into_bytes()),
            Language::Glsl => self.glsl(&module, &info, stage).map(String::into_bytes).map_err(refused),
            Language::Hlsl => self.hlsl(&module, &info).map(String::into_bytes).map_err(refused),
            Language::Msl => self.msl(&module, &info).map(String::into_bytes).map_err(refused),
            Language::Spirv => {
                let flags = spv::WriterFlags::DEBUG | spv::WriterFlags::LABEL_VARYINGS;
                let words = spv::write_vec(&module, &info, &spv::Options { flags, ..Default::default() }, None);
                Ok(words.map_err(refused)?.into_iter().flat_map(u32::to_le_bytes).collect())
            }
        }
    }

    fn slots(&self) -> impl Iterator<Item = (ResourceBinding, Slot)> {
        let textures = (0..self.interface.textures.len()).flat_map(|index| {
            let (binding, unit) = (texture_binding(index), index as u32);
            [(binding, Slot::Texture(unit)), (binding + 1, Slot::Sampler(unit))]
        });
        let all = [(0, Slot::Buffer(0)), (1, Slot::Buffer(1))].into_iter().chain(textures);
        all.map(|(binding, slot)| (ResourceBinding { group: 0, binding }, slot))
    }

    fn glsl(&self, module: &Module, info: &ModuleInfo, stage: Stage) -> Result<String, glsl::Error> {
        let options = glsl::Options {
            version: glsl::Version::Desktop(420),
            writer_flags: glsl::WriterFlags::empty(),
            binding_map: self.slots().map(|(binding, slot)| (binding, slot.number() as u8)).collect(),
            ..Default::default()
        };
        let (shader_stage, suffix) =
            if stage == Stage::Vertex { (ShaderStage::Vertex, "vs") } else { (ShaderStage::Fragment, "fs") };
        let entry = glsl::PipelineOptions { shader_stage, entry_point: format!("{suffix}_main"), multiview: None };
        let mut text = String::new();
        glsl::Writer::new(&mut text, module, info, &options, &entry, Default::default())?.write()?;
        // naga calls globals after their bindings. A block's member needs a name of its own in each stage.
        let blocks = [(0, format!("scene_{suffix}")), (1, format!("parameters_{suffix}"))];
        let textures = self.interface.textures.iter().enumerate();
        let names = blocks.into_iter().chain(textures.map(|(index, (name, _))| (texture_binding(index), name.clone())));
        Ok(names
            .fold(text, |text, (binding, name)| text.replace(&format!("_group_0_binding_{binding}_{suffix}"), &name)))
    }

    fn hlsl(&self, module: &Module, info: &ModuleInfo) -> Result<String, hlsl::Error> {
        let target = |slot: Slot| hlsl::BindTarget { register: slot.number(), ..Default::default() };
        let options = hlsl::Options {
            binding_map: self.slots().map(|(binding, slot)| (binding, target(slot))).collect(),
            ..Default::default()
        };
        let mut text = String::new();
        hlsl::Writer::new(&mut text, &options, &Default::default()).write(module, info, None)?;
        // naga reaches samplers through a heap that only wgpu sets up. Engines expect registers.
        let plain = text.lines().filter_map(|line| match line.split_once(" = nagaSamplerHeap[") {
            Some((declaration, index)) => {
                let register = index.trim_end_matches("]];").rsplit('[').next()?;
                Some(format!("{} : register(s{register});\n", declaration.trim_start_matches("static const ")))
            }
            None if line.starts_with("Sampler") || line.starts_with("StructuredBuffer<uint> naga") => None,
            None => Some(format!("{line}\n")),
        });
        Ok(plain.collect())
    }

    fn msl(&self, module: &Module, info: &ModuleInfo) -> Result<String, msl::Error> {
        let target = |slot| match slot {
            Slot::Buffer(number) => msl::BindTarget { buffer: Some(number as u8), ..Default::default() },
            Slot::Texture(number) => msl::BindTarget { texture: Some(number as u8), ..Default::default() },
            Slot::Sampler(number) => {
                msl::BindTarget { sampler: Some(msl::BindSamplerTarget::Resource(number as u8)), ..Default::default() }
            }
        };
        let resources = self.slots().map(|(binding, slot)| (binding, target(slot))).collect();
        let resources = msl::EntryPointResources { resources, ..Default::default() };
        let per_entry_point_map = ENTRY_POINTS.map(|name| (name.to_owned(), resources.clone())).into();
        let options = msl::Options { lang_version: (2, 0), per_entry_point_map, ..Default::default() };
        Ok(msl::write_string(module, info, &options, &Default::default())?.0)
    }
}
