use super::session::{GRAPH, GRAPH_COLOR, Session};

fn save_in(session: &mut Session, folder: &str) {
    session.editor.status.clear();
    session.click_on("Save…");
    session.enter(session.path(folder));
}

fn saved(session: &mut Session) {
    session.until("the images", |session| session.said().starts_with("Saved"));
}

#[track_caller]
fn has_pixel(session: &Session, name: &str, (x, y): (u32, u32), color: [u8; 3]) {
    let found = image::open(session.path(name)).unwrap().to_rgb8().get_pixel(x, y).0;
    assert!(found.iter().zip(color).all(|(found, wanted)| found.abs_diff(wanted) <= 1), "{name}: {found:?}");
}

#[test]
fn maps_and_nodes_are_saved_and_listed_and_replacing_them_asks() {
    let outputs = r#"(color: "mixed", alpha: 0.2, normal: (0.6, 0.0, 0.8))"#;
    let mut session = Session::on(&GRAPH.replace(r#"(color: "mixed")"#, outputs));
    session.press("Ctrl+B");
    save_in(&mut session, "maps");
    saved(&mut session);
    has_pixel(&session, "maps/test_color.png", (1023, 1023), GRAPH_COLOR);
    has_pixel(&session, "maps/test_alpha.png", (0, 0), [51; 3]);
    has_pixel(&session, "maps/test_normal.png", (0, 0), [204, 128, 230]);
    assert!(session.find("Wrote 3 files").is_some() && session.find("test_normal.png").is_some());

    session.write("maps/test_tint.tga", "precious");
    session.select(&["tint"]);
    session.press("V Ctrl+B");
    session.click_on("TGA");
    save_in(&mut session, "maps");
    assert_eq!(session.read("maps/test_tint.tga"), "precious");
    session.click_on("Replace");
    saved(&mut session);
    has_pixel(&session, "maps/test_tint.tga", (0, 0), [204, 102, 0]);
    assert!(session.find("Wrote 1 file").is_some());
}

#[test]
fn the_height_that_the_normal_is_made_from_is_saved_as_a_map() {
    let nodes = r#""level": Multiply(a: 0.8, b: 0.5), "relief": NormalFromHeight(height: "level")"#;
    let mut session =
        Session::on(&format!(r#"Material(version: 1, nodes: {{ {nodes} }}, output: (normal: "relief"))"#));
    session.press("Ctrl+B");
    save_in(&mut session, "maps");
    saved(&mut session);
    has_pixel(&session, "maps/test_height.png", (0, 0), [102; 3]);
}

#[test]
fn an_animation_is_saved_as_a_sheet_of_frames() {
    let rising =
        r#"Material(version: 1, nodes: { "rise": Wave(shape: Sawtooth, frequency: 0.5) }, output: (color: "rise"))"#;
    let mut session = Session::on(rising);
    session.press("Ctrl+B");
    session.click_on("A sheet");
    let Some(crate::popup::Popup::Images(dialog, _)) = &mut session.editor.popup else { panic!("no dialog") };
    dialog.format.size = [32; 2];
    save_in(&mut session, "frames");
    saved(&mut session);
    // Sixteen frames at eight a second are one whole rise, in four rows of four.
    has_pixel(&session, "frames/test_color.png", (0, 0), [0; 3]);
    has_pixel(&session, "frames/test_color.png", (0, 32), [64; 3]);
    has_pixel(&session, "frames/test_color.png", (127, 127), [239; 3]);
}

#[test]
fn the_size_of_exported_textures_is_chosen_beside_the_files() {
    let mut session = Session::on(r#"Material(version: 1, nodes: { "tiles": Checker() }, output: (color: "tiles"))"#);
    session.press("G");
    session.enter("celestial");
    session.click_on("Files");
    let list = session.find("Textures").unwrap().center() + iced::Vector::new(90.0, 0.0);
    session.one_step(|session| {
        session.click(list);
        // The list opens upwards, since it stands at the foot of the window. Its last row is the largest size.
        session.point(list - iced::Vector::new(0.0, 24.0 * 3.0));
        session.click(list - iced::Vector::new(0.0, 24.0 * 3.0));
    });
    let side = session.document().surface().texture_size().unwrap();
    session.exports(|session| {
        session.press("Ctrl+E");
        session.enter(session.path("game"));
    });
    let (texture, _) =
        session.tab().receipt.as_ref().unwrap().files.iter().find(|(name, _)| name.ends_with(".tga")).unwrap();
    assert_eq!(image::image_dimensions(session.path("game").join(texture)).unwrap(), (side, side));
}

#[test]
fn a_selected_node_does_not_untick_the_maps_and_an_unused_alpha_is_left_out() {
    let mut session = Session::on(&GRAPH.replace("a: (0.8, 0.4, 0.0)", "a: (0.8, 0.4, 0.0, 0.5)"));
    session.select(&["tint"]);
    session.press("Ctrl+B");
    assert!(session.find("Alpha").is_some() && session.find("Node: tint").is_some());
    let Some(crate::popup::Popup::Images(dialog, _)) = &mut session.editor.popup else { panic!("no dialog") };
    dialog.update(crate::popup::images::Message::Named("wall".to_owned()));
    save_in(&mut session, "maps");
    saved(&mut session);
    assert!(session.find("Wrote 1 file").is_some() && session.path("maps/wall_color.png").exists());
}

#[test]
fn a_material_remembers_how_its_images_were_saved_across_a_restart() {
    let mut session = Session::on(&GRAPH.replace(r#"(color: "mixed")"#, r#"(color: "mixed", normal: (0, 0, 1))"#));
    session.press("Ctrl+B");
    session.click_on("Normal");
    session.click_on("TGA");
    let Some(crate::popup::Popup::Images(dialog, _)) = &mut session.editor.popup else { panic!("no dialog") };
    dialog.update(crate::popup::images::Message::Named("wall".to_owned()));
    dialog.update(crate::popup::images::Message::AddedNode("tint".to_owned()));
    save_in(&mut session, "maps");
    saved(&mut session);
    std::fs::remove_dir_all(session.path("maps")).unwrap();
    std::fs::create_dir(session.path("maps")).unwrap();
    session.press("Ctrl+Q");
    session.until("the end", |session| session.has_exited);

    let mut session = session.restart();
    session.select(&["tint"]);
    session.press("F2");
    session.enter("warm");
    session.press("Escape");
    session.press("Ctrl+B");
    session.click_on("Save…");
    session.press("Enter");
    saved(&mut session);
    let files: Vec<_> = session.tab().receipt.as_ref().unwrap().files.iter().map(|(name, _)| &**name).collect();
    assert_eq!(files, ["wall_color.tga", "wall_warm.tga"]);
    has_pixel(&session, "maps/wall_warm.tga", (0, 0), [204, 102, 0]);
}
