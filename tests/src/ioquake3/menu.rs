//! A mod whose menu is the sheet. The engine draws whatever views its menu asks for, at whatever times.

use super::Camera;
use crate::Folder;

/// Instructions of the engine's virtual machine.
#[derive(Clone, Copy)]
enum Op {
    Enter = 3,
    Leave = 4,
    Call = 5,
    Pop = 7,
    Const = 8,
    Local = 9,
    JumpUnlessEqual = 12,
    Load = 29,
    Store = 32,
    Argument = 33,
}

/// What a menu can ask of the engine.
#[derive(Clone, Copy)]
enum Service {
    LoadModel = 18,
    LoadShader = 20,
    ClearScene = 21,
    AddEntity = 22,
    AddLight = 24,
    DrawScene = 25,
    CatchKeys = 41,
}

/// What the engine asks of a menu. To anything else, the version of that interface is answer enough.
const DRAW: u32 = 5;
const OPEN: u32 = 7;
const VERSION: u32 = 6;
const STACK_FRAME: u32 = 32;

/// Places in an entity, in words.
const MODEL: usize = 2;
const SHADER: usize = 28;
const HALF_SIDE: f32 = 64.0;

/// What the console says once the picture has been saved.
pub const FINISHED: &str = "sheet_finished";

const SETTINGS: &str = "set r_overBrightBits 0; set r_mapOverBrightBits 0; set r_gamma 1; set r_intensity 1
set r_ignorehwgamma 1; set r_picmip 0; set r_texturebits 32; set r_colorbits 24; set r_depthbits 24
set r_ext_compressed_textures 0; set r_vertexLight 0; set r_swapInterval 0; set r_textureMode GL_LINEAR_MIPMAP_LINEAR
";

/// Writes the mod `sheet`. `corner` places the picture of a shader at a time.
pub fn install(home: &Folder, shaders: &[&str], camera: Camera, side: u32, corner: impl Fn(usize, usize) -> [u32; 2]) {
    let [red, green, blue] = camera.background.map(|part| (f64::from(part) + 0.5) / 255.0);
    let backdrop = format!("sheet/backdrop {{ {{ map $whiteimage rgbGen const ( {red} {green} {blue} ) }} }}\n");
    home.write("sheet/scripts/sheet-backdrop.shader", backdrop);
    home.write("sheet/probe.md3", empty_model());
    home.write("sheet/default.cfg", "\n");
    home.write("sheet/autoexec.cfg", SETTINGS);
    home.write("sheet/sheet.cfg", format!("wait 4\nshaderlist\nscreenshot sheet\nwait 2\necho {FINISHED}\nquit\n"));

    let mut menu = Menu { code: Vec::new(), count: 0, data: vec![0] };
    menu.op(Op::Enter, &[STACK_FRAME]);
    let whole = menu.store(&view([0, 0], side, 0.0));
    let (mut opening, mut views) = (vec![(Service::CatchKeys, vec![2], None)], Vec::new());
    let mut load = |menu: &mut Menu, service, name: &str, kind, field: usize| {
        let (name, entity) = (menu.store_text(name), menu.store(&entity(kind)));
        opening.push((service, vec![name], Some(entity + 4 * field as u32)));
        entity
    };
    let probe = load(&mut menu, Service::LoadModel, "probe.md3", 0, MODEL);
    views.push((load(&mut menu, Service::LoadShader, "sheet/backdrop", 2, SHADER), whole));
    for (shader, name) in shaders.iter().enumerate() {
        let quad = load(&mut menu, Service::LoadShader, name, 2, SHADER);
        for (index, &time) in camera.times.iter().enumerate() {
            views.push((quad, menu.store(&view(corner(shader, index), camera.size, time))));
        }
    }
    // A quad is never lit, but it inherits the light of the model that last had its place in the frame.
    // So each place is first given to a model under a blinding lamp, and `lightingDiffuse` is white.
    let lamp = [menu.store(&[0; 3])].into_iter().chain([2000.0_f32, 1.0, 1.0, 1.0].map(f32::to_bits)).collect();
    opening.push((Service::ClearScene, Vec::new(), None));
    opening.extend(views.iter().map(|_| (Service::AddEntity, vec![probe], None)));
    opening.extend([(Service::AddLight, lamp, None), (Service::DrawScene, vec![whole], None)]);
    let drawing = views.into_iter().flat_map(|(quad, view)| {
        [
            (Service::ClearScene, Vec::new(), None),
            (Service::AddEntity, vec![quad], None),
            (Service::DrawScene, vec![view], None),
        ]
    });
    menu.on(OPEN, opening);
    menu.on(DRAW, drawing.collect());
    home.write("sheet/vm/ui.qvm", menu.finish());
}

/// A service, its arguments, and where its result goes.
type Call = (Service, Vec<u32>, Option<u32>);

struct Menu {
    code: Vec<u8>,
    /// Of instructions.
    count: u32,
    data: Vec<u32>,
}

impl Menu {
    fn op(&mut self, op: Op, operand: &[u32]) {
        let width = if matches!(op, Op::Argument) { 1 } else { 4 };
        self.code.push(op as u8);
        self.code.extend(bytes(operand).into_iter().take(width));
        self.count += 1;
    }

    /// Returns their address.
    fn store(&mut self, words: &[u32]) -> u32 {
        self.data.extend(words);
        4 * (self.data.len() - words.len()) as u32
    }

    fn store_text(&mut self, text: &str) -> u32 {
        let padded = [text.as_bytes(), &[0; 4]].concat();
        self.store(&padded.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect::<Vec<_>>())
    }

    fn on(&mut self, request: u32, calls: Vec<Call>) {
        self.op(Op::Local, &[STACK_FRAME + 8]);
        self.op(Op::Load, &[]);
        self.op(Op::Const, &[request]);
        self.op(Op::JumpUnlessEqual, &[0]);
        let target = self.code.len() - 4;
        for (service, arguments, result) in calls {
            for (argument, place) in arguments.into_iter().zip((8..).step_by(4)) {
                self.op(Op::Const, &[argument]);
                self.op(Op::Argument, &[place]);
            }
            result.into_iter().for_each(|address| self.op(Op::Const, &[address]));
            self.op(Op::Const, &[!(service as u32)]);
            self.op(Op::Call, &[]);
            self.op(if result.is_some() { Op::Store } else { Op::Pop }, &[]);
        }
        self.code[target..target + 4].copy_from_slice(&self.count.to_le_bytes());
    }

    fn finish(mut self) -> Vec<u8> {
        self.op(Op::Const, &[VERSION]);
        self.op(Op::Leave, &[STACK_FRAME]);
        self.code.resize(self.code.len().next_multiple_of(4), 0);
        let (code, data) = (self.code.len() as u32, 4 * self.data.len() as u32);
        let header = [0x1272_1444, self.count, 32, code, 32 + code, data, 0, 1 << 17];
        [bytes(&header), self.code, bytes(&self.data)].concat()
    }
}

fn bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// Three axes, from word `at` on.
fn set_axes(words: &mut [u32], at: usize) {
    (0..3).for_each(|axis| words[at + 4 * axis] = 1_f32.to_bits());
}

/// From the origin along +X, through 90 degrees, with no map.
fn view([x, y]: [u32; 2], size: u32, seconds: f64) -> [u32; 92] {
    let mut words = [0; 92];
    words[..6].copy_from_slice(&[x, y, size, size, 90_f32.to_bits(), 90_f32.to_bits()]);
    set_axes(&mut words, 9);
    (words[18], words[19]) = ((seconds * 1000.0).round() as u32, 1);
    words
}

/// A white one that fills the view. Kind 0 is a model, and 2 a quad.
fn entity(kind: u32) -> [u32; 35] {
    let mut words = [0; 35];
    set_axes(&mut words, 7);
    let (position, color, radius) = (17, 29, 33);
    (words[0], words[position], words[color], words[radius]) =
        (kind, HALF_SIDE.to_bits(), u32::MAX, HALF_SIDE.to_bits());
    words
}

/// An MD3 of one frame and no surfaces.
fn empty_model() -> Vec<u8> {
    let mut words = [0; 41];
    (words[0], words[1], words[19]) = (u32::from_le_bytes(*b"IDP3"), 15, 1);
    words[23..27].copy_from_slice(&[108, 164, 164, 164]);
    words[27..37].copy_from_slice(&[-1_f32, -1.0, -1.0, 1.0, 1.0, 1.0, 0.0, 0.0, 0.0, 2.0].map(f32::to_bits));
    bytes(&words)
}
