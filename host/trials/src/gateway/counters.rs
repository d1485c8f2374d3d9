//! Notices that an offline container tried to reach the network, even if its programs said nothing.

use programgen_docker::{Container, Exec};

/// With no network, a packet finds no route. On a private network, a DNS query finds no listener.
const SIGNS: [(&str, &str); 2] = [("Ip:", "OutNoRoutes"), ("Udp:", "NoPorts")];

/// In bash, this expands to the kernel's counters for the container.
pub(crate) const READ_COUNTERS: &str = "$(</proc/net/snmp)";

/// Reads the counters. A container that has stopped shows nothing.
pub(crate) async fn sought_network(container: &Container) -> bool {
    let output = container.exec(Exec::bash(&format!(r#"echo "{READ_COUNTERS}""#)).as_root()).await;
    output.is_ok_and(|output| shows_attempt(&String::from_utf8_lossy(&output.stdout)))
}

/// Each protocol has a row of titles, and then a row of numbers.
pub(crate) fn shows_attempt(table: &str) -> bool {
    SIGNS.iter().any(|(protocol, counter)| {
        let mut rows = table.lines().filter(|row| row.starts_with(protocol)).map(str::split_whitespace);
        let cells = rows.next().zip(rows.next());
        cells.is_some_and(|(titles, numbers)| {
            titles.zip(numbers).any(|(title, number)| title == *counter && number != "0")
        })
    })
}
