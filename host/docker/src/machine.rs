//! What the engine says of the machine that it runs on, which need not be this one.

use crate::{Engine, Result};

#[derive(Clone, Debug)]
pub struct Machine {
    pub cpus: Option<u64>,
    pub memory_bytes: Option<u64>,
    /// The engine's warnings, such as that the kernel can't limit memory.
    pub warnings: Vec<String>,
}

impl Engine {
    pub async fn machine(&self) -> Result<Machine> {
        let info = self.call("describe its machine", self.docker().info()).await?;
        let positive = |number: Option<i64>| u64::try_from(number?).ok().filter(|number| *number > 0);
        let warnings = info.warnings.into_iter().flatten();
        Ok(Machine {
            cpus: positive(info.ncpu),
            memory_bytes: positive(info.mem_total),
            warnings: warnings.map(|warning| warning.trim_start_matches("WARNING: ").to_owned()).collect(),
        })
    }
}
