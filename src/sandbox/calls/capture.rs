//! Keeps the two ends of a program's output in bounded memory.

#[derive(Debug)]
pub struct Capture {
    /// The first `keep` bytes, then at least the last `keep`.
    bytes: Vec<u8>,
    keep: usize,
    total: u64,
}

impl Capture {
    pub fn new(keep: usize) -> Self {
        Self { bytes: Vec::new(), keep, total: 0 }
    }

    pub fn push(&mut self, chunk: &[u8]) {
        self.total += chunk.len() as u64;
        self.bytes.extend_from_slice(chunk);
        if self.bytes.len() > 3 * self.keep {
            self.bytes.drain(self.keep..self.bytes.len() - self.keep);
        }
    }

    pub fn total(&self) -> u64 {
        self.total
    }

    pub fn is_whole(&self) -> bool {
        self.total == self.bytes.len() as u64
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_output_loses_only_its_middle() {
        let mut capture = Capture::new(2);
        capture.push(b"abcdef");
        assert!(capture.is_whole());
        capture.push(b"ghij");
        assert_eq!((capture.is_whole(), capture.total()), (false, 10));
        assert_eq!(capture.into_bytes(), b"abij");
    }
}
