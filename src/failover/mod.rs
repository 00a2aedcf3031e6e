//! Fence, drain, promote, roll back and fail back.

mod drain;
#[cfg(test)]
mod explore;
mod ops;
mod protocol;
mod repairs;
mod request;
mod run;
mod stages;
mod transactions;

#[cfg(any(test, feature = "fuzz"))]
pub use drain::Metadata;
pub use protocol::{refusal, repair};
pub use repairs::finish;
pub use request::Request;
pub use run::{Pause, Run, state_of, unpaired};
pub use stages::loss;
pub use transactions::survey;

const FAILOVER_METADATA: &str = "_failover_metadata";
const FAILOVER_READY: &str = "_failover_ready";
