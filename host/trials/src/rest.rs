//! Waits for containers to finish what they do by themselves.

use std::time::{Duration, Instant};

use programgen_docker::{Container, Result};

const PAUSE: Duration = Duration::from_millis(100);

/// Waits until all are at rest on that many `looks` in a row, or for `limit`.
pub(crate) async fn await_all(containers: &[&Container], looks: u32, limit: Duration) -> Result<()> {
    let started = Instant::now();
    let mut in_a_row = 0;
    while !containers.is_empty() && started.elapsed() < limit {
        let mut at_rest = true;
        for container in containers {
            at_rest = at_rest && container.is_at_rest().await?;
        }
        in_a_row = if at_rest { in_a_row + 1 } else { 0 };
        if in_a_row == looks {
            break;
        }
        tokio::time::sleep(PAUSE).await;
    }
    Ok(())
}
