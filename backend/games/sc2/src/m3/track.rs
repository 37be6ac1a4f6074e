//! Keys over a loop.

/// One to four numbers. A colour is RGBA in 0..1.
pub type Numbers = Vec<f32>;

#[derive(Clone, Debug, PartialEq)]
pub struct Track {
    /// Each key holds until the next.
    pub steps: bool,
    /// Of the loop, in milliseconds.
    pub length: u32,
    /// In order of time, and never empty.
    pub keys: Vec<(u32, Numbers)>,
}

impl Track {
    /// Within one loop. The first and last keys hold outside the keys.
    fn at(&self, time: u32) -> Numbers {
        let next = self.keys.partition_point(|key| key.0 <= time);
        let (start, from) = &self.keys[next.saturating_sub(1)];
        let Some((end, to)) = self.keys.get(next).filter(|_| next > 0 && !self.steps) else { return from.clone() };
        let share = (time - start) as f32 / (end - start) as f32;
        from.iter().zip(to).map(|(from, to)| from + (to - from) * share).collect()
    }

    /// The same motion over `times` loops.
    pub fn repeated(&self, times: u32) -> Self {
        if times == 1 {
            return self.clone();
        }
        let length = self.length;
        let mut once = vec![(0, self.at(0))];
        once.extend(self.keys.iter().filter(|key| (1..length).contains(&key.0)).cloned());
        if !self.steps && once[once.len() - 1].0 < length - 1 && self.at(length) != self.at(0) {
            once.push((length - 1, self.at(length - 1)));
        }
        let shifted = |i| once.iter().map(move |(time, value)| (time + i * length, value.clone()));
        let keys = (0..times).flat_map(shifted).chain([(length * times, self.at(length))]).collect();
        Self { steps: self.steps, length: length * times, keys }
    }

    /// Whether both draw the same, as near as fitting keys can tell.
    pub fn is_like(&self, other: &Self) -> bool {
        let mut times = self.keys.iter().chain(&other.keys).flat_map(|key| [key.0.saturating_sub(1), key.0]);
        let is_near = |time| self.at(time).iter().zip(other.at(time)).all(|(a, b)| (a - b).abs() < 2e-3);
        self.length == other.length && times.all(is_near)
    }
}
