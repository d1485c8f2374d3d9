//! The frames that the relay and the host exchange. Both compile this file.

pub const HEADER_BYTES: usize = 9;
pub const MAX_PAYLOAD_BYTES: usize = 256 << 10;
/// Each connection takes memory on the host.
pub const MAX_CONNECTIONS: usize = 256;
/// A datagram's payload starts with its sender's IPv4 address and port.
pub const SENDER_BYTES: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The relay is listening.
    Ready,
    /// A client connected. The payload is the port.
    Open,
    Data,
    /// One `Data` frame was passed on, so another may be sent. A slow client then delays no other.
    Taken,
    Close,
    /// A DNS query, or its answer.
    Datagram,
}

pub struct Header {
    pub kind: Kind,
    pub connection: u32,
    pub length: usize,
}

impl Header {
    pub fn parse(bytes: [u8; HEADER_BYTES]) -> Option<Self> {
        let kinds = [Kind::Ready, Kind::Open, Kind::Data, Kind::Taken, Kind::Close, Kind::Datagram];
        let number = |at: usize| u32::from_be_bytes([bytes[at], bytes[at + 1], bytes[at + 2], bytes[at + 3]]);
        let kind = kinds.into_iter().find(|kind| *kind as u8 == bytes[0])?;
        Some(Self { kind, connection: number(1), length: number(5) as usize })
            .filter(|header| header.length <= MAX_PAYLOAD_BYTES)
    }
}

pub fn frame(kind: Kind, connection: u32, payload: &[u8]) -> Vec<u8> {
    [&[kind as u8], &connection.to_be_bytes()[..], &(payload.len() as u32).to_be_bytes(), payload].concat()
}
