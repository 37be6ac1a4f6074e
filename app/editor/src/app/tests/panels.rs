use std::time::Duration;

use fourpass_graph::Choice;
use iced::{Point, Vector};

use super::session::{GRAPH, GRAPH_COLOR, Session};
use crate::command::{Menu, TABLE};

#[test]
fn every_command_is_in_a_menu_and_no_key_is_taken_twice() {
    let mut it = Session::on(GRAPH);
    for &menu in Menu::ALL {
        it.click_on(menu.word());
        TABLE
            .iter()
            .filter(|row| row.menu == menu)
            .for_each(|row| assert!(it.find(row.label).is_some(), "{}", row.label));
        it.press("Escape");
    }
    let mut keys: Vec<_> = TABLE.iter().flat_map(|row| row.keys).collect();
    keys.sort();
    assert_eq!(keys.windows(2).find(|pair| pair[0] == pair[1]), None);
    it.press("F1");
    assert!(it.find("Delete and reconnect").is_some());
}

#[test]
fn menus_and_the_palette_run_commands() {
    let mut it = Session::on(GRAPH);
    it.drag_with(iced::mouse::Button::Right, it.header("tint"), it.header("tint"));
    it.one_step(|it| it.click_on("Connect to output"));
    assert_eq!(it.shown(), Some("tint"));
    it.press("Ctrl+P");
    it.one_step(|it| it.enter("arrange"));
    assert!(it.card("tint").bounds.x < it.card(fourpass_graph::OUTPUT).bounds.x);
}

#[test]
fn the_preview_orbits_scrubs_and_shows_channels() {
    let mut it = Session::on(&GRAPH.replace("x: 0.25, ", "shape: Sawtooth, frequency: 0.2, "));
    let (slider, view) = (Point::new(1090.0, 335.0), Point::new(1090.0, 200.0));
    it.drag(view, view + Vector::new(-60.0, 0.0));
    it.until("the orbit", |it| {
        it.editor.preview.frame.as_ref().is_some_and(|frame| (frame.shot.camera.yaw - 30.0).abs() < 0.01)
    });
    it.drag(slider, slider - Vector::new(300.0, 0.0));
    assert!(!it.editor.preview.clock.is_running());
    it.shows([204, 102, 0]);
    it.click_on("2D");
    it.click_on("G");
    it.shows([102, 102, 102]);
    it.draw();
}

#[test]
fn a_still_material_asks_nothing_more_of_the_workers() {
    let mut it = Session::on(GRAPH);
    it.shows(GRAPH_COLOR);
    it.until("a thumbnail on every node", |it| it.tab().thumbnails.len() == 5);
    assert!(it.editor.preview.clock.is_running());
    assert!((0..10).any(|_| it.reports_in(Duration::from_millis(400)) == 0));
}

#[test]
fn the_shader_is_copied() {
    let mut it = Session::on(GRAPH);
    it.click_on("Shader");
    it.until("the shader", |it| !it.editor.drawer.listing.text.is_empty());
    it.click_on("Copy");
    assert!(it.clipboard.unwrap().contains("@fragment"));
}

#[test]
fn the_start_page_searches_and_opens() {
    let mut it = Session::on(GRAPH);
    it.click_on("Start");
    it.click(Point::new(1150.0, 70.0));
    it.type_in("lav");
    assert!(it.find("Harbour water").is_none());
    it.click_on("Lava");
    it.until("the sample", |it| it.editor.tabs.front().is_some_and(|tab| tab.title() == "lava"));
    it.press("Ctrl+R");
    it.enter("test");
    assert_eq!((it.tab().title().as_str(), it.editor.tabs.all().len()), ("test", 2));
}

#[test]
fn a_mesh_file_takes_the_place_of_the_sphere() {
    let mut it = Session::on(GRAPH);
    it.shows(GRAPH_COLOR);
    // Two slivers with a gap in the middle, where the backdrop shows.
    it.write("gap.obj", "v -9 0 -9\nv -8 0 -9\nv -9 1 -9\nv 9 0 9\nv 8 0 9\nv 9 1 9\nf 1 2 3\nf 4 5 6\n");
    it.send(crate::Message::open(it.path("gap.obj")));
    it.shows([20, 22, 27]);
}
