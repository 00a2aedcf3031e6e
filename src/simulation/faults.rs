//! Decides which requests meet a fault.

use super::settings::pick;
use crate::fault::Kind;
use crate::testing::network::{Effect, Fate, Request, Server};
use fastrand::Rng;
use std::time::Duration;

/// Which requests a fault counts. Most requests only read, and the few that change a table matter most.
#[derive(Clone, Copy)]
enum Aim {
    Any,
    Write,
    TableWrite,
}

struct Fault {
    worker: String,
    aim: Aim,
    /// This many such requests pass first.
    spared: u32,
    fate: Fate,
}

#[derive(Default)]
pub struct Faults {
    planned: Vec<Fault>,
    /// This site answers no request.
    pub outage: Option<&'static str>,
}

pub fn changes_table(request: &Request) -> bool {
    let is_table = match request.server {
        Server::Store => !request.subject.contains("/requeen/"),
        Server::Catalog => request.call.ends_with("_partitions") || request.subject.contains('.'),
    };
    request.effect == Effect::Write && is_table
}

impl Faults {
    pub fn plan(&mut self, rng: &mut Rng, worker: &str) {
        for _ in 0..rng.usize(1..=2) {
            let (aim, most) =
                pick(rng, &[(Aim::Any, 200), (Aim::Write, 40), (Aim::TableWrite, 8), (Aim::TableWrite, 3)]);
            let fates = [
                Fate::Kill,
                Fate::KillAfter,
                Fate::LoseReply,
                Fate::Fail(Kind::Unavailable.because("the server is down")),
                Fate::Fail(Kind::Refused.because("access is denied")),
                Fate::Delay(Duration::from_millis(rng.u64(100..15_000))),
            ];
            self.planned.push(Fault {
                worker: worker.to_owned(),
                aim,
                spared: rng.u32(..most),
                fate: pick(rng, &fates),
            });
        }
    }

    pub fn clear(&mut self) {
        self.planned.clear();
    }

    pub fn fate(&mut self, request: &Request) -> Option<Fate> {
        if self.outage == Some(&request.site) {
            return Some(Fate::Fail(Kind::Unavailable.because("the site is down")));
        }
        let is_due = |fault: &mut Fault| {
            let counts = match fault.aim {
                _ if fault.worker != *request.worker => false,
                Aim::Any => true,
                Aim::Write => request.effect == Effect::Write,
                Aim::TableWrite => changes_table(request),
            };
            counts && fault.spared.checked_sub(1).map(|left| fault.spared = left).is_none()
        };
        self.planned.extract_if(.., is_due).last().map(|fault| fault.fate)
    }
}
