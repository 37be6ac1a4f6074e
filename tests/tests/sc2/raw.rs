//! A model's bytes, read by the offsets in the format's description and with no help from our reader.

pub const DIFFUSE: usize = 0;
pub const DECAL: usize = 1;
pub const SPECULAR: usize = 2;
pub const GLOSS: usize = 3;
pub const EMISSIVE: usize = 4;
pub const ENVIRONMENT: usize = 6;
pub const MASK: usize = 7;
pub const ALPHA: usize = 8;
pub const NORMAL: usize = 10;

/// Positions are in the file. Materials are version 18, and layers version 25.
#[derive(Clone)]
pub struct Raw(pub Vec<u8>);

impl Raw {
    pub fn word(&self, at: usize) -> usize {
        u32::from_le_bytes(self.0[at..at + 4].try_into().unwrap()) as usize
    }

    pub fn set(&mut self, at: usize, word: usize) {
        self.0[at..at + 4].copy_from_slice(&(word as u32).to_le_bytes());
    }

    #[track_caller]
    pub fn assert_floats(&self, at: usize, wanted: &[f32]) {
        let got: Vec<_> = (0..wanted.len()).map(|i| f32::from_bits(self.word(at + 4 * i) as u32)).collect();
        assert!(got.iter().zip(wanted).all(|(got, wanted)| (got - wanted).abs() < 2e-3), "{got:?}, not {wanted:?}");
    }

    pub fn chunks(&self) -> usize {
        self.word(8)
    }

    pub fn entry(&self, index: usize) -> usize {
        self.word(4) + 16 * index
    }

    /// The tag, count and version of a chunk, and its bytes with their padding.
    pub fn chunk(&self, index: usize) -> ([usize; 3], &[u8]) {
        let entry = self.entry(index);
        let end = if index + 1 == self.chunks() { self.word(4) } else { self.word(entry + 20) };
        ([0, 8, 12].map(|at| self.word(entry + at)), &self.0[self.word(entry + 4)..end])
    }

    /// Where the reference at `at` leads.
    pub fn follow(&self, at: usize) -> usize {
        self.word(self.entry(self.word(at + 4)) + 4)
    }

    /// Each record of the reference at `at`.
    pub fn each(&self, at: usize, size: usize) -> Vec<usize> {
        (0..self.word(at)).map(|i| self.follow(at) + i * size).collect()
    }

    pub fn text(&self, at: usize) -> String {
        self.each(at, 1).into_iter().map(|at| char::from(self.0[at])).take_while(|&letter| letter != '\0').collect()
    }

    pub fn model(&self) -> usize {
        self.follow(12)
    }

    pub fn material(&self) -> usize {
        self.follow(self.model() + 312)
    }

    pub fn layer_ref(&self, slot: usize) -> usize {
        self.material() + 52 + 12 * slot
    }

    pub fn layer(&self, slot: usize) -> usize {
        self.follow(self.layer_ref(slot))
    }

    pub fn path(&self, slot: usize) -> String {
        self.text(self.layer(slot) + 4)
    }

    /// For each sequence, the times of the keys that move the field at `at`, and where their values are.
    pub fn keys(&self, at: usize) -> Vec<Option<(Vec<usize>, usize)>> {
        let words = |at| self.each(at, 4).into_iter().map(|at| self.word(at)).collect::<Vec<_>>();
        let in_collection = |index: usize| {
            let collection = self.each(self.model() + 28, 204)[index];
            let track =
                words(collection + 32)[words(collection + 20).iter().position(|&id| id == self.word(at + 4))?];
            let track = self.each(collection + 48 + 12 * (track >> 16), 32)[track & 0xFFFF];
            Some((words(track), self.follow(track + 20)))
        };
        self.each(self.model() + 40, 24)
            .into_iter()
            .map(|group| words(group + 12).into_iter().find_map(in_collection))
            .collect()
    }

    /// Adds a chunk like `like`, and returns its index.
    fn append(&mut self, like: usize, count: usize, mut bytes: Vec<u8>) -> usize {
        let (start, index, ([tag, _, version], _)) = (self.word(4), self.chunks(), self.chunk(like));
        bytes.resize(bytes.len().next_multiple_of(16), 0xAA);
        self.set(4, start + bytes.len());
        self.set(8, index + 1);
        self.0.splice(start..start, bytes);
        self.0.extend([tag, start, count, version].into_iter().flat_map(|word| (word as u32).to_le_bytes()));
        index
    }

    /// Adds a copy of the first record to an array, with another name at `name_at`, and returns where the copy is.
    pub fn duplicate(&mut self, at: usize, size: usize, name_at: usize, name: &str) -> usize {
        let (first, count) = (self.follow(at), self.word(at) + 1);
        let records = [&self.0[first..][..size * (count - 1)], &self.0[first..][..size]].concat();
        let text = self.append(self.word(first + name_at + 4), name.len() + 1, format!("{name}\0").into_bytes());
        let array = self.append(self.word(at + 4), count, records);
        // The old array would seem to be a further owner of what it refers to.
        self.0[first..][..size * (count - 1)].fill(0);
        self.set(at, count);
        self.set(at + 4, array);
        let copy = self.follow(at) + size * (count - 1);
        self.set(copy + name_at, name.len() + 1);
        self.set(copy + name_at + 4, text);
        copy
    }
}
