//! A parser of ours, as the fuzzer and the tests of its bounds see it.

pub struct Parser {
    pub name: &'static str,
    pub read: fn(&[u8]) -> Result<(), String>,
    /// Sound input, from which the fuzzer starts.
    pub samples: fn() -> Vec<Vec<u8>>,
    /// Oversized and deep input, each with words of its refusal.
    pub monsters: &'static [(Make, &'static str)],
}

pub type Make = fn() -> Vec<u8>;

/// `head`, `body` many times, and `tail`.
pub fn repeated(head: impl AsRef<[u8]>, body: impl AsRef<[u8]>, times: usize, tail: impl AsRef<[u8]>) -> Vec<u8> {
    [head.as_ref(), &body.as_ref().repeat(times), tail.as_ref()].concat()
}

pub fn gzipped(mut plain: impl std::io::Read) -> Vec<u8> {
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::copy(&mut plain, &mut packed).and_then(|_| packed.finish()).expect("memory takes every write")
}

/// The content of each file in a directory of the repository.
pub fn files(directory: &str) -> Vec<Vec<u8>> {
    let entries = std::fs::read_dir(format!("{}/{directory}", env!("CARGO_MANIFEST_DIR"))).expect(directory);
    entries.flatten().filter_map(|entry| std::fs::read(entry.path()).ok()).collect()
}
