//! Sessions that record from a server on loopback, with no container.

use std::convert::Infallible;
use std::sync::Arc;

use bytes::Bytes;
use futures_util::TryStreamExt;
use http_body_util::Full;
use hyper::Method;
use hyper_util::rt::TokioIo;
use programgen_harbor::Network;
use programgen_model::policy::Downloads;
use programgen_trial::downloads::{Answer, Obstacle, Stage};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpListener;

use crate::authority::Authority;
use crate::message::{Outgoing, header_map};
use crate::secrets::hide_in_url;
use crate::{Mode, Origins, Recorder, SUBJECT_HASH, Secrets, Session, Source};

struct NoValues;

impl Secrets for NoValues {
    fn mask(&self, text: &str) -> String {
        text.into()
    }

    fn are_in(&self, _: &[u8]) -> bool {
        false
    }
}

fn recording_from(mirror: &str, folder: &tempfile::TempDir) -> Session {
    let policy =
        Downloads { mirror: [("https://a.test".into(), mirror.into())].into(), max_mb: 1, ..Downloads::default() };
    let source = Source::Origins { origins: Origins::new(&policy).unwrap(), has_secrets: false };
    let session =
        Session::new(&Recorder::new(source, folder.path().into(), Arc::new(NoValues)).unwrap(), Mode::Record, None);
    session.enter(Stage::Agent, &Network::default());
    session
}

fn request(method: Method, url: &str, headers: &[(&str, &str)], body: &'static str) -> Outgoing {
    Outgoing::new(method, url.parse().unwrap(), &header_map(headers.iter().copied()), body.into())
}

/// Returns the body, or why the trial's last request went unanswered.
async fn get(session: &Session, url: &str) -> Result<Vec<Bytes>, (Obstacle, String)> {
    let body =
        async { session.download(request(Method::GET, url, &[], "")).open().await.ok()?.1.try_collect().await.ok() };
    body.await.ok_or_else(|| match session.attempts().pop().unwrap().answer {
        Answer::Unanswered(why) => (why.cause, why.message),
        answered => panic!("{answered:?}"),
    })
}

/// Answers every connection with these bytes, and returns its address.
async fn raw_server(reply: Vec<u8>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(async move {
        while let Ok((mut client, _)) = listener.accept().await {
            let _ = client.read(&mut [0; 4096]).await;
            let _ = client.write_all(&reply).await;
        }
    });
    address
}

#[tokio::test(flavor = "multi_thread")]
async fn a_body_that_is_cut_short_or_never_ends_is_not_kept() {
    let folder = tempfile::tempdir().unwrap();
    let cut = raw_server(b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nabc".to_vec()).await;
    assert_eq!(get(&recording_from(&cut, &folder), "https://a.test/").await.unwrap_err().0, Obstacle::OriginDown);
    let endless = raw_server([&b"HTTP/1.1 200 OK\r\n\r\n"[..], &vec![0; 3 << 20]].concat()).await;
    assert!(get(&recording_from(&endless, &folder), "https://a.test/").await.unwrap_err().1.contains("max_mb"));
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_redirect_to_a_private_address_is_neither_followed_nor_fetched() {
    let folder = tempfile::tempdir().unwrap();
    let private = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    private.set_nonblocking(true).unwrap();
    let port = private.local_addr().unwrap().port();
    let redirect = format!("HTTP/1.1 302 Found\r\nLocation: http://localhost:{port}/\r\nContent-Length: 0\r\n\r\n");
    let session = recording_from(&raw_server(redirect.into()).await, &folder);
    assert!(get(&session, "https://a.test/").await.unwrap().is_empty());
    for host in ["localhost", "127.0.0.1", "2130706433", "0.0.0.0", "[::ffff:127.0.0.1]"] {
        assert_eq!(get(&session, &format!("http://{host}:{port}/{host}")).await.unwrap_err().0, Obstacle::Refused);
    }
    let client = reqwest::Client::builder().no_proxy().dns_resolver(crate::address::PublicOnly).build().unwrap();
    assert!(client.get(format!("http://localhost:{port}/")).send().await.is_err());
    assert!(private.accept().is_err());
}

#[tokio::test(flavor = "multi_thread")]
async fn an_origin_whose_certificate_the_system_does_not_trust_is_down() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let mirror = format!("https://{}", listener.local_addr().unwrap());
    let acceptor = tokio_rustls::TlsAcceptor::from(Authority::new().unwrap().server_for("127.0.0.1").unwrap());
    tokio::spawn(async move {
        while let Ok((client, _)) = listener.accept().await {
            let Ok(client) = acceptor.accept(client).await else { continue };
            let reply = hyper::service::service_fn(async |_| {
                Ok::<_, Infallible>(hyper::Response::new(Full::<Bytes>::default()))
            });
            let _ = hyper::server::conn::http1::Builder::new().serve_connection(TokioIo::new(client), reply).await;
        }
    });
    let folder = tempfile::tempdir().unwrap();
    let (cause, message) = get(&recording_from(&mirror, &folder), "https://a.test/").await.unwrap_err();
    assert!(cause == Obstacle::OriginDown && message.contains("certificate"), "{message}");
}

#[test]
fn a_pack_is_told_from_a_list_of_refs_and_from_an_error() {
    let answers = ["000dpackfile\n", "0008NAK\n", "003d0123456789abcdef HEAD", "0049ERR upload-pack: not our ref", ""];
    assert_eq!(answers.map(|it| crate::git::sends_objects(it.as_bytes())), [true, true, false, false, false]);
}

#[test]
fn only_gits_own_fetch_may_have_a_body() {
    let git = [("content-type", "application/x-git-upload-pack-request")];
    let fetch = "0014command=ls-refs\n00010009peel\n0000";
    assert!(request(Method::POST, "https://a.test/a/git-upload-pack", &git, fetch).is_download());
    for (method, path, body) in [
        (Method::POST, "git-receive-pack", fetch),
        (Method::POST, "git-upload-pack", "0010private data0000"),
        (Method::POST, "git-upload-pack", "0000private"),
        (Method::GET, "git-upload-pack", fetch),
        (Method::PUT, "file", ""),
    ] {
        assert!(!request(method, &format!("https://a.test/{path}"), &git, body).is_download(), "{path} {body}");
    }
}

#[test]
fn a_request_is_matched_on_what_chooses_its_response() {
    let key = |headers: &[(&str, &str)]| request(Method::GET, "https://a.test/", headers, "").key(&NoValues);
    assert_eq!(key(&[("user-agent", "a"), ("if-none-match", "b"), ("accept", "*/*")]), key(&[]));
    assert_eq!(key(&[("authorization", "a")]), key(&[("authorization", "b")]));
    assert!(
        [("accept", "text/html"), ("range", "bytes=0-1"), ("cookie", "a")].iter().all(|it| key(&[*it]) != key(&[]))
    );
    let hidden = hide_in_url("https://u:p@a.test/?page=2&Token=abcdef", &NoValues);
    assert!(hidden.starts_with("https://a.test/?page=2&Token=hidden-") && !hidden.contains("abcdef"));
    assert_eq!(hide_in_url(&hidden, &NoValues), hidden);
}

#[test]
fn openssl_finds_the_authority_under_its_stated_hash() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, Authority::new().unwrap().certificate()).unwrap();
    let openssl = std::process::Command::new("openssl")
        .args(["x509", "-noout", "-subject_hash", "-in"])
        .arg(file.path())
        .output();
    assert_eq!(String::from_utf8_lossy(&openssl.unwrap().stdout).trim(), SUBJECT_HASH);
}
