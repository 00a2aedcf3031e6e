//! Vector clocks, and the chained resolver: clocks first, then time.

use super::messages::{Clock, Versioned};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Occurred {
    /// Equal clocks give this too, so an empty one never replaces anything.
    Before,
    After,
    Concurrently,
}

fn is_ahead(one: &Clock, other: &Clock) -> bool {
    let counter = |node| other.entries.iter().find(|entry| entry.node == node).map(|entry| entry.counter);
    one.entries.iter().any(|entry| counter(entry.node).is_none_or(|counter| entry.counter > counter))
}

fn compare(one: &Clock, other: &Clock) -> Occurred {
    match (is_ahead(one, other), is_ahead(other, one)) {
        (true, true) => Occurred::Concurrently,
        (true, false) => Occurred::After,
        (false, _) => Occurred::Before,
    }
}

/// The versions that no other supersedes. Of equal clocks the first stays.
pub fn survivors<'a>(versions: impl IntoIterator<Item = &'a Versioned>) -> Vec<&'a Versioned> {
    let mut survivors = Vec::<&Versioned>::new();
    for version in versions {
        let mut is_placed = false;
        survivors.retain_mut(|survivor| match compare(&version.clock, &survivor.clock) {
            Occurred::Concurrently => true,
            Occurred::After if is_placed => false,
            order => {
                if order == Occurred::After {
                    *survivor = version;
                }
                is_placed = true;
                true
            }
        });
        if !is_placed {
            survivors.push(version);
        }
    }
    survivors
}

/// The survivors with the highest timestamp. The resolver takes the first.
pub fn latest<'a>(versions: impl IntoIterator<Item = &'a Versioned>) -> Vec<&'a Versioned> {
    let mut survivors = survivors(versions);
    let highest = survivors.iter().map(|version| version.clock.timestamp()).max();
    survivors.retain(|version| Some(version.clock.timestamp()) == highest);
    survivors
}

/// With an empty clock, it yields to any other version. It keeps its time, by which retention counts.
pub fn yielding(version: &Versioned) -> Versioned {
    let clock = Clock { entries: Vec::new(), timestamp: Some(version.clock.timestamp()) };
    Versioned { value: version.value.clone(), clock }
}

#[cfg(test)]
pub mod tests {
    use super::super::messages::ClockEntry;
    use super::super::recorded;
    use super::*;
    use serde_json::{Value, from_value};

    pub fn version(value: &str, clock: &[(i32, i64)], timestamp: i64) -> Versioned {
        let entries = clock.iter().map(|&(node, counter)| ClockEntry { node, counter }).collect();
        Versioned { value: value.to_owned().into(), clock: Clock { entries, timestamp: Some(timestamp) } }
    }

    fn pairs(clock: &Value) -> Vec<(i32, i64)> {
        from_value(clock.clone()).unwrap()
    }

    #[test]
    fn clocks_compare_as_in_voldemort() {
        let cases = recorded("resolve.json")["comparisons"].as_array().unwrap().clone();
        assert_eq!(cases.len(), 196);
        for case in cases {
            let [a, b] = ["a", "b"].map(|name| version("", &pairs(&case[name]), 0).clock);
            assert_eq!(format!("{:?}", compare(&a, &b)).to_uppercase(), case["result"], "{case}");
        }
    }

    #[test]
    fn versions_resolve_as_in_voldemort() {
        let cases = recorded("resolve.json")["resolutions"].as_array().unwrap().clone();
        assert_eq!(cases.len(), 320);
        let text = |version: &Versioned| Value::from(str::from_utf8(&version.value).unwrap());
        for case in cases {
            let read = |given: &Value| {
                version(given["value"].as_str().unwrap(), &pairs(&given["clock"]), given["timestamp"].as_i64().unwrap())
            };
            let input: Vec<_> = case["input"].as_array().unwrap().iter().map(read).collect();
            let left: Value = survivors(&input).into_iter().map(text).collect();
            assert_eq!(left, case["after_vector_clock_stage"], "{case}");
            let winner = latest(&input).into_iter().next().map(text).unwrap_or_default();
            assert_eq!(winner, case["result"][0]["value"], "{case}");
        }
    }
}
