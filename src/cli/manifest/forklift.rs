//! Finds the ForkLiftJob in the input.

use super::document::Document;
use super::policy::{is_ours, resource};
use super::secret::fulfil;
use crate::api::forklift::ForkLiftJobSpec;
use crate::steps::Secrets;

const KIND: &str = "ForkLiftJob";

#[derive(Default)]
pub struct ForkLiftJob {
    pub namespace: Option<String>,
    pub spec: ForkLiftJobSpec,
}

impl ForkLiftJob {
    /// The only job, or the one with this `[NAMESPACE/]NAME`.
    pub fn choose(documents: &[Document], name: Option<&str>) -> Result<Option<Self>, String> {
        let mut jobs: Vec<_> = documents.iter().filter(|document| is_ours(document, KIND)).collect();
        jobs.retain(|job| name.is_none_or(|name| name == job.name() || name == job.full_name()));
        jobs.dedup_by_key(|job| &job.tree);
        match (&jobs[..], name) {
            ([], None) => Ok(None),
            ([], Some(name)) => Err(format!("no {KIND} in the input has the name {name:?}")),
            ([only], _) => {
                let (_, spec) = resource(only).map_err(|error| format!("{}: {error}", only.origin))?;
                Ok(Some(Self { namespace: only.namespace().map(str::to_owned), spec }))
            }
            _ => {
                let names: Vec<_> = jobs.iter().map(|job| job.full_name()).collect();
                Err(format!("the input has several jobs ({}); choose one with --job", names.join(", ")))
            }
        }
    }

    pub fn secrets(&self, documents: &[Document]) -> Result<Secrets, String> {
        let mut secrets = Secrets::default();
        let needs = self.spec.ends().flat_map(|(field, end)| crate::forklift::needs(&field, end)).collect();
        let absent = fulfil(&mut secrets, documents, self.namespace.as_deref(), needs)?;
        absent.into_iter().next().map_or(Ok(secrets), Err)
    }
}
