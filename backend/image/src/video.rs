//! Video frames, through the `ffmpeg` program.

use std::ffi::OsString;
use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};

use fourpass_graph::Diagnostic;
use image::RgbaImage;

use crate::decode::{check_size, damaged};

pub const MAX_VIDEO_FRAMES: usize = 2048;
const MAX_VIDEO_BYTES: u64 = 1 << 30;

/// Every frame of a video file.
pub fn decode_video(path: &Path) -> Result<Vec<RgbaImage>, Diagnostic> {
    // With this prefix and protocol list, no file name or playlist can pass for an option or an address.
    let mut input = OsString::from("file:");
    input.push(path);
    let mut child = Command::new("ffmpeg")
        .args(["-v", "fatal", "-nostdin", "-protocol_whitelist", "file", "-i"])
        .arg(input)
        .args(["-map", "0:v:0", "-frames:v", &(MAX_VIDEO_FRAMES + 1).to_string()])
        .args(["-f", "image2pipe", "-c:v", "pam", "-pix_fmt", "rgba", "-"])
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .map_err(|cause| {
            Diagnostic::error(format_args!("video needs the `ffmpeg` program, which could not be run: {cause}"))
                .with_help("install ffmpeg and put it on the PATH")
        })?;
    let mut bytes = Vec::new();
    let read = child.stdout.take().map(|pipe| pipe.take(MAX_VIDEO_BYTES + 1).read_to_end(&mut bytes));
    // Its pipe is closed now, so it ends even if it had more to say.
    let status = child.wait().map_err(damaged)?;
    read.transpose().map_err(damaged)?;
    let too_long = || {
        let gib = MAX_VIDEO_BYTES >> 30;
        Diagnostic::error(format_args!(
            "the video is past the limit of {MAX_VIDEO_FRAMES} frames or {gib} GiB of pixels"
        ))
    };
    if bytes.len() as u64 > MAX_VIDEO_BYTES {
        return Err(too_long());
    }
    let frames = split_frames(&bytes).filter(|_| status.success()).ok_or_else(|| damaged("ffmpeg cannot read it"))?;
    check_size(frames[0].width(), frames[0].height())?;
    if frames.len() > MAX_VIDEO_FRAMES { Err(too_long()) } else { Ok(frames) }
}

/// Each frame comes after the same short text header.
fn split_frames(bytes: &[u8]) -> Option<Vec<RgbaImage>> {
    const END: &[u8] = b"ENDHDR\n";
    let header_size = bytes.windows(END.len()).position(|window| window == END)? + END.len();
    let header = std::str::from_utf8(&bytes[..header_size]).ok()?;
    let number = |key| header.lines().find_map(|line| line.strip_prefix(key))?.parse::<u32>().ok();
    let (width, height) = (number("WIDTH ")?, number("HEIGHT ")?);
    let frames = bytes.chunks(header_size + width as usize * height as usize * 4);
    frames.map(|frame| RgbaImage::from_raw(width, height, frame.get(header_size..)?.to_vec())).collect()
}
