//! The preview's clock.

use std::time::Instant;

pub struct Clock {
    /// The time when it was last started, stopped or set.
    seconds: f64,
    running_since: Option<Instant>,
}

impl Default for Clock {
    fn default() -> Self {
        Self { seconds: 0.0, running_since: Some(Instant::now()) }
    }
}

impl Clock {
    pub fn now(&self) -> f64 {
        self.seconds + self.running_since.map_or(0.0, |since| since.elapsed().as_secs_f64())
    }

    pub fn is_running(&self) -> bool {
        self.running_since.is_some()
    }

    pub fn set(&mut self, seconds: f64, is_running: bool) {
        *self = Self { seconds, running_since: is_running.then(Instant::now) };
    }
}
