//! What a seed fixes for a whole run. Each run has only some kinds of table and job, so that those meet more often.

use super::jobs::{Job, Shape};
use crate::catalog::hive::Hive;
use fastrand::Rng;

#[derive(Clone, Debug)]
pub struct Settings {
    pub hives: [Hive; 2],
    pub has_log: bool,
    pub page_size: usize,
    pub parallelism: u32,
    /// A request takes up to this many milliseconds each way.
    pub latency: u64,
    pub shapes: Vec<Shape>,
    pub jobs: Vec<Job>,
}

pub fn pick<T: Clone>(rng: &mut Rng, all: &[T]) -> T {
    all[rng.usize(..all.len())].clone()
}

pub fn chance(rng: &mut Rng, percent: u8) -> bool {
    rng.u8(..100) < percent
}

impl Settings {
    pub fn new(rng: &mut Rng) -> Self {
        let mut jobs = Job::ALL.to_vec();
        jobs.retain(|job| *job == Job::Append || rng.bool());
        Self {
            hives: [(); 2].map(|()| pick(rng, &[Hive::V3, Hive::V4])),
            has_log: chance(rng, 75),
            page_size: pick(rng, &[1, 2, 3, 5, 1000]),
            parallelism: pick(rng, &[1, 2, 64]),
            latency: pick(rng, &[2, 10, 40]),
            shapes: (0..rng.usize(1..=3)).map(|_| pick(rng, &Shape::ALL)).collect(),
            jobs,
        }
    }
}
