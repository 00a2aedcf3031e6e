//! Kerberos logins from a keytab, with a principal and a ticket cache for each site.

mod advice;
mod gssapi;
mod keytab;
mod memory;
mod principal;
pub mod profile;

use crate::fault::{Kind, Result, excerpt};
use memory::MemoryFile;
use std::ffi::CString;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::Mutex;

pub use advice::explain;
pub use gssapi::Context;
pub use principal::Principal;

const KDC_TIMEOUT: Duration = Duration::from_secs(20);

/// Who Requeen is at one site. The library gets a new ticket from the keytab whenever a login finds the last one old.
pub struct Identity {
    pub principal: Principal,
    keytab: MemoryFile,
    pub cache: String,
    /// So that a pool's connections share one ticket, and a silent KDC holds only one thread.
    turn: Arc<Mutex<()>>,
}

impl Identity {
    /// Asks no server.
    pub fn new(site: &str, principal: &Principal, keytab: &[u8]) -> Result<Self> {
        let wrong = |problem: String| Kind::Invalid.because(format!("kerberos.keytabSecretRef: {problem}"));
        let owners = keytab::principals(keytab)
            .ok_or_else(|| wrong("it is not a keytab".into()).advise("make the Secret with --from-file=keytab=FILE"))?;
        if !owners.contains(&principal.to_string()) {
            let owners = excerpt(&Vec::from_iter(owners).join(", "));
            return Err(wrong(format!("the keytab is wrong: it has keys for [{owners}], not {principal}"))
                .advise("replace it, or correct kerberos.principal"));
        }
        if !gssapi::is_installed() {
            return Err(Kind::Unavailable
                .because("Kerberos needs MIT's libgssapi_krb5.so.2")
                .advise("install it (Debian: libgssapi-krb5-2, Red Hat: krb5-libs)"));
        }
        let unusable = |error: &std::io::Error| Kind::Unavailable.because(format!("cannot set up Kerberos: {error}"));
        profile::failure().map_or(Ok(()), |error| Err(unusable(error)))?;
        Ok(Self {
            principal: principal.clone(),
            keytab: MemoryFile::new(keytab).map_err(|error| unusable(&error))?,
            cache: format!("MEMORY:requeen-{site}-{principal}"),
            turn: Arc::default(),
        })
    }

    /// Valid while this identity lives.
    pub fn keytab(&self) -> String {
        format!("FILE:{}", self.keytab.path())
    }

    /// Fills the cache for a client that would otherwise wait for the KDC on one of the runtime's threads.
    pub async fn log_in(self: &Arc<Self>) -> Result<()> {
        self.begin(&self.principal.ticket_service()).await.map(drop)
    }

    /// Gets a ticket for `service`, and gives the first token for it.
    pub async fn begin(self: &Arc<Self>, service: &Principal) -> Result<(Context, Vec<u8>)> {
        let (own, target) = (self.clone(), service.to_string());
        let ask = async {
            let turn = self.turn.clone().lock_owned().await;
            let login = move || {
                let _turn = turn;
                let text = |text: String| CString::new(text).map_err(|error| Kind::Invalid.because(error.to_string()));
                let (keytab, cache) = (text(own.keytab())?, text(own.cache.clone())?);
                let mut context = Context::new(&own.principal.to_string(), &target, &keytab, &cache)?;
                let (token, _) = context.step(&[])?;
                Ok((context, token))
            };
            tokio::task::spawn_blocking(login).await.map_err(|error| Kind::Unavailable.because(error.to_string()))?
        };
        let silent = |_| {
            Err(Kind::Unavailable
                .because(format!("no KDC answers within {KDC_TIMEOUT:?}"))
                .advise("check that one runs, and that krb5.conf names it"))
        };
        let context = format!("Kerberos login of {} to {service}", self.principal);
        tokio::time::timeout(KDC_TIMEOUT, ask).await.unwrap_or_else(silent).map_err(|fault| fault.within(context))
    }
}
