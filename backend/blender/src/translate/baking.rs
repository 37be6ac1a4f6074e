//! What has no counterpart: Blender bakes it, if it depends only on the surface.

use fourpass_graph::ir::Wrap;
use fourpass_graph::{Diagnostic, Fields};
use fourpass_kit::{Memory, fields, tidy};
use xxhash_rust::xxh3::Xxh3;

use super::draft::Remark;
use super::term::{Form, Term};
use super::walk::{Walk, form_of};
use crate::dump::{Socket, Tree};
use crate::pictures::{Quantised, fill_gaps};
use crate::session::Request;

const SIZE: u32 = 512;
/// More than any value is likely to lie below 0.
const BIAS: f64 = 16.0;
/// Nodes that trace rays are noisy in one sample.
const SAMPLES_WITH_RAYS: u32 = 8;

impl Walk<'_> {
    pub fn without_counterpart(&self, output: &Socket, varies: bool) -> Term {
        let node = self.node();
        let what = match node.kind.as_str() {
            "Group" => return self.warned(self.stand_in(output), "its node group is missing".to_owned()),
            kind if node.outputs.len() > 1 => {
                format!("the {} of Blender's {kind} node has no counterpart", output.name)
            }
            kind => format!("Blender's {kind} node has no counterpart"),
        };
        let shapes = &self.job.placement.shapes;
        let baked = match node.kind.as_str() {
            "Script" => Err(Diagnostic::error("nothing in the file is ever run")),
            _ if varies => Err(Diagnostic::error("it depends on the view or on time")),
            _ if shapes.iter().any(|shape| shape.mesh.uv_maps.is_empty()) => {
                Err(Diagnostic::error("its mesh has no UV map"))
            }
            _ => self.bake(output, format!("{what}, so Blender has baked it")),
        };
        baked.unwrap_or_else(|fault| {
            let warning = format!("{what}, and is left out. It cannot be baked: {}", fault.message);
            self.warned(self.stand_in(output), warning)
        })
    }

    /// What comes in by a wire of the same type, or else what the node gives on most of a surface.
    fn stand_in(&self, output: &Socket) -> Term {
        // A wire's size or a ray's distance is no part of what comes out.
        let is_passed_on = |input: &&Socket| !["Size", "Distance"].contains(&input.id.as_str());
        let mut wired = self.node().inputs.iter().filter(|input| input.kind == output.kind && input.link.is_some());
        let through = wired.find(is_passed_on);
        let plain = match form_of(output) {
            Form::Color if self.node().kind == "AmbientOcclusion" => self.color("Color"),
            form if self.node().kind == "AmbientOcclusion" => Term::constant(&[1.0], form),
            form if self.node().kind == "Wireframe" => Term::constant(&[0.0], form),
            Form::Vector if output.name.contains("Normal") => self.world_normal(),
            Form::Vector => Term::constant(&[0.0], Form::Vector),
            form => Term::constant(&[0.5], form),
        };
        let term = through.map_or(plain, |input| self.term(input));
        Term::link(self.add("Reroute", fields!(value: &term)), term.form)
    }

    fn bake(&self, output: &Socket, warning: String) -> Result<Term, Diagnostic> {
        static BAKES: Memory<Quantised> = Memory::new(|baked| baked.png.len());
        let (job, node, form) = (self.job, self.node(), form_of(output));
        let [left, top, right, bottom] = job.placement.uv_range;
        // A mesh whose UVs lie in the square gets an image that it reads as they are.
        let [left, top, right, bottom] = [left.min(0.0), top.min(0.0), right.max(1.0), bottom.max(1.0)];
        let mut objects: Vec<_> = job.placement.shapes.iter().map(|it| (&*it.object.key, it.object.matrix)).collect();
        // The instances of one object would all land on the same texels.
        objects.sort_by_key(|&(key, _)| key);
        objects.dedup_by_key(|&mut (key, _)| key);
        let traces_rays = ["AmbientOcclusion", "Bevel"].contains(&node.kind.as_str());
        let bias = if form == Form::Color { 0.0 } else { BIAS };
        let request = Request::Bake {
            material: &job.material.key,
            path: self.path.iter().copied().chain([node.name.as_str()]).collect(),
            output: &output.id,
            objects,
            uv_range: [left, 1.0 - bottom, right, 1.0 - top],
            bias,
            size: SIZE,
            samples: if traces_rays { SAMPLES_WITH_RAYS } else { 1 },
        };
        let afresh = || {
            let mut pixels = job.translator.session.borrow_mut().pixels(&request)?;
            fill_gaps(&mut pixels);
            Ok::<_, Diagnostic>(Quantised::of(&pixels, form == Form::Color, bias))
        };
        let baked = self.recipe_hash(&request).map_or_else(afresh, |hash| BAKES.recall(hash, afresh))?;
        job.reads_object.set(true);
        if let Some(value) = baked.uniform {
            return Ok(self.warned(Term::constant(&value.map(|part| (part * 1e4).round() / 1e4), form), warning));
        }
        let picture = job.translator.add_picture(&format!("{} {}", job.material.name, node.title()), &baked, None);
        let mut fields = Fields::new();
        if [left, top, right, bottom] != [0.0, 0.0, 1.0, 1.0] {
            let (width, height) = (right - left, bottom - top);
            let [tiling, offset] = [[1.0 / width, 1.0 / height], [-left / width, -top / height]].map(|it| it.map(tidy));
            let uv = self.helper("UV", "UvTransform", fields!(tiling: tiling, offset: offset, pivot: 0.0));
            fields = fields!(uv: uv, wrap_u: Wrap::Clamp, wrap_v: Wrap::Clamp);
            job.has_pattern.set(true);
            job.reads_uvs.set(true);
        }
        let texmap = self.read(&picture, fields);
        self.draft.borrow_mut().remark(&texmap, Remark::Warning(warning));
        let color = self.decoded(&picture, texmap);
        Ok(match form {
            Form::Number => color.part(0),
            Form::Vector => color.taken_as(form),
            _ => color,
        })
    }

    /// A hash of all that a bake may depend on. `None` if it may read an attribute, since only their names are known.
    fn recipe_hash(&self, request: &Request) -> Option<u64> {
        let (translator, mut hash) = (self.job.translator, Xxh3::new());
        let file = translator.file;
        let scene = translator.scene_hash.get_or_init(|| {
            let matrices = format!(
                "{:?}{:?}",
                file.version,
                Vec::from_iter(file.objects.iter().map(|it| (it.mesh, it.matrix, it.color, &it.materials, it.index)))
            );
            xxhash_rust::xxh3::xxh3_64_with_seed(matrices.as_bytes(), xxhash_rust::xxh3::xxh3_64(&file.bulk))
        });
        hash.update(format!("{scene}{request:?}{}", self.job.material.index).as_bytes());
        let (mut trees, mut seen): (Vec<&Tree>, _) =
            (self.job.material.tree.iter().collect(), std::collections::HashSet::new());
        while let Some(tree) = trees.pop() {
            hash.update(format!("{tree:?}").as_bytes());
            for node in &tree.nodes {
                if node.kind == "Attribute" {
                    return None;
                }
                trees.extend(node.group.as_ref().filter(|key| seen.insert(*key)).and_then(|key| file.groups.get(key)));
                let image = node.image.as_ref().and_then(|key| file.images.get(key));
                let changed = image.and_then(|image| std::fs::metadata(image.path.as_ref()?).ok()?.modified().ok());
                hash.update(format!("{image:?}{changed:?}").as_bytes());
            }
        }
        Some(hash.digest())
    }
}
