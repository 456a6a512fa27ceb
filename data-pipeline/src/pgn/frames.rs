//! Decoding zstd, several frames at once where the file allows it.
//!
//! `pzstd`, which makes Lichess's archives, writes independent frames of 32 MiB of text, each after a
//! skippable frame that gives its size. At the first byte that is not like that, or is damaged or
//! missing, the ordinary decoder takes over, and is the one to say what is wrong.

use std::collections::VecDeque;
use std::io::{self, BufRead, Cursor, Read};
use std::mem;

use rayon::prelude::*;

/// The magic number of a skippable frame, and the length of the size that follows.
const SIZE_MARK: [u8; 8] = [0x50, 0x2a, 0x4d, 0x18, 4, 0, 0, 0];
const HEADER_BYTES: usize = SIZE_MARK.len() + 4;
/// Before or after decoding.
const MAX_FRAME_BYTES: u64 = 40 << 20;
/// So many give text faster than one thread can cut it into games.
const MAX_FRAMES_AT_ONCE: usize = 8;
/// That of `zstd --long=31`, the most there is. The decoder takes only the memory that a file asks for.
const MAX_WINDOW_LOG: u32 = if usize::BITS < 64 { 30 } else { 31 };

pub struct Frames<'a, R> {
    decoded: VecDeque<Cursor<Vec<u8>>>,
    rest: Rest<'a, R>,
}

enum Rest<'a, R> {
    Sized(R),
    Ordinary(Box<dyn Read + Send + 'a>),
}

impl<'a, R: BufRead + Send + 'a> Frames<'a, R> {
    pub fn new(stream: R) -> Self {
        Self { decoded: VecDeque::new(), rest: Rest::Sized(stream) }
    }

    fn decode_more(&mut self) -> io::Result<()> {
        let Rest::Sized(mut stream) = mem::replace(&mut self.rest, Rest::Ordinary(Box::new(io::empty()))) else {
            return Ok(());
        };
        let (mut frames, mut odd) = (Vec::new(), None);
        while odd.is_none() && frames.len() < rayon::current_num_threads().min(MAX_FRAMES_AT_ONCE) {
            let mut frame = Vec::new();
            if read_frame(&mut stream, &mut frame)? { frames.push(frame) } else { odd = Some(frame) }
        }
        let texts: Vec<_> = frames.par_iter().map(|frame| decode(&frame[HEADER_BYTES..])).collect();
        self.decoded = texts.into_iter().map_while(|text| text.map(Cursor::new)).collect();

        let undecoded = frames[self.decoded.len()..].iter().chain(&odd).flatten().copied().collect::<Vec<u8>>();
        if !undecoded.is_empty() {
            let mut decoder = zstd::Decoder::with_buffer(Cursor::new(undecoded).chain(stream))?;
            decoder.window_log_max(MAX_WINDOW_LOG)?;
            self.rest = Rest::Ordinary(Box::new(decoder));
        } else if odd.is_none() {
            self.rest = Rest::Sized(stream);
        }
        Ok(())
    }
}

/// Says whether what it has read into `frame` is a whole frame with its header.
fn read_frame(stream: &mut impl Read, frame: &mut Vec<u8>) -> io::Result<bool> {
    stream.take(HEADER_BYTES as u64).read_to_end(frame)?;
    let size = frame.strip_prefix(&SIZE_MARK).and_then(|size| size.try_into().ok()).map(u32::from_le_bytes);
    let Some(size) = size.map(u64::from).filter(|&size| size <= MAX_FRAME_BYTES) else { return Ok(false) };
    frame.reserve_exact(size as usize);
    let found = stream.take(size).read_to_end(frame)? as u64;
    if found == 0 && size > 0 {
        // The ordinary decoder takes a header for a whole frame. With this it sees that one is missing.
        frame.push(zstd::zstd_safe::MAGICNUMBER.to_le_bytes()[0]);
    }
    Ok(found == size)
}

fn decode(frame: &[u8]) -> Option<Vec<u8>> {
    zstd::bulk::decompress(frame, MAX_FRAME_BYTES as usize).ok()
}

impl<'a, R: BufRead + Send + 'a> Read for Frames<'a, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match (self.decoded.front_mut(), &mut self.rest) {
                (Some(text), _) if text.position() < text.get_ref().len() as u64 => return text.read(buffer),
                (Some(_), _) => drop(self.decoded.pop_front()),
                (None, Rest::Ordinary(decoder)) => return decoder.read(buffer),
                (None, Rest::Sized(_)) => self.decode_more()?,
            }
        }
    }
}
