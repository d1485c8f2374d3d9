//! The host's end of a relay's stdin and stdout.

use std::collections::HashMap;
use std::io;
use std::net::Ipv4Addr;
use std::sync::Arc;

use programgen_trial::downloads::{Obstacle, Unanswered};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::sync::{Semaphore, mpsc};
use tokio::task::{AbortHandle, JoinSet};
use tokio_util::task::AbortOnDropHandle;

use crate::wire::{HEADER_BYTES, Header, Kind, MAX_CONNECTIONS, MAX_PAYLOAD_BYTES, SENDER_BYTES, frame};
use crate::{Session, dns, http};

/// The relay, as a static Linux program. It is empty if it could not be built.
pub const RELAY_PROGRAM: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/relay"));

/// How many frames may be on their way to one client.
const WINDOW: usize = 4;
const QUEUED_FRAMES: usize = 16;
const MAX_QUERIES_AT_ONCE: usize = 256;

/// Serves a running relay until this drops.
pub struct Relay {
    _serving: AbortOnDropHandle<()>,
}

type Frames = mpsc::Sender<Vec<u8>>;

struct Connection {
    from_client: mpsc::Sender<Vec<u8>>,
    window: Arc<Semaphore>,
    task: AbortHandle,
}

impl Relay {
    /// Waits until the relay at `address` listens. `input` is its stdout, and `output` its stdin.
    pub async fn connect(
        session: Session,
        address: Ipv4Addr,
        mut input: impl AsyncRead + Send + Unpin + 'static,
        mut output: impl AsyncWrite + Send + Unpin + 'static,
    ) -> io::Result<Self> {
        read_frame(&mut input).await?;
        let serving = tokio::spawn(async move {
            let (frames, mut queued) = mpsc::channel::<Vec<u8>>(QUEUED_FRAMES);
            let write = async {
                while let Some(frame) = queued.recv().await {
                    output.write_all(&frame).await?;
                    output.flush().await?;
                }
                io::Result::Ok(())
            };
            let _ended =
                tokio::select! { ended = write => ended, ended = follow(&session, address, input, frames) => ended };
            session.note("any host", Unanswered::new(Obstacle::ProxyFailed, "the relay's container stopped"));
        });
        Ok(Self { _serving: AbortOnDropHandle::new(serving) })
    }
}

async fn read_frame(input: &mut (impl AsyncRead + Unpin)) -> io::Result<(Header, Vec<u8>)> {
    let mut header = [0; HEADER_BYTES];
    input.read_exact(&mut header).await?;
    let header = Header::parse(header).ok_or(io::ErrorKind::InvalidData)?;
    let mut payload = vec![0; header.length];
    input.read_exact(&mut payload).await?;
    Ok((header, payload))
}

async fn follow(
    session: &Session,
    address: Ipv4Addr,
    mut input: impl AsyncRead + Unpin,
    frames: Frames,
) -> io::Result<()> {
    let mut connections = HashMap::new();
    let mut tasks = JoinSet::new();
    let mut queries = JoinSet::new();
    loop {
        let (Header { kind, connection: id, .. }, payload) = read_frame(&mut input).await?;
        while tasks.try_join_next().is_some() || queries.try_join_next().is_some() {}
        match (kind, payload.as_slice()) {
            // The relay runs in the task's image, so its own limit is not trusted.
            (Kind::Open, &[high, low]) if connections.len() < 2 * MAX_CONNECTIONS => {
                let (from_client, received) = mpsc::channel(1);
                let window = Arc::new(Semaphore::new(WINDOW));
                let port = u16::from_be_bytes([high, low]);
                let task = tasks.spawn(carry(session.clone(), id, port, received, Arc::clone(&window), frames.clone()));
                connections.insert(id, Connection { from_client, window, task });
            }
            (Kind::Data, _) => drop(connections.get(&id).map(|open| open.from_client.try_send(payload))),
            (Kind::Taken, _) => connections.get(&id).into_iter().for_each(|open| open.window.add_permits(1)),
            (Kind::Close, _) => connections.remove(&id).into_iter().for_each(|open| open.task.abort()),
            // A client asks again if it gets no answer.
            (Kind::Datagram, _) if queries.len() >= MAX_QUERIES_AT_ONCE => {}
            (Kind::Datagram, _) => {
                let (session, frames) = (session.clone(), frames.clone());
                queries.spawn(async move {
                    let (sender, query) = payload.split_at_checked(SENDER_BYTES)?;
                    let answer = dns::answer(&session, query, address).await?;
                    frames.send(frame(Kind::Datagram, 0, &[sender, &answer].concat())).await.ok()
                });
            }
            (Kind::Ready | Kind::Open, _) => return Err(io::ErrorKind::InvalidData.into()),
        }
    }
}

/// Joins one connection's frames to an HTTP server.
async fn carry(
    session: Session,
    id: u32,
    port: u16,
    mut received: mpsc::Receiver<Vec<u8>>,
    window: Arc<Semaphore>,
    frames: Frames,
) {
    let (near, far) = tokio::io::duplex(MAX_PAYLOAD_BYTES);
    let (mut replies, mut requests) = tokio::io::split(near);
    // The server has a task of its own, so that it still reads a last alert after the client has gone.
    tokio::spawn(http::serve(session, far, port));
    let inward = async {
        while let Some(data) = received.recv().await {
            let _ = requests.write_all(&data).await;
            let _ = frames.send(frame(Kind::Taken, id, &[])).await;
        }
    };
    let outward = async {
        let mut data = Vec::with_capacity(MAX_PAYLOAD_BYTES);
        while let (Ok(permit), Ok(1..)) = (window.acquire().await, replies.read_buf(&mut data).await) {
            permit.forget();
            let _ = frames.send(frame(Kind::Data, id, &data)).await;
            data.clear();
        }
    };
    tokio::select! { () = inward => {}, () = outward => {} }
    let _ = frames.send(frame(Kind::Close, id, &[])).await;
}
