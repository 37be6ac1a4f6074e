//! A private X server, and a hand on its mouse and keyboard.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use crate::{Folder, Run, fourpass};

/// A process that is killed when this is dropped.
pub struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

pub struct Desktop {
    pub home: Folder,
    display: String,
    server: Child,
}

impl Drop for Desktop {
    fn drop(&mut self) {
        // Unlike a kill, this lets the server remove its socket.
        _ = Command::new("sh").args(["-c", "kill \"$0\"", &self.server.id().to_string()]).status();
        _ = self.server.wait();
    }
}

#[track_caller]
pub fn wait_for(what: &str, mut is_done: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_done() {
        assert!(start.elapsed() < Duration::from_secs(60), "still waiting for {what}");
        std::thread::sleep(Duration::from_millis(40));
    }
}

impl Desktop {
    pub fn start() -> Self {
        let arguments = "-displayfd 1 -noreset -nolisten tcp -screen 0 1280x720x24".split(' ');
        let mut server = Command::new("Xvfb")
            .args(arguments)
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .expect("Xvfb is installed");
        let number = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { home: Folder::default(), display: format!(":{number}"), server }
    }

    /// Starts the editor, and gives it the keyboard: there is no window manager to do so.
    pub fn launch(&self, variables: &[(&str, &str)]) -> Running {
        let mut command = fourpass();
        command.env("DISPLAY", &self.display).env_remove("WAYLAND_DISPLAY").env("WINIT_X11_SCALE_FACTOR", "1");
        for name in ["XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_RUNTIME_DIR"] {
            command.env(name, self.home.path("user"));
        }
        let editor = Running(command.envs(variables.iter().copied()).current_dir(self.home.path("")).spawn().unwrap());
        let search = "search --onlyvisible --name Fourpass$ windowfocus --sync";
        wait_for("the window", || self.tool("xdotool", search).code == Some(0));
        editor
    }

    fn tool(&self, program: &str, arguments: &str) -> Run {
        Run::of(Command::new(program).args(arguments.split(' ')).env("DISPLAY", &self.display).env("LC_ALL", "C.UTF-8"))
    }

    pub fn xdotool(&self, arguments: &str) -> String {
        self.tool("xdotool", arguments).ok().stdout
    }

    /// Types a line with no blanks in it, and presses Enter.
    pub fn enter(&self, text: &str) {
        self.xdotool(&format!("type {text}"));
        self.xdotool("key Return");
    }

    pub fn pixel(&self, (x, y): (u32, u32)) -> [u8; 3] {
        let text = self
            .tool("import", &format!("-silent -window root -crop 1x1+{x}+{y} -depth 8 -compress none ppm:-"))
            .ok()
            .stdout;
        let numbers: Vec<u8> = text.split_whitespace().skip(4).map(|number| number.parse().unwrap()).collect();
        numbers.try_into().unwrap()
    }

    #[track_caller]
    pub fn wait_for_pixel(&self, at: (u32, u32), color: [u8; 3]) {
        wait_for(&format!("{color:?} at {at:?}"), || {
            self.pixel(at).iter().zip(color).all(|(found, wanted)| found.abs_diff(wanted) <= 2)
        });
    }

    #[track_caller]
    pub fn wait_for_title(&self, title: &str) {
        wait_for(title, || self.xdotool("getwindowfocus getwindowname").starts_with(title));
    }

    /// Does something, and waits until it shows at a place on the screen.
    #[track_caller]
    pub fn change(&self, at: (u32, u32), act: impl FnOnce()) {
        let before = self.pixel(at);
        act();
        wait_for(&format!("a change at {at:?}"), || self.pixel(at) != before);
    }
}
