//! Joins a site's settings for its servers with the Secrets that they name. It asks no server.

use super::catalogs::{GlueSettings, RestAuth, Signing};
use super::config::SiteConfig;
use super::servers::CatalogSettings;
use super::servers::{Auth, Server};
use super::stores::Opener;
use crate::api::site::SiteSpec;
use crate::catalog::glue::Glue;
use crate::catalog::hive::Endpoint;
use crate::catalog::{Connector, Signer, rest};
use crate::fault::Fault;
use crate::fault::{Kind, Result, invalid};
use crate::kerberos::{Identity, profile};
use crate::secrets::{CLIENT_ID, CLIENT_SECRET};
use crate::secrets::{KEYTAB, KRB5_CONF, Origin, PASSWORD, Secrets, TOKEN, USERNAME};
use crate::storage::Storage;
use crate::thrift::{Dialer, Login};
use crate::tls::Tls;
use std::sync::Arc;

/// Call it before any thread starts. A site whose ConfigMap is missing is refused later, if the step needs it.
pub fn configure_kerberos<'a>(policies: impl IntoIterator<Item = (&'a [SiteSpec], &'a Secrets)>) {
    profile::install(&kerberos_files(policies));
}

/// Gives each Kerberised site's krb5.conf, or `None` for the system's.
pub fn kerberos_files<'a>(policies: impl IntoIterator<Item = (&'a [SiteSpec], &'a Secrets)>) -> Vec<Option<&'a str>> {
    let sites = policies.into_iter().flat_map(|(sites, secrets)| sites.iter().map(move |site| (site, secrets)));
    let mut files = Vec::new();
    for (site, secrets) in sites {
        let file = site.kerberos.as_ref().and_then(|kerberos| match &kerberos.config_map_ref {
            Some(map) => krb5_conf(secrets, &map.name).map(Some),
            None => Some(None),
        });
        files.extend(file.filter(|file| !files.contains(file)));
    }
    files
}

fn krb5_conf<'a>(secrets: &'a Secrets, config_map: &str) -> Option<&'a str> {
    str::from_utf8(secrets.bytes(Origin::ConfigMap, config_map, KRB5_CONF)?).ok()
}

pub fn identity(site: &SiteConfig, secrets: &Secrets) -> Result<Option<Arc<Identity>>> {
    let Some(settings) = &site.servers.kerberos else { return Ok(None) };
    let missing = |kind: &str, name: &str, key: &str| {
        Kind::Invalid.because(format!("the {kind} {name:?} is missing, or has no {key}")).advise("provide it")
    };
    if let Some(map) = settings.config_map.as_ref().filter(|map| krb5_conf(secrets, map).is_none()) {
        return Err(missing("ConfigMap", map, KRB5_CONF));
    }
    let secret = &settings.keytab_secret;
    let keytab =
        secrets.bytes(Origin::BinarySecret, secret, KEYTAB).ok_or_else(|| missing("Secret", secret, KEYTAB))?;
    Ok(Some(Arc::new(Identity::new(&site.name, &settings.principal, keytab)?)))
}

pub fn catalog(
    site: &SiteConfig,
    identity: Option<&Arc<Identity>>,
    storage: &Storage,
    secrets: &Secrets,
) -> Result<Arc<dyn Connector>> {
    let at_site = |fault: Fault| fault.within(format_args!("site {}", site.name));
    let signer = |Signing { region, service, login }: &Signing| {
        let keys = Opener { site: &site.name, roots: &[], secrets }.aws(login)?;
        Result::Ok(Signer {
            credentials: keys.provider(region).map_err(at_site)?,
            region: region.clone(),
            service: service.clone(),
        })
    };
    Ok(match &site.servers.catalog {
        CatalogSettings::Metastore { server, catalog } => Arc::new(Endpoint {
            addresses: server.addresses.clone(),
            dialer: dialer(server, identity, secrets).map_err(at_site)?,
            user: site.user.clone().filter(|_| server.auth == Auth::None),
            catalog: catalog.clone(),
        }),
        CatalogSettings::Glue(GlueSettings { endpoint, catalog_id, signing }) => {
            Arc::new(Glue::new(&site.name, endpoint, catalog_id.clone(), signer(signing)?)?)
        }
        CatalogSettings::Rest(settings) => {
            let secret = |name: &str, key| secrets.require(name, key).map(str::to_owned).map_err(at_site);
            let login = match &settings.auth {
                RestAuth::None => rest::Login::None,
                RestAuth::Bearer { secret } => rest::Login::Bearer(token(secrets, secret).map_err(at_site)?),
                RestAuth::OAuth2 { token_uri, secret: name, scope } => {
                    rest::Login::oauth2(token_uri, [&secret(name, CLIENT_ID)?, &secret(name, CLIENT_SECRET)?], scope)
                }
                RestAuth::SigV4(signing) => rest::Login::SigV4(signer(signing)?),
            };
            let address = rest::Address {
                uri: settings.uri.clone(),
                warehouse: settings.warehouse.clone(),
                prefix: settings.prefix.clone(),
                authorities: settings.ca_secret.as_ref().map(|name| secret(name, crate::tls::CA)).transpose()?,
            };
            Arc::new(rest::Server::new(address, login, (storage, &site.replication_dir.uri))?)
        }
    })
}

pub fn dialer(server: &Server, identity: Option<&Arc<Identity>>, secrets: &Secrets) -> Result<Dialer> {
    let login = match &server.auth {
        Auth::None => Login::None,
        Auth::Actor { user } => Login::Actor(user.clone()),
        Auth::Bearer { secret } => Login::Bearer(token(secrets, secret)?),
        // A server without authentication still wants both.
        Auth::Plain { user, secret: None } => Login::Plain { user: user.clone(), password: "-".into() },
        Auth::Plain { secret: Some(secret), .. } => Login::Plain {
            user: secrets.require(secret, USERNAME)?.to_owned(),
            password: secrets.require(secret, PASSWORD)?.to_owned(),
        },
        Auth::Kerberos { service } => Login::Kerberos {
            identity: identity.ok_or_else(|| invalid("kerberos", "it is missing").advise("add it"))?.clone(),
            service: service.clone(),
        },
    };
    let tls = server.tls.as_ref().map(|spec| Tls::new(spec, secrets)).transpose()?;
    Ok(Dialer { protocol: server.protocol, framed: server.framed, tls, login })
}

fn token(secrets: &Secrets, secret: &str) -> Result<String> {
    let token = secrets.require(secret, TOKEN)?.trim();
    if token.is_empty() || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
        let problem = format!("{TOKEN} in the Secret {secret:?} is not one word");
        return Err(Kind::Invalid.because(problem).advise("give the token alone, without Bearer"));
    }
    Ok(token.to_owned())
}
