//! Draws a step's progress on standard error, when that is a terminal.

use crate::api::forklift_state::ForkLiftState;
use crate::api::progress::ProgressStatus;
use indicatif::{BinaryBytes, HumanCount, ProgressBar, ProgressStyle};
use std::time::Duration;

pub fn new() -> ProgressBar {
    let style = ProgressStyle::with_template("[{bar:20}] {elapsed:>3} {wide_msg}");
    ProgressBar::new(1).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()).progress_chars("=> "))
}

pub struct Frame {
    done: u64,
    total: u64,
    message: String,
}

/// Redraws the bar until it is finished.
pub async fn follow(bar: ProgressBar, frame: impl Fn() -> Frame) {
    while !bar.is_hidden() && !bar.is_finished() {
        let Frame { done, total, message } = frame();
        bar.update(|state| {
            state.set_len(total);
            state.set_pos(done);
        });
        // Each setter draws, so one stage's counts would show beside another's name.
        bar.set_message(message);
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
}

pub fn of_step(status: &ProgressStatus) -> Frame {
    let (done, total) = fraction(status);
    Frame { done, total, message: format!("{:10} {}", status.stage, counts(status)) }
}

pub fn of_forklift(state: &ForkLiftState) -> Frame {
    let (read, rate) = (state.keys.read, state.keys_per_second);
    let message = format!("{:?} {} keys read, {} a second", state.phase, HumanCount(read), HumanCount(rate));
    match state.seconds_left {
        Some(left) => Frame { done: read, total: read + left * rate, message: format!("{message}, {left}s left") },
        None => Frame {
            done: state.completed_partitions.len() as u64,
            total: state.total_partitions.max(1).into(),
            message,
        },
    }
}

/// Uses the finest measure whose total is known.
fn fraction(status: &ProgressStatus) -> (u64, u64) {
    let measures = [
        (status.bytes_done, status.bytes_total),
        (status.files_done, status.files_total),
        (status.tables_done, status.tables_total),
    ];
    measures.into_iter().find(|(_, total)| *total > 0).unwrap_or((0, 1))
}

fn counts(status: &ProgressStatus) -> String {
    let count = |n| HumanCount(n).to_string();
    let parts = [
        part(status.tables_done, status.tables_total, count, " tables"),
        part(status.files_done, status.files_total, count, " files"),
        part(status.bytes_done, status.bytes_total, |n| BinaryBytes(n).to_string(), ""),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

fn part(done: u64, total: u64, show: impl Fn(u64) -> String, unit: &str) -> Option<String> {
    match (done, total) {
        (0, 0) => None,
        (_, 0) => Some(format!("{}{unit}", show(done))),
        _ => Some(format!("{}/{}{unit}", show(done), show(total))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unknown_totals_are_left_out() {
        let scanning = ProgressStatus { tables_done: 1, tables_total: 4, files_done: 1200, ..Default::default() };
        assert_eq!((fraction(&scanning), counts(&scanning).as_str()), ((1, 4), "1/4 tables, 1,200 files"));

        let copying = ProgressStatus { files_total: 2000, bytes_done: 1024, bytes_total: 4096, ..scanning };
        assert_eq!(fraction(&copying), (1024, 4096));
        assert_eq!(counts(&copying), "1/4 tables, 1,200/2,000 files, 1.00 KiB/4.00 KiB");
    }
}
