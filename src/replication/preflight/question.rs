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

    /// `otherwise` is the remedy for a fault that has none of its own.
    pub fn failed(self, fault: &Fault, otherwise: &str) -> Check {
        let (cause, remedy) = fault.parts();
        // The site has a column of its own.
        let detail = cause.strip_prefix(&format!("site {}: ", self.site)).unwrap_or(cause);
        self.answered(CheckResult::Failed, detail.to_owned(), remedy.or(Some(otherwise)))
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
        let worded = |message: &str, remedy| {
            let fault = Kind::Refused.because(message).advise_if_any(remedy);
            let check = Question { site: "east", check: "x" }.failed(&fault, "look");
            [check.detail, check.remedy.unwrap()]
        };
        assert_eq!(worded("site east: down (a; b)", Some("start it")), ["down (a; b)", "start it"]);
        assert_eq!(worded("site east: denied (a; b)", None), ["denied (a; b)", "look"]);
    }
}
