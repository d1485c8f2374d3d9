//! Serves one connection of a container, which believes that it reached the origin.

use std::io;

use bytes::Bytes;
use futures_util::TryStreamExt;
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Empty, Limited, StreamBody};
use hyper::body::{Frame, Incoming};
use hyper::header::HOST;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use programgen_trial::downloads::{Obstacle, Unanswered};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, BufReader};
use tokio_rustls::LazyConfigAcceptor;
use url::Url;

use crate::message::{Outgoing, header_map};
use crate::{Session, git};

const TLS_HANDSHAKE: u8 = 0x16;
const MAX_URL_BYTES: usize = 8 << 10;

type Reply = Response<UnsyncBoxBody<Bytes, io::Error>>;

pub async fn serve(session: Session, client: impl AsyncRead + AsyncWrite + Unpin, port: u16) -> io::Result<()> {
    let mut client = BufReader::new(client);
    if client.fill_buf().await?.first() != Some(&TLS_HANDSHAKE) {
        return serve_requests(&session, client, "http", port).await;
    }
    let start = LazyConfigAcceptor::new(rustls::server::Acceptor::default(), client).await?;
    let host = start.client_hello().server_name().ok_or(io::ErrorKind::InvalidData)?.to_owned();
    let server = session.recorder.authority.server_for(&host).map_err(io::Error::other)?;
    match start.into_stream(server).await {
        Ok(client) => serve_requests(&session, client, "https", port).await,
        // A client may drop a spare connection, but one that objects sends an alert.
        Err(error) if error.kind() == io::ErrorKind::InvalidData => {
            let message = "the client does not trust programgen's certificate; it may have a store of its own";
            session.note(&host, Unanswered::new(Obstacle::Unsupported, message));
            Ok(())
        }
        Err(error) => Err(error),
    }
}

async fn serve_requests(
    session: &Session,
    client: impl AsyncRead + AsyncWrite + Unpin,
    scheme: &str,
    port: u16,
) -> io::Result<()> {
    let service = hyper::service::service_fn(|request| reply(session, request, scheme, port));
    hyper::server::conn::http1::Builder::new()
        .serve_connection(TokioIo::new(client), service)
        .await
        .map_err(io::Error::other)
}

/// An error ends the connection, so that no client can mistake a failure for the file that it asked for.
async fn reply(session: &Session, request: Request<Incoming>, scheme: &str, port: u16) -> io::Result<Reply> {
    let (request, body) = request.into_parts();
    let host = request.headers.get(HOST).and_then(|host| host.to_str().ok()).ok_or(io::ErrorKind::InvalidData)?;
    let url = url_of(scheme, host, port, request.uri.path_and_query().map_or("/", |path| path.as_str()));
    let url = url.ok_or(io::ErrorKind::InvalidData)?;
    let (method, body) = match Limited::new(body, git::MAX_BODY_BYTES).collect().await {
        Ok(body) => (request.method, body.to_bytes()),
        // A body this long can only be an upload.
        Err(_) => (Method::PUT, Bytes::new()),
    };
    let outgoing = Outgoing::new(method, url, &request.headers, body);
    let is_upload = !outgoing.is_download();
    match session.download(outgoing).open().await {
        Ok((head, body)) => {
            let mut reply = Reply::new(StreamBody::new(body.map_ok(Frame::data)).boxed_unsync());
            *reply.status_mut() = StatusCode::from_u16(head.status).map_err(io::Error::other)?;
            *reply.headers_mut() = header_map(head.headers.iter().map(|(name, value)| (name.as_str(), value.as_str())));
            Ok(reply)
        }
        // Clients give up on a refusal at once, where they would try a lost connection again.
        Err(_) if is_upload => {
            let mut reply = Reply::new(Empty::new().map_err(io::Error::other).boxed_unsync());
            *reply.status_mut() = StatusCode::FORBIDDEN;
            Ok(reply)
        }
        Err(unanswered) => Err(io::Error::other(unanswered.message)),
    }
}

/// The port is the one that the client connected to, whatever its `Host` header says.
fn url_of(scheme: &str, host: &str, port: u16, path: &str) -> Option<Url> {
    let authority: hyper::http::uri::Authority = host.parse().ok()?;
    let host = authority.host().trim_end_matches('.');
    Url::parse(&format!("{scheme}://{host}:{port}{path}"))
        .ok()
        .filter(|_| path.starts_with('/') && path.len() <= MAX_URL_BYTES)
}
