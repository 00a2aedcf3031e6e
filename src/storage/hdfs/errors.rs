//! Sorts the failures of HDFS. Does no I/O.

use crate::fault::{Kind, excerpt};
use crate::storage::retry::Failure;
use hdfs_native::HdfsError;

const UNREACHABLE: &str = "check that HDFS runs, the URI's host and port, and hdfs.configMapRef";
/// The client drops the NameNode's last words, which may have been that it wants Kerberos.
const HUNG_UP: &str = "check that the NameNode runs; if it uses Kerberos, give its core-site.xml in hdfs.configMapRef, \
                       and the site's kerberos section";
const LOGIN: &str = "check the site's kerberos section and hdfs.configMapRef";

/// The Java exception's name without its package.
pub fn exception(error: &HdfsError) -> &str {
    match error {
        HdfsError::RPCError(class, _) => class.rsplit('.').next().unwrap_or_default(),
        _ => "",
    }
}

pub fn is_missing(error: &HdfsError) -> bool {
    matches!(error, HdfsError::FileNotFound(_)) || exception(error) == "FileNotFoundException"
}

pub fn sorted(error: &HdfsError) -> Failure {
    use HdfsError::*;
    let (kind, transient, remedy) = match (error, exception(error)) {
        _ if is_missing(error) => (Kind::Missing, false, None),
        (AlreadyExists(_), _) => (Kind::Changed, false, None),
        (_, "StandbyException") => (Kind::Unavailable, true, Some("name the name service, and give hdfs.configMapRef")),
        (_, "RetriableException" | "SafeModeException" | "NotReplicatedYetException" | "IOException") => {
            (Kind::Unavailable, true, Some("check the health of HDFS"))
        }
        (_, "AccessControlException") => (Kind::Refused, false, Some("grant Requeen's user this right")),
        (_, "DSQuotaExceededException" | "NSQuotaExceededException") => (Kind::Refused, false, Some("raise the quota")),
        (RPCError(..) | InvalidPath(_) | IsADirectoryError(_), _) => (Kind::Refused, false, None),
        (UnsupportedFeature(_) | UnsupportedErasureCodingPolicy(_), _) => (Kind::Refused, false, None),
        (FatalRPCError(class, _), _) if class.ends_with("StandbyException") => {
            (Kind::Unavailable, true, Some(UNREACHABLE))
        }
        (GSSAPIError(..), _) => (Kind::Unavailable, false, None),
        (FatalRPCError(..) | SASLError(_) | NoSASLMechanism, _) => (Kind::Unavailable, false, Some(LOGIN)),
        (InvalidArgument(_) | UrlParseError(_), _) => (Kind::Unavailable, false, Some(UNREACHABLE)),
        (IOError(error), _) if error.kind() == std::io::ErrorKind::ConnectionAborted => {
            (Kind::Unavailable, true, Some(HUNG_UP))
        }
        _ => (Kind::Unavailable, true, Some(UNREACHABLE)),
    };
    let text = match error {
        RPCError(_, message) | FatalRPCError(_, message) => format!("HDFS answered: {message}"),
        UnsupportedFeature(what) if what.contains("encryption zone") => {
            "it is in an HDFS encryption zone, which Requeen neither reads nor writes".into()
        }
        GSSAPIError(_, code, text) => {
            return Failure { fault: crate::kerberos::explain(*code, text).within("Kerberos login"), transient };
        }
        other => other.to_string(),
    };
    Failure { fault: kind.because(excerpt(&text).trim_end_matches('.')).advise_if_any(remedy), transient }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_missing_file_counts_as_missing() {
        let kind = |class: &str| sorted(&HdfsError::RPCError(class.into(), "not found".into())).fault.kind;
        assert_eq!(kind("java.io.FileNotFoundException"), Kind::Missing);
        assert_eq!(kind("org.apache.hadoop.security.AccessControlException"), Kind::Refused);
        assert_eq!(kind("org.apache.hadoop.ipc.StandbyException"), Kind::Unavailable);
        assert_eq!(sorted(&HdfsError::BlocksNotFound("f".into())).fault.kind, Kind::Unavailable);
        assert_eq!(sorted(&std::io::Error::from(std::io::ErrorKind::NotFound).into()).fault.kind, Kind::Unavailable);
    }
}
