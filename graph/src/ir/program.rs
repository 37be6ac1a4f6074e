//! A finished program, and the rewrites that every back end starts with.

use std::sync::Arc;

use arrayvec::ArrayVec;

use super::{Builder, Expr, Input, Op, TextureId, TextureRef};
use crate::Vector;

/// The result of one instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Val(pub(super) u32);

impl Val {
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// An index into [`Program::sites`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SiteId(pub u32);

/// A node of the document. What a subgraph builds belongs to the node that uses it.
#[derive(Clone, Debug, PartialEq)]
pub struct Site {
    pub id: Arc<str>,
    pub kind: &'static str,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Inst {
    pub op: Op,
    pub args: ArrayVec<Val, 4>,
    /// Components in the result, 1 to 4.
    pub width: u8,
    /// The first node that asked for it.
    pub site: Option<SiteId>,
}

/// A value that can change without changing the instructions.
#[derive(Clone, Debug, PartialEq)]
pub struct Param {
    pub value: Vector,
    /// The id of its `Parameter` node, if it has one.
    pub name: Option<Arc<str>>,
}

/// The keys of an [`Op::ColorWibble`].
#[derive(Clone, Debug, PartialEq)]
pub struct ColorSequence {
    /// Seconds and RGBA, in order. The last key ends the loop.
    pub keys: Vec<(f64, Vector)>,
    /// Seconds that are added to the clock.
    pub phase: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Output {
    /// Three components, like `Normal`, `Emissive`, `Specular`, `Reflection` and `VertexOffset`.
    Color,
    Alpha,
    Normal,
    Emissive,
    Specular,
    Shininess,
    Reflection,
    Refraction,
    VertexOffset,
}

impl Output {
    pub const ALL: [Self; 9] = {
        use Output::*;
        [Color, Alpha, Normal, Emissive, Specular, Shininess, Reflection, Refraction, VertexOffset]
    };

    /// Its field in the file's `output`.
    pub fn name(self) -> &'static str {
        crate::surface::OUTPUT_NODE.fields[self as usize].name
    }
}

/// Rewrites keep the tables as they are, so slot, texture and site ids hold from one program to the next.
#[derive(Clone, Debug, Default)]
pub struct Program {
    pub(super) insts: Vec<Inst>,
    pub(super) outputs: [Option<Val>; Output::ALL.len()],
    pub params: Arc<Vec<Param>>,
    /// With the first node that asked for each.
    pub textures: Arc<Vec<(TextureRef, Option<SiteId>)>>,
    pub sequences: Arc<Vec<ColorSequence>>,
    pub sites: Arc<Vec<Site>>,
}

impl std::ops::Index<Val> for Program {
    type Output = Inst;

    #[inline]
    fn index(&self, val: Val) -> &Inst {
        &self.insts[val.index()]
    }
}

impl Param {
    /// The name of the slot that follows the mesh. No node's id holds a dot.
    pub const MESH_BOX: &str = "mesh.box";
}

impl Program {
    /// Every instruction, each after its operands.
    pub fn insts(&self) -> impl DoubleEndedIterator<Item = (Val, &Inst)> + ExactSizeIterator {
        self.insts.iter().enumerate().map(|(index, inst)| (Val(index as u32), inst))
    }

    pub fn output(&self, output: Output) -> Option<Val> {
        self.outputs[output as usize]
    }

    pub fn outputs(&self) -> impl Iterator<Item = (Output, Val)> {
        Output::ALL.into_iter().filter_map(|output| Some((output, self.output(output)?)))
    }

    pub fn site(&self, site: Option<SiteId>) -> Option<&Site> {
        site.map(|site| &self.sites[site.0 as usize])
    }

    /// For each instruction, whether any of `roots` needs it.
    pub fn needed_by(&self, roots: impl IntoIterator<Item = Val>) -> Vec<bool> {
        let mut needed = vec![false; self.insts.len()];
        roots.into_iter().for_each(|root| needed[root.index()] = true);
        for (val, inst) in self.insts().rev() {
            if needed[val.index()] {
                inst.args.iter().for_each(|arg| needed[arg.index()] = true);
            }
        }
        needed
    }

    /// The instructions that the outputs need.
    pub fn live(&self) -> impl Iterator<Item = (Val, &Inst)> {
        let needed = self.needed_by(self.outputs().map(|(_, val)| val));
        self.insts().filter(move |(val, _)| needed[val.index()])
    }

    /// The textures that the outputs need, in order of their ids.
    pub fn live_textures(&self) -> Vec<TextureId> {
        let mut ids: Vec<_> = self.live().flat_map(|(_, inst)| inst.op.textures()).collect();
        ids.sort_unstable();
        ids.dedup();
        ids
    }

    /// Whether the picture changes with time.
    pub fn is_animated(&self) -> bool {
        self.live().any(|(_, inst)| matches!(inst.op, Op::Input(Input::Time | Input::EntityTime)))
    }

    /// A copy of what the outputs need. `replace` is as for [`Builder::copy`].
    pub fn rewritten(
        &self,
        mut replace: impl for<'a> FnMut(&'a Builder, Val, &[Expr<'a>]) -> Option<Expr<'a>>,
    ) -> Self {
        let ir = Builder::like(self);
        let (outputs, roots): (Vec<_>, Vec<_>) = self.outputs().unzip();
        let copies = ir.copy(self, &roots, |val, args| replace(&ir, val, args));
        outputs.into_iter().zip(copies).for_each(|(output, copy)| ir.set_output(output, copy));
        ir.finish()
    }

    /// The value of `root` where `given` says what some of the values behind it are. `None` if it depends on more.
    /// This is how a matcher tries a part of a graph out.
    pub fn value_given(&self, root: Val, given: impl Fn(Val) -> Option<Vector>) -> Option<Vector> {
        let ir = Builder::like(self);
        let copies = ir.copy(self, &[root], |val, args| match given(val) {
            Some(value) => Some(ir.constant(value).splat(self[val].width.into())),
            None if self[val].op.is_for_matchers() => ir.expand(self[val].op, args),
            None => None,
        });
        copies[0].as_constant()
    }

    /// The value of `val`, if it is a constant.
    pub fn constant(&self, val: Val) -> Option<Vector> {
        if let Op::Const(value) = self[val].op { Some(value) } else { None }
    }

    /// Whether the outputs need this input.
    pub fn reads(&self, input: Input) -> bool {
        self.live().any(|(_, inst)| inst.op == Op::Input(input))
    }

    /// Puts the values of slots in, folds, and merges again. Named parameters stay if `keep_named`.
    pub fn specialised(&self, keep_named: bool) -> Self {
        self.rewritten(|ir, val, _| match self[val].op {
            Op::Param(slot) => {
                let param = &self.params[slot as usize];
                (!keep_named || param.name.is_none()).then(|| ir.constant(param.value))
            }
            _ => None,
        })
    }

    /// The same program with the box of one mesh put in. `None` if it reads no [`Builder::mesh_box`].
    pub fn with_mesh_box(&self, mesh_box: impl FnOnce() -> [f64; 4]) -> Option<Self> {
        let slot = self.params.iter().position(|param| param.name.as_deref() == Some(Param::MESH_BOX))?;
        let mesh_box = mesh_box();
        Some(self.rewritten(|ir, val, _| (self[val].op == Op::Param(slot as u32)).then(|| ir.constant(mesh_box))))
    }

    /// The same program in primitives only.
    pub fn expanded(&self) -> Self {
        self.rewritten(|ir, val, args| ir.expand(self[val].op, args))
    }

    /// The same program with component-wise operations and dot products done one number at a time.
    /// Vectors remain only as outputs and as the operands and results of other operations.
    pub fn scalarised(&self) -> Self {
        self.rewritten(|ir, val, args| {
            let inst = &self[val];
            if inst.op == Op::Dot {
                return (0..args[0].width()).map(|i| args[0].at(i) * args[1].at(i)).reduce(|sum, term| sum + term);
            }
            let component = |i| ir.apply(inst.op, &args.iter().map(|arg| arg.at(i)).collect::<ArrayVec<_, 4>>());
            (inst.op.is_componentwise())
                .then(|| ir.concat(&(0..inst.width.into()).map(component).collect::<ArrayVec<_, 4>>()))
        })
    }
}
