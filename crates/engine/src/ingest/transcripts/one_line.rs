//! Reads a JSON document as one line. Its line breaks can only be white space.

use std::io::{self, Read};

pub(super) struct OneLine<R>(pub R);

impl<R: Read> Read for OneLine<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.0.read(buffer)?;
        buffer[..read].iter_mut().filter(|byte| **byte == b'\n').for_each(|byte| *byte = b' ');
        Ok(read)
    }
}
