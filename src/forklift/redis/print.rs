//! A value's fingerprint: of fixed size, and the same whatever the server's version, encoding and order of scanning.

use super::expiry::{Expiry, TOLERANCE_MS};
use super::piece::Piece;
use super::reply::Reply;
use crate::forklift::suspect::Fingerprint;
use sha2::{Digest, Sha256};

/// What double writing may add to the expiry of each field.
const FIELD_JITTER_MS: u64 = 50;

#[derive(Clone, Debug, Default)]
pub struct Print {
    /// It is the name that TYPE gives.
    kind: String,
    /// Of the elements' hashes, so their order does not matter. Those of a list include their place.
    sum: u128,
    is_dump: bool,
    expiring_fields: u64,
    /// Times that are merely close have no common hash. So they are summed, in each sum with a sign that the field's
    /// name picks: jitter mostly cancels, and one wrong time shows in full.
    field_times: [i64; 8],
    expiry: Expiry,
}

/// The hash of one element, made of parts.
struct Element(Sha256);

impl Element {
    fn new(tag: &str) -> Self {
        Self(Sha256::new()).bytes(tag.as_bytes())
    }

    fn bytes(self, bytes: &[u8]) -> Self {
        Self(self.number(bytes.len() as u64).0.chain_update(bytes))
    }

    fn number(self, number: u64) -> Self {
        Self(self.0.chain_update(number.to_be_bytes()))
    }

    /// Gives the same for a string that was kept as for one that was only hashed.
    fn text(self, reply: &Reply) -> Self {
        match reply {
            Reply::Text(text) => self.bytes(&Sha256::digest(text)),
            Reply::Hashed(hash) => self.bytes(hash),
            _ => self.bytes(b""),
        }
    }

    /// Versions print one score with different digits, and some drop the sign of zero.
    fn score(self, reply: &Reply) -> Self {
        let text = if let Reply::Text(text) = reply { str::from_utf8(text).ok() } else { None };
        match text.and_then(|text| text.parse::<f64>().ok()) {
            Some(score) => self.number((score + 0.0).to_bits()),
            None => self.text(reply),
        }
    }

    fn hash(self) -> u128 {
        self.0.finalize().iter().take(16).fold(0, |hash, &byte| hash << 8 | u128::from(byte))
    }
}

impl Print {
    pub fn add(&mut self, piece: Piece) {
        let mut add = |element: Element| self.sum = self.sum.wrapping_add(element.hash());
        let at = |place: usize| Element::new("at").number(place as u64);
        match piece {
            Piece::Type(kind) => self.kind = kind,
            Piece::End(expiry) => self.expiry = expiry,
            Piece::Text { offset, text } => add(at(offset).text(&text)),
            Piece::Items { offset, items } => items.iter().zip(offset..).for_each(|(item, n)| add(at(n).text(item))),
            Piece::Members(members) => members.iter().for_each(|member| add(Element::new("member").text(member))),
            Piece::Scored(pairs) => {
                pairs.chunks_exact(2).for_each(|pair| add(Element::new("scored").text(&pair[0]).score(&pair[1])));
            }
            Piece::Fields(pairs) => {
                pairs.chunks_exact(2).for_each(|pair| add(Element::new("field").text(&pair[0]).text(&pair[1])));
            }
            Piece::FieldExpiries(fields) => {
                for (field, expiry) in fields {
                    add(Element::new("expires").bytes(&field));
                    let signs = Element::new("signs").bytes(&field).hash();
                    let time = if let Expiry::At(time) = expiry { time } else { 0 };
                    for (bit, sum) in self.field_times.iter_mut().enumerate() {
                        *sum = if signs >> bit & 1 == 0 { sum.wrapping_add(time) } else { sum.wrapping_sub(time) };
                    }
                    self.expiring_fields += 1;
                }
            }
            Piece::Entries(entries) => {
                for (id, pairs) in entries {
                    add(pairs.iter().fold(Element::new("entry").bytes(&id), Element::text));
                }
            }
            Piece::StreamEnd { last, .. } => add(Element::new("last").bytes(&last)),
            Piece::Groups(groups) => {
                groups.iter().for_each(|group| add(Element::new("group").bytes(&group.name).bytes(&group.last)));
            }
            Piece::Consumers { group, names } => {
                names.iter().for_each(|name| add(Element::new("consumer").bytes(&group).bytes(name)));
            }
            Piece::Pending { group, deliveries } => {
                for delivery in deliveries {
                    add(Element::new("pending").bytes(&group).bytes(&delivery.id).bytes(&delivery.consumer));
                }
            }
            Piece::Dump(dump) => {
                add(Element::new("dump").text(&dump));
                self.is_dump = true;
            }
        }
    }
}

impl Fingerprint for Print {
    fn is_absent(&self) -> bool {
        self.expiry == Expiry::Gone
    }

    fn matches(&self, other: &Self) -> bool {
        self.difference(other).is_none()
    }

    fn difference(&self, copy: &Self) -> Option<&'static str> {
        let leeway = TOLERANCE_MS.unsigned_abs() + FIELD_JITTER_MS * self.expiring_fields.isqrt();
        let is_far = |(one, other): (&i64, &i64)| one.wrapping_sub(*other).unsigned_abs() > leeway;
        match (self.is_absent(), copy.is_absent()) {
            (true, _) | (_, true) if self.expiry.is_due() && copy.expiry.is_due() => None,
            (true, _) => Some("the source does not have it"),
            (_, true) => Some("it is missing"),
            _ if self.kind != copy.kind => Some("its type differs"),
            _ if self.sum != copy.sum && self.is_dump => Some("its dump differs, and its type has no other comparison"),
            _ if self.sum != copy.sum => Some("its value differs"),
            _ if self.field_times.iter().zip(&copy.field_times).any(is_far) => Some("its fields' expiries differ"),
            _ if !self.expiry.matches(copy.expiry) => Some("its expiry differs"),
            _ => None,
        }
    }
}

#[cfg(test)]
pub mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    pub fn print(pieces: impl IntoIterator<Item = Piece>) -> Print {
        let mut print = Print::default();
        pieces.into_iter().chain([Piece::End(Expiry::Never)]).for_each(|piece| print.add(piece));
        print
    }

    pub fn texts(words: &[impl AsRef<str>]) -> Vec<Reply> {
        words.iter().map(|word| Reply::Text(word.as_ref().to_owned().into())).collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

        #[test]
        fn lists_match_when_they_are_equal_however_they_are_paged(
            [one, other] in prop::array::uniform2(prop::collection::vec("a?b?", 0..4)),
            page in 1..4_usize,
        ) {
            let pages = other.chunks(page).enumerate().map(|(n, items)| Piece::Items { offset: n * page, items: texts(items) });
            prop_assert_eq!(print([Piece::Items { offset: 0, items: texts(&one) }]).matches(&print(pages)), one == other);
        }
    }

    #[test]
    fn only_the_meaning_of_a_value_counts() {
        let scored = |words: &[&str]| print([Piece::Scored(texts(words))]);
        assert!(scored(&["a", "0.1", "b", "-0"]).matches(&scored(&["b", "0", "a", "0.10000000000000001"])));
        assert!(!scored(&["a", "1", "b", "2"]).matches(&scored(&["a", "2", "b", "1"])));
        let hashed = Piece::Members(vec![Reply::Hashed(Sha256::digest("a").into())]);
        assert!(print([hashed]).matches(&print([Piece::Members(texts(&["a"]))])));
    }

    #[test]
    fn one_wrong_expiry_shows_among_many_that_jitter() {
        let hash = |shift: fn(i64) -> i64| {
            let field = |n: i64| (n.to_string().into(), Expiry::At((1 << 40) + n * 1000 + shift(n)));
            print([Piece::FieldExpiries((0..2000).map(field).collect())])
        };
        assert!(hash(|_| 0).matches(&hash(|n| n % 20)));
        assert!(!hash(|_| 0).matches(&hash(|n| if n == 7 { 10_000 } else { n % 20 })));
    }
}
