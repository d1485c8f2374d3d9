//! Runs beside a trial's containers, and carries their DNS queries and TCP connections over its stdin and stdout.
//!
//! The containers then need no route to the host, so this works on a remote or a rootless engine too. The relay has no
//! key and makes no decision. Its arguments are the TCP ports to listen on.

mod wire;

use std::collections::BTreeMap;
use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream, UdpSocket};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::mpsc::{Sender, channel};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::spawn;

use wire::{HEADER_BYTES, Header, Kind, MAX_CONNECTIONS, SENDER_BYTES};

struct Connection {
    to_client: Sender<Vec<u8>>,
    taken: Sender<()>,
}

fn connections() -> MutexGuard<'static, BTreeMap<u32, Connection>> {
    static ALL: Mutex<BTreeMap<u32, Connection>> = Mutex::new(BTreeMap::new());
    ALL.lock().unwrap_or_else(PoisonError::into_inner)
}

fn main() -> io::Result<()> {
    let names = UdpSocket::bind((Ipv4Addr::UNSPECIFIED, 53))?;
    let queries = names.try_clone()?;
    let bind = |port: String| TcpListener::bind((Ipv4Addr::UNSPECIFIED, port.parse().map_err(io::Error::other)?));
    let listeners = std::env::args().skip(1).map(bind).collect::<io::Result<Vec<_>>>()?;
    send(Kind::Ready, 0, &[])?;
    spawn(move || carry_queries(&queries));
    for listener in listeners {
        spawn(move || listener.incoming().flatten().for_each(|client| drop(open(client))));
    }
    follow_host(&names)
}

fn send(kind: Kind, connection: u32, payload: &[u8]) -> io::Result<()> {
    let mut out = io::stdout().lock();
    out.write_all(&wire::frame(kind, connection, payload))?;
    out.flush()
}

fn follow_host(names: &UdpSocket) -> io::Result<()> {
    let mut input = io::stdin().lock();
    loop {
        let mut header = [0; HEADER_BYTES];
        input.read_exact(&mut header)?;
        let Header { kind, connection, length } = Header::parse(header).ok_or(io::ErrorKind::InvalidData)?;
        let mut payload = vec![0; length];
        input.read_exact(&mut payload)?;
        match kind {
            Kind::Data => drop(connections().get(&connection).map(|open| open.to_client.send(payload))),
            Kind::Taken => drop(connections().get(&connection).map(|open| open.taken.send(()))),
            Kind::Close => drop(connections().remove(&connection)),
            Kind::Datagram => {
                if let Some((&[a, b, c, d, high, low], answer)) = payload.split_first_chunk::<SENDER_BYTES>() {
                    let _ = names.send_to(answer, (Ipv4Addr::new(a, b, c, d), u16::from_be_bytes([high, low])));
                }
            }
            Kind::Ready | Kind::Open => return Err(io::ErrorKind::InvalidData.into()),
        }
    }
}

fn carry_queries(names: &UdpSocket) -> io::Result<()> {
    let mut query = [0; 1500];
    loop {
        if let Ok((length, SocketAddr::V4(sender))) = names.recv_from(&mut query) {
            let payload = [&sender.ip().octets()[..], &sender.port().to_be_bytes(), &query[..length]].concat();
            send(Kind::Datagram, 0, &payload)?;
        }
    }
}

fn open(mut client: TcpStream) -> io::Result<()> {
    static NEXT: AtomicU32 = AtomicU32::new(1);
    // Waiting, and not refusing, lets a client with very many connections still succeed.
    while connections().len() >= MAX_CONNECTIONS {
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    client.set_nodelay(true)?;
    let port = client.local_addr()?.port();
    let mut writer = client.try_clone()?;
    let id = NEXT.fetch_add(1, Ordering::Relaxed);
    let (to_client, from_host) = channel::<Vec<u8>>();
    let (taken, was_taken) = channel();
    connections().insert(id, Connection { to_client, taken });
    send(Kind::Open, id, &port.to_be_bytes())?;
    spawn(move || {
        let _ = from_host.iter().try_for_each(|data| writer.write_all(&data).and_then(|()| send(Kind::Taken, id, &[])));
        writer.shutdown(Shutdown::Both)
    });
    spawn(move || {
        let mut data = vec![0; 64 << 10];
        while let Ok(length @ 1..) = client.read(&mut data) {
            if send(Kind::Data, id, &data[..length]).is_err() || was_taken.recv().is_err() {
                break;
            }
        }
        connections().remove(&id);
        send(Kind::Close, id, &[])
    });
    Ok(())
}
