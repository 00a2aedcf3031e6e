//! The engine's one error type. Its kind says what should happen next; its message is for a person.

pub type Result<T, E = Fault> = std::result::Result<T, E>;

/// Ends a remedy. To exclude a table is to give up what the standby has of it, so that is said.
pub const PROTECT_OTHERWISE: &str =
    "protect it by other means before you list it in tables.exclude, which drops the standby's copy";

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Fault {
    pub kind: Kind,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// One object cannot be read, written or replicated. The others can.
    Refused,
    /// One table is of a kind that cannot be copied rightly, so another try is of no use.
    Unsupported,
    /// The object is not there.
    Missing,
    /// The object is not as it was a moment ago, so another look may succeed.
    Changed,
    /// The file cannot be read until someone restores it from an archive.
    Archived,
    /// The server lacks the call.
    UnknownCall,
    /// A whole site is down, slow or refusing.
    Unavailable,
    Invalid,
    StandbyNotEmpty,
    DatabaseMissing,
    /// Something is in a format that this release cannot read or write.
    Format,
    /// Something that Requeen stored is missing, cut or garbled.
    Damaged,
    RecordConflict,
    /// Another request has the claim.
    FailoverInProgress,
    /// The standby cannot be promoted yet.
    NotReady,
    LockHeld,
    LockLost,
    Interrupted,
}

impl Kind {
    pub fn because(self, message: impl Into<String>) -> Fault {
        Fault { kind: self, message: message.into() }
    }
}

impl Fault {
    /// Whether a step can list one object as unprotected and go on with the rest.
    pub fn is_local(&self) -> bool {
        matches!(self.kind, Kind::Refused | Kind::Unsupported | Kind::Missing | Kind::Changed | Kind::Archived)
    }

    pub fn within(self, context: impl std::fmt::Display) -> Self {
        self.kind.because(format!("{context}: {}", self.message))
    }
}

pub trait Outcomes<T> {
    /// Takes `Missing` for an answer.
    fn found(self) -> Result<Option<T>>;

    /// The outer error ends the step; the inner one concerns one object.
    fn isolate(self) -> Result<Result<T>>;

    /// For Requeen's own objects: a step cannot go on without them, and no table is to blame.
    fn essential(self) -> Result<T>;

    /// The outer error ends the step; the inner one is damage to bookkeeping, which can be rebuilt.
    fn sound(self) -> Result<Result<T>>;
}

impl<T> Outcomes<T> for Result<T> {
    fn found(self) -> Result<Option<T>> {
        match self {
            Err(fault) if fault.kind == Kind::Missing => Ok(None),
            other => other.map(Some),
        }
    }

    fn isolate(self) -> Result<Result<T>> {
        match self {
            Err(fault) if !fault.is_local() => Err(fault),
            other => Ok(other),
        }
    }

    fn sound(self) -> Result<Result<T>> {
        match self {
            Err(fault) if fault.kind != Kind::Damaged => Err(fault),
            other => Ok(other),
        }
    }

    fn essential(self) -> Result<T> {
        self.map_err(|fault| if fault.is_local() { Kind::Unavailable.because(fault.message) } else { fault })
    }
}

/// The first line of a server's text, cut to a length that suits a status.
pub fn excerpt(text: &str) -> String {
    const LONGEST: usize = 400;
    text.lines().next().unwrap_or_default().chars().filter(|c| !c.is_control()).take(LONGEST).collect()
}

pub fn invalid(field: &str, problem: impl std::fmt::Display) -> Fault {
    Kind::Invalid.because(format!("{field}: {problem}"))
}
