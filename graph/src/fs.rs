//! Reading text, and replacing files so that a failure leaves the old ones whole.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::Diagnostic;

/// Reads a UTF-8 file, or a UTF-16 one that starts with a byte-order mark.
pub fn read_text(path: &Path, max_bytes: u64) -> Result<String, Diagnostic> {
    let fail = |cause: String| Diagnostic::error(cause).in_file(path);
    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(max_bytes + 1).read_to_end(&mut bytes))
        .map_err(|cause| fail(format!("cannot read the file: {cause}")))?;
    if bytes.len() as u64 > max_bytes {
        return Err(fail(format!("the file is larger than the limit of {} MiB", max_bytes >> 20)));
    }
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    if malformed {
        let before = text.split(char::REPLACEMENT_CHARACTER).next().unwrap_or_default();
        let line = before.matches('\n').count() + 1;
        return Err(fail("this is not UTF-8 text".into()).at_line(line).with_help("save the file as UTF-8"));
    }
    Ok(text.into_owned())
}

/// Replaces one file atomically, making its folder if need be.
pub fn write(path: &Path, bytes: &[u8]) -> Result<(), Diagnostic> {
    Staged::new(path, bytes)?.commit()
}

/// A file written in full beside its destination. Staging every file of a set before committing any
/// means that a full disk changes none of them.
pub struct Staged {
    temporary: TempPath,
    destination: PathBuf,
}

impl Staged {
    pub fn new(path: &Path, bytes: &[u8]) -> Result<Self, Diagnostic> {
        // Through a symbolic link, it is the linked file that the user means.
        let destination = std::fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let stage = || -> io::Result<TempPath> {
            let folder = std::path::absolute(&destination)?.with_file_name("");
            std::fs::create_dir_all(&folder)?;
            let mut file = tempfile::Builder::new()
                .prefix(".fourpass-")
                .make_in(folder, |name| std::fs::File::create_new(name))?;
            if let Ok(old) = std::fs::metadata(&destination) {
                if !old.is_file() {
                    return Err(io::Error::other("it exists and is not an ordinary file"));
                }
                file.as_file().set_permissions(old.permissions())?;
            }
            file.write_all(bytes)?;
            file.as_file().sync_data()?;
            Ok(file.into_temp_path())
        };
        let temporary = stage().map_err(|cause| cannot_write(path, cause))?;
        Ok(Self { temporary, destination })
    }

    pub fn commit(self) -> Result<(), Diagnostic> {
        self.temporary.persist(&self.destination).map_err(|failure| cannot_write(&self.destination, failure.error))
    }
}

fn cannot_write(path: &Path, cause: io::Error) -> Diagnostic {
    Diagnostic::error(format_args!("cannot write the file: {cause}")).in_file(path)
}
