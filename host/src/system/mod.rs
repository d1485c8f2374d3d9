//! What the process takes from the user's machine: folders, child processes, the terminal and the exit status.

pub mod exit;
pub mod folders;
pub mod git;
pub mod key;
pub mod process;
pub mod progress;
pub mod text;

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}
