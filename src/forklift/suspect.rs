//! Decides, from looks some time apart, whether a key differs and may be mended.
//!
//! One look proves little: a double write may have reached only the source so far. Mending then would apply an
//! increment twice. So a key is mended only when both sides have held still, and is looked at again afterwards.

pub const HOT: &str = "it keeps changing, and did not settle; pause its writes and verify again";

/// What one look at one side shows of a key, without its value.
pub trait Fingerprint {
    fn is_absent(&self) -> bool;

    /// Whether nothing changed between two looks at the same side.
    fn matches(&self, other: &Self) -> bool;

    /// How a destination's `copy` differs from this.
    fn difference(&self, copy: &Self) -> Option<&'static str>;
}

#[derive(Clone, Debug)]
pub struct Look<P> {
    pub source: P,
    pub copy: P,
}

impl<P: Fingerprint> Look<P> {
    pub fn matches(&self, other: &Self) -> bool {
        self.source.matches(&other.source) && self.copy.matches(&other.copy)
    }
}

#[derive(Debug, PartialEq)]
pub enum Verdict {
    Equal,
    LookAgain,
    /// It has held still, and differs in this way.
    Differs(&'static str),
    /// It differs, and must be left alone.
    Leave(String),
}

pub struct Suspect<P> {
    last: Option<Look<P>>,
    pub was_mended: bool,
    /// The destination changed while the source did not.
    copy_moved_alone: bool,
}

impl<P: Fingerprint> Suspect<P> {
    pub fn unseen() -> Self {
        Self { last: None, was_mended: false, copy_moved_alone: false }
    }

    pub fn still_looks(&self, now: &Look<P>) -> bool {
        self.last.as_ref().is_some_and(|last| now.matches(last))
    }

    /// `None` stands for a look that a change spoiled.
    pub fn judge(&mut self, look: Option<Look<P>>) -> Verdict {
        let (last, Some(now)) = (std::mem::replace(&mut self.last, look), &self.last) else {
            return Verdict::LookAgain;
        };
        let Some(difference) = now.source.difference(&now.copy) else { return Verdict::Equal };
        let Some(last) = last else { return Verdict::LookAgain };
        match (now.source.matches(&last.source), now.copy.matches(&last.copy)) {
            (true, true) if !self.copy_moved_alone => return Verdict::Differs(difference),
            (true, true) => {
                return Verdict::Leave(format!("{difference}; it was just written there and not at the source"));
            }
            (source_is_still, _) => self.copy_moved_alone = source_is_still,
        }
        Verdict::LookAgain
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Fingerprint for u8 {
        fn is_absent(&self) -> bool {
            false
        }

        fn matches(&self, other: &Self) -> bool {
            self == other
        }

        fn difference(&self, copy: &Self) -> Option<&'static str> {
            (self != copy).then_some("its value differs")
        }
    }

    /// Each look is two letters: the values at the source and at the destination.
    fn last_verdict(looks: &str) -> Verdict {
        let mut suspect = Suspect::unseen();
        let judge = |look: &str| suspect.judge(Some(Look { source: look.as_bytes()[0], copy: look.as_bytes()[1] }));
        looks.split(' ').map(judge).collect::<Vec<_>>().pop().unwrap()
    }

    #[test]
    fn only_a_key_that_holds_still_is_mended() {
        assert_eq!(last_verdict("ab"), Verdict::LookAgain);
        assert_eq!(last_verdict("ab aa"), Verdict::Equal);
        assert_eq!(last_verdict("ab cd ef"), Verdict::LookAgain);
        assert_eq!(last_verdict("ab ab"), Verdict::Differs("its value differs"));
        assert_eq!(last_verdict("ab cd cd"), Verdict::Differs("its value differs"));
    }

    #[test]
    fn a_write_that_only_the_destination_got_is_kept() {
        assert!(matches!(last_verdict("ab ac ac"), Verdict::Leave(_)));
    }
}
