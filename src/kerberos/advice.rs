//! What to do about each of Kerberos's errors.

use crate::fault::{Fault, Kind, excerpt};

/// MIT numbers its errors from here; the first are those of RFC 4120.
const FIRST: i32 = -1_765_328_384;

/// `code` is GSSAPI's minor status, and `text` the library's words for it.
pub fn explain(code: u32, text: &str) -> Fault {
    let (cause, remedy) = match code.cast_signed().wrapping_sub(FIRST) {
        6 => (Some("the KDC does not know the principal"), "check kerberos.principal"),
        7 => (
            Some("the KDC does not know the service"),
            "check its principal (servicePrincipal), and the host name in it",
        ),
        14 | 24 | 31 => {
            (Some("the keytab is wrong: its keys are not the KDC's"), "export it again into kerberos.keytabSecretRef")
        }
        1 | 18 | 23 => (Some("the principal is locked or has expired"), "renew it at the KDC"),
        37 => (Some("the clocks differ"), "set this host's and the KDC's"),
        154 | 156 | 220 => {
            (Some("no KDC answers"), "check that one runs, and that krb5.conf in kerberos.configMapRef names it")
        }
        _ => (None, "check the keytab, and krb5.conf in kerberos.configMapRef"),
    };
    let cause = cause.map(|cause| format!("; {cause}")).unwrap_or_default();
    Kind::Unavailable.because(excerpt(text) + &cause).advise(remedy)
}
