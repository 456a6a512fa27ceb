//! Small adapters for streams of bytes.

use std::io::{self, Cursor, ErrorKind, Read};

/// The first `count` bytes, and the stream as it was. An error is kept until the stream gets there again,
/// so that whatever comes before it is read.
pub fn peek(mut stream: impl Read, count: usize) -> (Vec<u8>, impl Read) {
    let mut start = Vec::new();
    let failure = stream.by_ref().take(count as u64).read_to_end(&mut start).err();
    (start.clone(), Cursor::new(start).chain(Failing(failure)).chain(stream))
}

/// A stream that has more to come, so that its end is an early one.
pub fn unfinished(stream: impl Read) -> impl Read {
    stream.chain(Failing(Some(ErrorKind::UnexpectedEof.into())))
}

/// Gives its error, or else nothing.
struct Failing(Option<io::Error>);

impl Read for Failing {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        self.0.as_ref().map_or(Ok(0), |failure| Err(io::Error::new(failure.kind(), failure.to_string())))
    }
}

/// A stream, and a function that is told the size of each read and may refuse it.
pub struct Watched<R, F: FnMut(u64) -> io::Result<()>>(pub R, pub F);

impl<R: Read, F: FnMut(u64) -> io::Result<()>> Read for Watched<R, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        self.1(count as u64).and(Ok(count))
    }
}
