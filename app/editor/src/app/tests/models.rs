//! Whole models: moving through them, editing their materials in place, assigning, and exporting.

use iced::advanced::image::Handle;
use iced::keyboard::{self, Key, key::Code, key::Physical};
use iced::{Event, Point, Vector};
use iced_test::simulator;

use super::session::{GRAPH, Session};
use crate::Message;
use crate::app::{WINDOW, view};
use crate::models;
use crate::preview::{self, Compare, Navigation};

/// Two squares side by side. Only the left half of the UV square lies on the first.
const MESH: &str = "v 0 0 0\nv 9 0 0\nv 9 9 0\nv 0 9 0\nv 18 0 0\nv 18 9 0\nvt 0 0\nvt 0.5 0\nvt 0.5 1\nvt 0 1\n\
                    usemtl Hull\nf 1/1 2/2 3/3 4/4\nusemtl Glass\nf 2/1 5/2 6/3 3/4\n";
const MODEL: &str = r#"Model(
    version: 1,
    mesh: "ship.obj",
    // A comment, which must stay.
    materials: { "Hull": "red.mat.ron", "Glass": "green.mat.ron" },
)
"#;
const RED: [u8; 3] = [204, 0, 0];
const GREEN: [u8; 3] = [0, 204, 0];
const BLUE: [u8; 3] = [0, 0, 204];

fn plain([red, green, blue]: [u8; 3]) -> String {
    let [red, green, blue] = [red, green, blue].map(|level| f64::from(level) / 255.0);
    format!(
        r#"Material(version: 1, surface: (lighting: Unlit, double_sided: true),
            nodes: {{ "paint": Multiply(a: ({red}, {green}, {blue}), b: 1) }}, output: (color: "paint"))"#
    )
}

fn on_ship() -> Session {
    let mut session = Session::on(&plain(BLUE));
    for (name, text) in
        [("ship.obj", MESH), ("ship.model.ron", MODEL), ("red.mat.ron", &plain(RED)), ("green.mat.ron", &plain(GREEN))]
    {
        session.write(name, text);
    }
    session.send(Message::open(session.path("ship.model.ron")));
    session.until_shown("Hull");
    seen(&mut session, RED);
    session
}

/// The middle, in the window, of all that has this colour in a picture of the model.
fn middle_of(session: &Session, picture: Option<&Handle>, color: [u8; 3]) -> Option<Point> {
    let (preview, Handle::Rgba { width, height, pixels, .. }) = (&session.editor.preview, picture?) else {
        return None;
    };
    let shot = &preview.frame.as_ref()?.shot;
    let is_current = shot.whole.is_some()
        && shot.camera == preview.flight.camera
        && shot.size[0] == preview.size.width.round() as u32;
    let has_color = |pixel: &[u8; 4]| pixel.iter().zip(color).all(|(found, wanted)| found.abs_diff(wanted) <= 4);
    let places = pixels.as_chunks::<4>().0.iter().zip(0..).filter(|(pixel, _)| has_color(pixel));
    let places: Vec<_> =
        places.map(|(_, at)| [(at % width) as f32 / *width as f32, (at / width) as f32 / *height as f32]).collect();
    let mean = |axis: usize| places.iter().map(|place| place[axis]).sum::<f32>() / places.len() as f32;
    let left = if session.editor.tabs.shows_model() { 0.0 } else { WINDOW.width - preview.size.width };
    let middle =
        Point::new(left + mean(0) * preview.size.width, view::BAR + preview::BAR + mean(1) * preview.size.height);
    (is_current && places.len() > 100).then_some(middle)
}

fn in_graph_s_picture(session: &Session, color: [u8; 3]) -> Option<Point> {
    middle_of(session, session.editor.preview.frame.as_ref()?.picture.as_ref(), color)
}

#[track_caller]
fn seen(session: &mut Session, color: [u8; 3]) -> Point {
    session.until(&format!("{color:?} in the model"), |session| in_graph_s_picture(session, color).is_some());
    in_graph_s_picture(session, color).unwrap()
}

#[track_caller]
fn gone(session: &mut Session, color: [u8; 3]) {
    session.until(&format!("{color:?} to go"), |session| in_graph_s_picture(session, color).is_none());
}

fn edit(session: &mut Session, color: [u8; 3], title: &str) {
    let at = seen(session, color);
    session.click(at);
    session.until("its tab", |session| {
        session.editor.tabs.front().is_some_and(|tab| tab.title() == title && tab.built.is_some())
    });
}

fn choose_game(session: &mut Session, game: &str) {
    session.press("G");
    session.enter(game);
}

#[test]
fn a_clicked_surface_opens_its_graph_and_the_edit_shows_in_place() {
    let mut session = on_ship();
    edit(&mut session, RED, "red");
    session.send(Message::set("paint", "b", 0.5));
    seen(&mut session, [102, 0, 0]);
    // The small preview takes clicks too, and keeps the other tab's unsaved edit.
    edit(&mut session, GREEN, "green");
    seen(&mut session, [102, 0, 0]);
    session.click_on("Alone");
    session.shows(GREEN);
    assert!(session.editor.preview.frame.as_ref().unwrap().shot.whole.is_none());
    session.click_on("ship");
    seen(&mut session, [102, 0, 0]);
    assert!(session.find("red, not saved").is_some());
    session.draw();
}

#[test]
fn a_drag_orbits_and_opens_nothing_and_keys_fly() {
    let mut session = on_ship();
    let (at, start) = (seen(&mut session, RED), session.editor.preview.flight.camera);
    session.drag(at, at + Vector::new(40.0, 0.0));
    let camera = session.editor.preview.flight.camera;
    assert_eq!((camera.yaw, camera.target), (start.yaw - 20.0, start.target));
    seen(&mut session, RED);
    assert!(session.editor.tabs.shows_model());

    let eye = |session: &Session| glam::DVec3::from(session.editor.preview.flight.camera.eye());
    let before = eye(&session);
    session.send(Message::Preview(preview::Message::Navigation(Navigation::Fly)));
    session.drag(at, at + Vector::new(40.0, 0.0));
    assert!(eye(&session).distance(before) < 1e-9, "looking round moved the eye");

    let mut press = simulator::press_key(Key::Character("e".into()), None);
    let mut release = simulator::release_key(Key::Character("e".into()));
    for event in [&mut press, &mut release] {
        if let Event::Keyboard(
            keyboard::Event::KeyPressed { physical_key, .. } | keyboard::Event::KeyReleased { physical_key, .. },
        ) = event
        {
            *physical_key = Physical::Code(Code::KeyE);
        }
    }
    session.event(press);
    session.draw();
    session.event(release);
    let flown = eye(&session) - before;
    assert!(flown.z > 0.0 && flown.truncate().length() < 1e-9, "{flown}");
    session.draw();
    assert_eq!(eye(&session) - before, flown);
}

#[test]
fn a_material_is_dragged_to_a_slot_or_a_surface_and_undo_takes_it_back() {
    let mut session = on_ship();
    let (from, to) = (session.find("Hull").unwrap().center(), session.find("Glass").unwrap().center());
    session.drag(from, to);
    assert_eq!(session.read("ship.model.ron"), MODEL.replace("green", "red"));
    session.point(Point::new(5.0, 300.0));
    gone(&mut session, GREEN);
    session.press("Ctrl+Z");
    assert_eq!(session.read("ship.model.ron"), MODEL);

    // The open tab's material lies on the shelf, below its own tab's title.
    let (surface, add) = (seen(&mut session, GREEN), session.find("Add…").unwrap());
    session.drag(Point::new(add.x - 30.0, add.center_y()), surface);
    assert!(seen(&mut session, BLUE).distance(surface) < 2.0);
    assert_eq!(session.read("ship.model.ron"), MODEL.replace("green", "test"));

    session.write("ship.model.ron", &MODEL.replace("stay", "be kept"));
    session.press("Ctrl+Z");
    assert!(session.said().contains("another program") && session.read("ship.model.ron").contains("be kept"));
}

#[test]
fn the_mesh_and_the_materials_reload_and_a_damaged_mesh_keeps_the_picture() {
    let mut session = on_ship();
    session.write("green.mat.ron", &plain(BLUE));
    seen(&mut session, BLUE);
    session.write("ship.obj", &MESH.replace("Glass", "Sail"));
    session.until_shown("Sail");
    assert!(session.find("No material").is_some());
    gone(&mut session, BLUE);
    session.write("ship.obj", "v 0 0 0");
    session.until_shown("ship.obj: The mesh has no triangles");
    seen(&mut session, RED);
    session.write("ship.obj", MESH);
    seen(&mut session, BLUE);
}

#[test]
fn the_list_has_each_slot_s_cost_and_the_game_s_picture_is_beside_the_graph_s() {
    let mut session = on_ship();
    let tiles = r#"Material(version: 1, surface: (lighting: Unlit, texture_size: 64), nodes: { "tiles": Checker() }, output: (color: "tiles"))"#;
    session.write("tiles.mat.ron", tiles);
    session.write("twin.mat.ron", tiles);
    choose_game(&mut session, "quake3");
    session.send(Message::Preview(preview::Message::Compare(Compare::Wipe)));
    session.until("the game's picture", |session| {
        middle_of(session, session.editor.preview.frame.as_ref().and_then(|frame| frame.game.as_ref()), RED).is_some()
    });

    session.write("ship.model.ron", &MODEL.replace("red", "tiles").replace("green", "twin"));
    // Four bytes for each of 64 by 64 texels and a third more for mipmaps, which both slots share.
    session.until_shown("2 slots · 2 passes · 22 KiB");
    assert_eq!(session.texts().iter().filter(|text| *text == "22 KiB").count(), 2);
}

#[test]
fn the_whole_model_is_exported_in_one_step_with_unsaved_edits() {
    let mut session = on_ship();
    edit(&mut session, RED, "red");
    session.send(Message::set("paint", "b", 0.5));
    session.exports(|session| {
        session.click_on("Export model");
        session.enter("morrowind");
        session.enter(session.path("mod"));
    });
    assert_eq!(session.tab().project.target.as_deref(), Some("morrowind"));

    session.press("Ctrl+L");
    session.enter(session.path("mod/meshes/ship.nif"));
    session
        .until("the import", |session| session.editor.models.open().is_some_and(|open| open.project.source.is_some()));
    seen(&mut session, [102, 0, 0]);
    seen(&mut session, GREEN);
}

#[test]
fn one_material_is_exported_on_its_own_part_of_the_mesh() {
    let mut session = on_ship();
    edit(&mut session, RED, "red");
    choose_game(&mut session, "morrowind");
    session.exports(|session| {
        session.press("Ctrl+E");
        session.enter(session.path("mod"));
    });
    let mesh = fourpass_workshop::open_mesh(&session.path("mod/meshes/red.nif"), "").unwrap();
    assert_eq!((mesh.indices.len(), mesh.uv_range()), (6, Some([0.0, 0.0, 0.5, 1.0])));
}

#[test]
fn a_mesh_is_imported_as_a_model_and_a_material_that_is_saved_elsewhere_takes_its_slot_along() {
    let mut session = Session::on(GRAPH);
    session.write("ship.obj", &format!("mtllib ship.mtl\n{MESH}"));
    session.write("ship.mtl", "newmtl Hull\nKd 0.8 0 0\nillum 0\nnewmtl Glass\nKd 0 0.8 0\nillum 0\n");
    session.press("Ctrl+0");
    session.send(Message::open(session.path("ship.obj")));
    session.until_shown("2 slots · choose a game to see their passes");
    session.click_on("Glass");
    session.until("its tab", |session| session.editor.tabs.front().is_some());
    session.press("Ctrl+S");
    session.enter(session.path("window"));
    let saved = session.path("window.mat.ron");
    session.until("the slot", |session| session.editor.models.open().unwrap().file_in(1) == Some(&saved));
    assert!(session.find("In the model").is_some());
}

#[test]
fn the_model_and_its_game_come_back_after_a_restart() {
    let mut session = on_ship();
    choose_game(&mut session, "sc2");
    session.press("Ctrl+Q");
    let mut session = session.restart();
    session.until_shown("Hull");
    assert_eq!(session.editor.models.open().unwrap().project.target.as_deref(), Some("sc2"));
    session.press("Ctrl+W");
    assert!(session.editor.models.open().is_none() && session.tab().title() == "test");
}

#[test]
fn the_browser_lists_models_and_opens_them() {
    let mut session = on_ship();
    session.press("Ctrl+W Ctrl+0");
    session.click_on("Add a folder…");
    session.enter(session.path(""));
    session.until_shown("3 materials and 1 model");
    session.click_on("Models");
    assert!(session.find("1 model").is_some() && session.find("green").is_none());
    session.click_on("ship");
    session.until_shown("Hull");
}

#[test]
fn a_material_that_is_saved_elsewhere_while_alone_takes_its_slot_along() {
    let mut session = on_ship();
    edit(&mut session, RED, "red");
    session.click_on("Alone");
    session.send(Message::set("paint", "b", 0.5));
    session.press("Ctrl+Shift+S");
    session.enter(session.path("dark"));
    session.until("the slot", |session| session.read("ship.model.ron") == MODEL.replace("red", "dark"));
    session.click_on("ship");
    seen(&mut session, [102, 0, 0]);
}

#[test]
fn the_end_of_an_export_is_not_applied_to_a_model_that_was_opened_meanwhile() {
    let mut session = on_ship();
    session.write("boat.model.ron", MODEL);
    choose_game(&mut session, "morrowind");
    session.until("the model to be read", |session| !session.editor.models.is_reading());
    // No report is taken in before the other model is open.
    session.send(Message::Models(models::Message::Folder(session.path("mod"))));
    let project = session.editor.models.open().unwrap().project.clone();
    let boat =
        crate::store::desk::OpenTab { file: session.path("boat.model.ron"), project, is_front: true, entered_by: None };
    session.send(Message::Models(models::Message::Recalled(Box::new(boat))));
    session.until("the export", |session| session.said().starts_with("Exported ship"));
    seen(&mut session, RED);
    assert!(session.editor.models.open().unwrap().exported.is_none());

    session.send(Message::Models(models::Message::Replace(session.path("ship.model.ron"))));
    assert!(!session.editor.models.holds_window(), "the answer for the ship exports the boat");
}

#[test]
fn an_unsaved_edit_shows_in_the_model_though_its_tab_has_not_been_drawn() {
    let mut session = on_ship();
    edit(&mut session, RED, "red");
    let id = session.tab().id();
    session.click_on("ship");
    let tab = session.editor.tabs.get_mut(id).unwrap();
    tab.edit(crate::tab::Change::Value, |document| document.set("paint", "b", 0.5)).unwrap();
    session.send(Message::Ignored);
    seen(&mut session, [102, 0, 0]);
}

#[test]
fn an_unsaved_edit_of_a_subgraph_shows_in_the_slots_that_use_it() {
    let mut session = on_ship();
    let user = r#"Material(version: 1, surface: (lighting: Unlit, double_sided: true),
        nodes: { "part": Subgraph(file: "test.mat.ron") }, output: (color: "part"))"#;
    session.write("green.mat.ron", user);
    seen(&mut session, BLUE);
    session.send(Message::Fronted(Some(session.editor.tabs.all()[0].id())));
    session.send(Message::set("paint", "b", 0.5));
    session.click_on("ship");
    seen(&mut session, [0, 0, 102]);
}
