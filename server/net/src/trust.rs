//! Which certificates are believed: the system's, and those of a service's `ca_file`.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use model::{Code, Message};
use parking_lot::Mutex;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, ConfigBuilder, RootCertStore, WantsVerifier};
use rustls_platform_verifier::Verifier;
use url::Url;

use crate::address::{host_and_port, is_loopback};

/// The authorities that are believed besides the system's. The default is none.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Trust(Arc<[CertificateDer<'static>]>);

type Loaded = Result<ClientConfig, rustls::Error>;

/// Reading the system's certificates takes milliseconds, so it is done once for each trust.
static LOADED: LazyLock<Mutex<HashMap<Trust, Loaded>>> = LazyLock::new(Mutex::default);

/// Loading has a lock of its own, so that finding what is loaded never waits for a file.
static LOADING: Mutex<()> = Mutex::new(());

impl Trust {
    /// Returns `None` unless the file has certificates, as PEM or as one DER.
    pub fn of_file(file: &[u8]) -> Option<Self> {
        let text = file.strip_prefix("\u{feff}".as_bytes()).unwrap_or(file);
        let certificates = CertificateDer::pem_slice_iter(text).collect::<Result<Vec<_>, _>>();
        let mut certificates = certificates.ok()?;
        if certificates.is_empty() {
            certificates.push(file.to_vec().into());
        }
        let (_, unusable) = RootCertStore::empty().add_parsable_certificates(certificates.clone());
        (unusable == 0).then(|| Self(certificates.into()))
    }

    /// The first call for each trust blocks.
    pub(crate) fn config_for(&self, url: &Url) -> Result<ClientConfig, Message> {
        let without_certificates = || {
            let builder = builder()?.with_root_certificates(RootCertStore::empty());
            Ok(builder.with_no_client_auth())
        };
        // Plain HTTP needs certificates only for a proxy, and a slim container has none.
        let config = match url.scheme() {
            "http" if is_loopback(url) => without_certificates(),
            "http" => self.loaded().or_else(|_| without_certificates()),
            _ => self.loaded(),
        };
        config.map_err(|error| {
            let failed = Code::TlsFailed.with("host", host_and_port(url));
            failed.with("cause", error)
        })
    }

    fn loaded(&self) -> Loaded {
        let cached = || LOADED.lock().get(self).cloned();
        cached().unwrap_or_else(|| {
            let _loading = LOADING.lock();
            let loaded = cached().unwrap_or_else(|| self.load());
            LOADED.lock().insert(self.clone(), loaded.clone());
            loaded
        })
    }

    fn load(&self) -> Loaded {
        let builder = builder()?;
        let provider = builder.crypto_provider().clone();
        let verifier = Verifier::new_with_extra_roots(self.0.iter().cloned(), provider)?;
        let mut config = builder
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier))
            .with_no_client_auth();
        config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
        Ok(config)
    }
}

fn builder() -> Result<ConfigBuilder<ClientConfig, WantsVerifier>, rustls::Error> {
    let provider = rustls::crypto::aws_lc_rs::default_provider();
    ClientConfig::builder_with_provider(provider.into()).with_safe_default_protocol_versions()
}
