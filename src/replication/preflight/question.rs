//! Words what a site answered as a `Check`.

use crate::api::plan::{Check, CheckResult};
use crate::fault::Fault;
use crate::site::Root;

/// `warehouse` for `spec.sites[0].warehouse`.
pub fn field_name(root: &Root) -> &str {
    root.field.split_once("].").map_or(&root.field, |(_, name)| name)
}

/// One thing that a site is asked.
#[derive(Clone, Copy)]
pub struct Question<'a> {
    pub site: &'a str,
    pub check: &'a str,
}

impl Question<'_> {
    pub fn ok(self, detail: impl Into<String>) -> Check {
        self.answered(CheckResult::Ok, detail.into(), None)
    }

    pub fn warning(self, detail: impl Into<String>, remedy: &str) -> Check {
        self.answered(CheckResult::Warning, detail.into(), Some(remedy))
    }

    /// A fault's own remedy follows its last semicolon. `otherwise` serves for one that has none.
    pub fn failed(self, fault: &Fault, otherwise: &str) -> Check {
        let message = fault.message.strip_prefix(&format!("site {}: ", self.site)).unwrap_or(&fault.message);
        let (detail, remedy) = message.rsplit_once("; ").unwrap_or((message, otherwise));
        self.answered(CheckResult::Failed, detail.to_owned(), Some(remedy))
    }

    fn answered(self, result: CheckResult, detail: String, remedy: Option<&str>) -> Check {
        let (site, check) = (self.site.to_owned(), self.check.to_owned());
        Check { site, check, result, detail, remedy: remedy.map(str::to_owned) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fault::Kind;

    #[test]
    fn a_fault_keeps_its_own_remedy_or_is_given_one() {
        let worded = |message: &str| {
            let check = Question { site: "east", check: "x" }.failed(&Kind::Refused.because(message), "look");
            [check.detail, check.remedy.unwrap()]
        };
        assert_eq!(worded("site east: down (a; b); start it"), ["down (a; b)", "start it"]);
        assert_eq!(worded("site east: denied"), ["denied", "look"]);
    }
}
