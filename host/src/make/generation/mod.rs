//! What `import` and `record` share across kinds.

mod git;
mod names;
mod network;
mod place;
mod record;
mod recording;
mod screen;
mod stage;
mod stopped;

pub use git::{Checkout, public_url};
pub use names::{require_commit, require_image_name, task_name};
pub use network::AgentNetwork;
pub use place::Place;
pub use record::{digests, read_record};
pub use recording::Recording;
pub use screen::is_left_out;
pub use stage::Stage;
