//! Answers the DNS queries of a trial's containers.

use std::net::Ipv4Addr;

use simple_dns::rdata::RData;
use simple_dns::{CLASS, Packet, PacketFlag, QTYPE, RCODE, ResourceRecord, TYPE};

use crate::Session;

/// Returns `None` for a datagram that is no query.
pub async fn answer(session: &Session, query: &[u8], relay: Ipv4Addr) -> Option<Vec<u8>> {
    let query = Packet::parse(query).ok()?;
    let question = query.questions.first()?;
    let mut reply = Packet::new_reply(query.id());
    reply.set_flags(PacketFlag::RECURSION_DESIRED | PacketFlag::RECURSION_AVAILABLE);
    reply.questions.push(question.clone());
    // Other types get an empty answer, after which clients use the IPv4 address.
    if question.qtype == QTYPE::TYPE(TYPE::A) {
        let addresses = session.look_up(&question.qname.to_string().to_ascii_lowercase(), relay).await;
        if addresses.is_empty() {
            *reply.rcode_mut() = RCODE::NameError;
        }
        // No answer may be cached, since the next stage of the trial may have another network policy.
        let record =
            |address: Ipv4Addr| ResourceRecord::new(question.qname.clone(), CLASS::IN, 0, RData::A(address.into()));
        reply.answers.extend(addresses.into_iter().take(8).map(record));
    }
    reply.build_bytes_vec_compressed().ok()
}
