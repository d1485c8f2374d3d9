use std::time::Duration;

/// What one call into a component may use.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// About one unit for each instruction.
    pub fuel: u64,
    /// Extra fuel for each byte in the call's trees. A large task gets enough, and an endless loop in a small task ends
    /// soon.
    pub fuel_per_byte: u64,
    pub max_fuel: u64,
    /// The limit on all of a component's memories and tables together.
    pub memory_bytes: usize,
    /// The limit on the size of the answer.
    pub output_bytes: usize,
    /// The limit on handles that are open at once.
    pub handles: usize,
    /// The time limit, which catches work that uses no fuel.
    pub wall_clock: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            fuel: 8_000_000_000,
            fuel_per_byte: 10_000,
            max_fuel: 200_000_000_000,
            memory_bytes: 512 << 20,
            output_bytes: 64 << 20,
            handles: 512,
            wall_clock: Duration::from_secs(300),
        }
    }
}

/// Counts all memories and tables together. wasmtime's own limiter counts each alone.
pub(crate) struct Budget {
    limit: usize,
    used: usize,
}

impl Budget {
    pub(crate) fn new(limit: usize) -> Self {
        Self { limit, used: 0 }
    }

    fn take(&mut self, bytes: usize) -> wasmtime::Result<bool> {
        self.used = self.used.saturating_add(bytes);
        if self.used > self.limit {
            return Err(crate::Fault::Memory(self.limit >> 20).into());
        }
        Ok(true)
    }
}

impl wasmtime::ResourceLimiter for Budget {
    fn memory_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        self.take(desired.saturating_sub(current))
    }

    fn table_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        self.take(desired.saturating_sub(current).saturating_mul(size_of::<usize>()))
    }

    fn instances(&self) -> usize {
        256
    }

    fn memories(&self) -> usize {
        16
    }
}
