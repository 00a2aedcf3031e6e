//! Logs go to standard error. `RUST_LOG` chooses how much.

use indicatif::ProgressBar;
use std::io::{self, Write};
use tracing::level_filters::LevelFilter;
use tracing_subscriber::EnvFilter;

/// Prints warnings as short lines, above the progress bar.
pub fn for_terminal(bar: ProgressBar) {
    tracing_subscriber::fmt()
        .with_env_filter(filter(LevelFilter::WARN))
        .with_writer(move || Stderr(bar.clone()))
        .with_ansi(false)
        .with_target(false)
        .without_time()
        .init();
}

/// Prints one JSON object a line, for the operator and its workers.
pub fn for_pod() {
    tracing_subscriber::fmt()
        .with_env_filter(filter(LevelFilter::INFO))
        .with_writer(|| Stderr(ProgressBar::hidden()))
        .json()
        .flatten_event(true)
        .init();
}

fn filter(default: LevelFilter) -> EnvFilter {
    EnvFilter::builder().with_default_directive(default.into()).from_env_lossy()
}

/// It never fails: the subscriber would report that with `eprintln!`, which panics on a closed pipe.
struct Stderr(ProgressBar);

impl Write for Stderr {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let _ = self.0.suspend(|| io::stderr().write_all(line));
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
