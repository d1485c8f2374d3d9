use std::collections::BTreeMap;

use programgen_tree::Digest;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::manifest::Inventory;

pub const SCHEMA: &str = "programgen.receipt/1";

/// Every file of a task and of its evidence. It is written last, so evidence without one is incomplete.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Receipt {
    pub schema: String,
    pub task: Inventory,
    /// Evidence is bound by its bytes alone, so that any copy of it holds.
    pub evidence: BTreeMap<String, Digest>,
}

impl Receipt {
    pub fn new(task: Inventory, evidence: BTreeMap<String, Digest>) -> Self {
        Self { schema: SCHEMA.into(), task, evidence }
    }
}
