//! Whose cryptography a handshake uses.
//!
//! AWS-LC seeds its generator from the processor's jitter, which adds tens of milliseconds to the
//! first handshake of every process. A variable turns that off when it is built, and this
//! repository sets it; but `cargo install --git` and programs that use the library do not read that
//! setting. There, what needs randomness comes from Graviola, which asks the system for it and has
//! the same groups. All the rest is AWS-LC's in every build.

use rustls::crypto::{CryptoProvider, aws_lc_rs};

pub(super) fn choose() -> CryptoProvider {
    let has_jitter = option_env!("AWS_LC_SYS_NO_JITTER_ENTROPY") != Some("1");
    has_jitter.then(without_jitter).flatten().unwrap_or_else(aws_lc_rs::default_provider)
}

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
fn without_jitter() -> Option<CryptoProvider> {
    // Graviola panics on a processor that lacks any of these.
    #[cfg(target_arch = "x86_64")]
    let is_able = {
        use std::arch::is_x86_feature_detected as has;
        has!("aes")
            && has!("pclmulqdq")
            && has!("ssse3")
            && has!("avx")
            && has!("avx2")
            && has!("adx")
            && has!("bmi1")
            && has!("bmi2")
    };
    #[cfg(target_arch = "aarch64")]
    let is_able = {
        use std::arch::is_aarch64_feature_detected as has;
        has!("neon") && has!("aes") && has!("pmull") && has!("sha2")
    };
    is_able.then(rustls_graviola::default_provider).map(
        |CryptoProvider { kx_groups, secure_random, .. }| CryptoProvider {
            kx_groups,
            secure_random,
            ..aws_lc_rs::default_provider()
        },
    )
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
fn without_jitter() -> Option<CryptoProvider> {
    None
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use rustls::pki_types::PrivatePkcs8KeyDer;
    use rustls::{
        ClientConfig, ClientConnection, Connection, RootCertStore, ServerConfig, ServerConnection,
    };

    use super::*;

    fn pass(from: &mut Connection, to: &mut Connection) {
        let mut bytes = Vec::new();
        while from.wants_write() {
            from.write_tls(&mut bytes).unwrap();
        }
        let mut unread = &bytes[..];
        while !unread.is_empty() {
            to.read_tls(&mut unread).unwrap();
            to.process_new_packets().unwrap();
        }
    }

    #[test]
    fn a_client_without_jitter_agrees_on_each_group_of_aws_lc() {
        let made = rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap();
        let mut roots = RootCertStore::empty();
        roots.add(made.cert.der().clone()).unwrap();
        let client = ClientConfig::builder_with_provider(without_jitter().unwrap().into());
        let client = client.with_safe_default_protocol_versions().unwrap();
        let client = Arc::new(client.with_root_certificates(roots).with_no_client_auth());

        for group in aws_lc_rs::default_provider().kx_groups {
            let provider =
                CryptoProvider { kx_groups: vec![group], ..aws_lc_rs::default_provider() };
            let server = ServerConfig::builder_with_provider(provider.into());
            let server = server
                .with_protocol_versions(&[&rustls::version::TLS13])
                .unwrap()
                .with_no_client_auth();
            let key = PrivatePkcs8KeyDer::from(made.signing_key.serialize_der());
            let server =
                server.with_single_cert(vec![made.cert.der().clone()], key.into()).unwrap();
            let mut server = ServerConnection::new(server.into()).unwrap().into();
            let mut client =
                ClientConnection::new(Arc::clone(&client), "localhost".try_into().unwrap())
                    .unwrap()
                    .into();
            for _ in 0..3 {
                pass(&mut client, &mut server);
                pass(&mut server, &mut client);
            }
            assert!(!client.is_handshaking() && !server.is_handshaking());
            assert_eq!(client.negotiated_key_exchange_group().unwrap().name(), group.name());
        }
    }
}
