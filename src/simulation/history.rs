//! What happened in one run, for a person to read.

use crate::clock;
use crate::testing::network::{Effect, Request};
use jiff::Timestamp;
use std::sync::{Arc, Mutex};

enum Event {
    Told(String),
    Request(Request),
}

/// Clones share one history.
#[derive(Clone, Default)]
pub struct History(Arc<Mutex<Vec<(Timestamp, Event)>>>);

pub fn time(moment: Timestamp) -> String {
    moment.strftime("%H:%M:%S%.3f").to_string()
}

impl History {
    pub fn tell(&self, text: String) {
        self.0.lock().unwrap().push((clock::now(), Event::Told(text)));
    }

    pub fn add(&self, request: &Request) {
        self.0.lock().unwrap().push((clock::now(), Event::Request(request.clone())));
    }

    /// Of the requests it shows those that change a table, unless `REQUEEN_SIMULATION_REQUESTS` is set.
    pub fn lines(&self) -> Vec<String> {
        let shows_all = std::env::var_os("REQUEEN_SIMULATION_REQUESTS").is_some();
        self.lines_with(|request| {
            shows_all || (request.effect == Effect::Write && !request.subject.contains("/requeen/"))
        })
    }

    pub fn lines_with_requests(&self) -> Vec<String> {
        self.lines_with(|_| true)
    }

    fn lines_with(&self, is_shown: impl Fn(&Request) -> bool) -> Vec<String> {
        let line = |(moment, event): &(Timestamp, Event)| match event {
            Event::Told(text) => Some(format!("{} {text}", time(*moment))),
            Event::Request(request) => is_shown(request).then(|| format!("{}     {request}", time(*moment))),
        };
        self.0.lock().unwrap().iter().filter_map(line).collect()
    }
}
