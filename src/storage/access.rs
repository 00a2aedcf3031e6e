//! Who may use a file or directory, and what of that a copy may have, so that no one gains by it. Does no I/O.

use super::uri::Family;
use std::collections::BTreeMap;

const ALL: u32 = 0o7;
const ENTER: u32 = 0o1;
const READ_OR_ENTER: u32 = 0o5;

/// Whom an entry of an ACL is for, in the order that POSIX lists them in.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Who {
    Owner,
    User(String),
    OwningGroup,
    Group(String),
    Mask,
    Other,
}

/// Each entry's rights, as one digit of a mode.
pub type Acl = BTreeMap<Who, u32>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Access {
    /// Names and ids mean something only within one kind of store.
    pub family: Family,
    pub is_directory: bool,
    pub owner: String,
    pub group: String,
    /// With an ACL, the group's digit is the mask.
    pub mode: u32,
    /// The entries that the mode does not hold: the named ones, and the owning group's. Empty without an ACL.
    pub acl: Acl,
    /// What a directory gives to new files.
    pub defaults: Acl,
}

/// What a store can give one copy.
pub struct Terms {
    pub owner: String,
    pub group: String,
    pub has_acls: bool,
    pub control: Control,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Control {
    /// Requeen gives the copy away, as a superuser can.
    Full,
    /// The copy is Requeen's own, and Requeen has to go on using it.
    Own,
    /// It is someone else's, such as a directory that the metastore made.
    Foreign,
}

impl Access {
    /// Stands for a file of which nothing is known but that it had an owner.
    pub fn unknown() -> Self {
        let (owner, group, acl, defaults) = Default::default();
        Self { family: Family::S3, is_directory: false, owner, group, mode: 0o600, acl, defaults }
    }

    /// Takes away all rights but the owner's.
    pub fn private(&self) -> Self {
        Self { mode: 0o700, acl: Acl::new(), defaults: Acl::new(), ..self.clone() }
    }

    /// Adds the entries that the mode holds.
    pub fn whole_acl(&self) -> Acl {
        let middle = if self.acl.is_empty() { Who::OwningGroup } else { Who::Mask };
        let own = [(Who::Owner, self.mode >> 6 & ALL), (middle, self.mask()), (Who::Other, self.other())];
        self.acl.clone().into_iter().chain(own).collect()
    }

    fn mask(&self) -> u32 {
        self.mode >> 3 & ALL
    }

    fn other(&self) -> u32 {
        self.mode & ALL
    }

    /// The rights that all these entries give.
    fn least(&self, is_chosen: impl Fn(&Who) -> bool) -> u32 {
        let entries = self.whole_acl().into_iter().filter(|(who, _)| is_chosen(who));
        entries.fold(ALL, |least, (who, rights)| least & rights & if who == Who::Other { ALL } else { self.mask() })
    }

    /// The rights that no one lacks. An owner could take any right.
    fn everyones(&self) -> u32 {
        self.least(|who| !matches!(who, Who::Owner | Who::Mask))
    }

    /// Whether a directory keeps anyone from what is below it.
    pub fn is_gate(&self) -> bool {
        self.everyones() & ENTER == 0
    }

    /// Takes the rights of all who are not known to pass `gate`, for a copy that will not lie behind it.
    pub fn behind(mut self, gate: &Self) -> Self {
        let passes = |who: Who| {
            let entry = if who == Who::Group(gate.group.clone()) { Who::OwningGroup } else { who.clone() };
            let is_listed = gate.whole_acl().contains_key(&entry);
            let counts = |other: &Who| {
                *other == entry || matches!((&entry, other), (Who::Group(_) | Who::OwningGroup, Who::User(_)))
            };
            who == Who::User(gate.owner.clone()) || (is_listed && gate.least(counts) & ENTER != 0)
        };
        let group = Who::Group(self.group.clone());
        self.mode &= if self.acl.is_empty() && !passes(group.clone()) { !0o77 } else { !ALL };
        for (who, rights) in &mut self.acl {
            if !passes(if *who == Who::OwningGroup { &group } else { who }.clone()) {
                *rights = 0;
            }
        }
        self
    }

    /// Gives the same access as far as the terms allow, and otherwise less.
    fn under(&self, family: Family, terms: &Terms) -> Self {
        let mut copy = Self { family, owner: terms.owner.clone(), group: terms.group.clone(), ..self.clone() };
        let keeps_names = family == self.family;
        let keeps_group = keeps_names && terms.group == self.group;
        if !(keeps_names && terms.has_acls) {
            (copy.acl, copy.defaults) = Default::default();
            // A named entry can give less than the group's or the others' digit, which would now apply.
            let group = self.least(|who| matches!(who, Who::OwningGroup | Who::User(_)));
            let other = self.least(|who| matches!(who, Who::Other | Who::User(_) | Who::Group(_)));
            copy.mode = self.mode & !0o77 | if keeps_group { group << 3 | other } else { self.everyones() * 0o11 };
        } else if !keeps_group {
            // Anyone may be in the new group, and those in the old one may now be among the others.
            let group = self.least(|who| matches!(who, Who::OwningGroup | Who::Group(_) | Who::Other));
            let other = self.least(|who| matches!(who, Who::OwningGroup | Who::Other));
            copy.acl.entry(Who::OwningGroup).and_modify(|rights| *rights = group);
            copy.mode = self.mode & !0o77 | if self.acl.is_empty() { group } else { self.mask() } << 3 | other;
            let other = self.defaults.get(&Who::Other).copied().unwrap_or_default();
            copy.defaults.entry(Who::OwningGroup).and_modify(|rights| *rights &= other);
        }
        if terms.control != Control::Full {
            copy.mode |= if self.is_directory { 0o700 } else { 0o400 };
        }
        copy
    }

    /// Whether anyone may read or enter this who may not read or enter `other`, which has the same owners.
    fn shows_more_than(&self, other: &Self) -> bool {
        let excess = match self.acl == other.acl {
            true => self.mode & !other.mode,
            false => self.mode & !(other.everyones() * 0o11),
        };
        excess & (READ_OR_ENTER * 0o11) != 0
    }

    /// What a copy that has `present` must be given, if anything.
    pub fn due(&self, present: &Self, terms: &Terms) -> Option<Self> {
        let wanted = self.under(present.family, terms);
        let matters = terms.control != Control::Foreign || present.shows_more_than(&wanted);
        (wanted != *present && matters).then_some(wanted)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::seeded;
    use proptest::prelude::*;

    const GROUPS: [&str; 3] = ["a", "b", "c"];

    fn plain(group: &str, mode: u32) -> Access {
        Access { family: Family::Hdfs, owner: "owner".into(), group: group.into(), mode, ..Access::unknown() }
    }

    fn terms(group: &str, has_acls: bool, control: Control) -> Terms {
        Terms { owner: "owner".into(), group: group.into(), has_acls, control }
    }

    /// POSIX's check, for a user who is not the owner. `member` has a bit for each of `GROUPS`.
    fn rights(access: &Access, user: &str, member: usize) -> u32 {
        let (acl, mask) = (access.whole_acl(), access.mode >> 3 & 7);
        let is_in = |name: &str| GROUPS.iter().position(|group| *group == name).is_some_and(|n| member >> n & 1 == 1);
        let applies = |who: &Who| match who {
            Who::OwningGroup => is_in(&access.group),
            Who::Group(name) => is_in(name),
            _ => false,
        };
        let by_group = acl.iter().filter(|(who, _)| applies(who)).map(|(_, rights)| *rights).reduce(|a, b| a | b);
        acl.get(&Who::User(user.into())).copied().or(by_group).map_or(access.mode & 7, |rights| rights & mask)
    }

    fn everybody() -> impl Iterator<Item = (&'static str, usize)> {
        ["cfo", "guest"].into_iter().flat_map(|user| (0..8).map(move |member| (user, member)))
    }

    fn any_access() -> impl Strategy<Value = Access> {
        let named = prop::sample::select(vec![Who::User("cfo".into()), Who::Group("a".into()), Who::Group("c".into())]);
        let parts = (0..0o1000u32, 0..2usize, prop::collection::btree_map(named, 0..8u32, 0..3), 0..8u32);
        parts.prop_map(|(mode, group, mut acl, own)| {
            acl.extend((!acl.is_empty()).then_some((Who::OwningGroup, own)));
            Access { acl, ..plain(GROUPS[group], mode) }
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 3000, ..seeded() })]

        #[test]
        fn no_one_gains_by_a_copy(source in any_access(), group in 0..3usize, has_acls: bool, is_local: bool) {
            let family = if is_local { Family::Local } else { Family::Hdfs };
            let copy = source.under(family, &terms(GROUPS[group], has_acls, Control::Own));
            for (user, member) in everybody() {
                prop_assert_eq!(rights(&copy, user, member) & !rights(&source, user, member), 0);
            }
            prop_assert_eq!(source.under(Family::Hdfs, &terms(&source.group, true, Control::Full)), source);
        }

        #[test]
        fn no_one_whom_a_gate_stops_may_use_what_was_behind_it(inner in any_access(), gate in any_access()) {
            let copy = inner.clone().behind(&gate);
            for (user, member) in everybody() {
                let allowed = if rights(&gate, user, member) & 1 == 1 { rights(&inner, user, member) } else { 0 };
                prop_assert_eq!(rights(&copy, user, member) & !allowed, 0);
            }
        }

        #[test]
        fn someone_elses_directory_is_left_alone_only_if_it_shows_no_more(source in any_access(), present in any_access()) {
            if source.due(&present, &terms(&present.group, true, Control::Foreign)).is_none() {
                for (user, member) in everybody() {
                    prop_assert_eq!(rights(&present, user, member) & !rights(&source, user, member) & 5, 0);
                }
            }
        }
    }

    #[test]
    fn what_everyone_may_read_stays_readable() {
        let due = |source, present, control| plain("a", source).due(&plain("b", present), &terms("b", false, control));
        assert_eq!(due(0o644, 0o600, Control::Own), Some(plain("b", 0o644)));
        assert_eq!(due(0o640, 0o644, Control::Own), Some(plain("b", 0o600)));
        assert_eq!(due(0o755, 0o775, Control::Foreign), None);
    }
}
