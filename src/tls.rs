//! TLS clients. A server is always verified.

use crate::api::tls::TlsSpec;
use crate::fault::{Kind, Result, invalid};
use crate::secrets::Secrets;
use std::sync::Arc;
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use tokio_rustls::rustls::{self, ClientConfig, RootCertStore};

pub const CA: &str = "ca.crt";
pub const CERTIFICATE: &str = "tls.crt";
pub const KEY: &str = "tls.key";

#[derive(Clone)]
pub struct Tls {
    connector: TlsConnector,
    server_name: Option<String>,
}

/// Each Secret and key that `spec` needs.
pub fn secret_keys(spec: &TlsSpec) -> impl Iterator<Item = (&str, &'static str)> {
    let (ca, own) = (spec.ca_secret_ref.as_ref(), spec.certificate_secret_ref.as_ref());
    [(ca, CA), (own, CERTIFICATE), (own, KEY)].into_iter().filter_map(|(secret, key)| Some((&*secret?.name, key)))
}

fn certificates(secrets: &Secrets, secret: &str, key: &str) -> Result<Vec<CertificateDer<'static>>> {
    let found: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(secrets.require(secret, key)?.as_bytes()).collect();
    found.ok().filter(|found| !found.is_empty()).ok_or_else(|| not_pem(secret, key))
}

fn not_pem(secret: &str, key: &str) -> crate::fault::Fault {
    Kind::Invalid.because(format!("{key} in the Secret {secret:?} is not valid PEM")).advise("replace it")
}

impl Tls {
    pub fn new(spec: &TlsSpec, secrets: &Secrets) -> Result<Self> {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(match &spec.ca_secret_ref {
            Some(secret) => certificates(secrets, &secret.name, CA)?,
            None => rustls_native_certs::load_native_certs().certs,
        });
        let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
        let builder = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
        let builder = builder.map_err(|error| invalid("tls", error))?.with_root_certificates(roots);
        let config = match &spec.certificate_secret_ref {
            None => builder.with_no_client_auth(),
            Some(secret) => {
                let key = PrivateKeyDer::from_pem_slice(secrets.require(&secret.name, KEY)?.as_bytes());
                let (chain, key) =
                    (certificates(secrets, &secret.name, CERTIFICATE)?, key.map_err(|_| not_pem(&secret.name, KEY))?);
                builder.with_client_auth_cert(chain, key).map_err(|error| invalid("certificateSecretRef", error))?
            }
        };
        Ok(Self { connector: Arc::new(config).into(), server_name: spec.server_name.clone() })
    }

    /// The caller bounds the time.
    pub async fn connect(&self, host: &str, stream: TcpStream) -> Result<TlsStream<TcpStream>> {
        let name = self.server_name.as_deref().unwrap_or(host).trim_matches(['[', ']']).to_owned();
        let name = ServerName::try_from(name).map_err(|error| invalid("tls.serverName", error))?;
        self.connector.connect(name, stream).await.map_err(|error| {
            match error.get_ref().and_then(|inner| inner.downcast_ref()) {
                Some(rustls::Error::InvalidCertificate(why)) => Kind::Unavailable
                    .because(format!("its certificate is not trusted ({why})"))
                    .advise("check tls.caSecretRef and tls.serverName"),
                _ => Kind::Unavailable
                    .because(format!("the TLS handshake failed ({error})"))
                    .advise("check that this port speaks TLS"),
            }
        })
    }
}
