use crate::word_enum;

word_enum! {
    /// The family that a task belongs to.
    #[cfg_attr(feature = "host", derive(schemars::JsonSchema))]
    pub enum Kind {
        Harbor = "harbor",
        Nl2repo = "nl2repo",
        Programbench = "programbench",
    }
}

word_enum! {
    /// How deep a run goes. Each level includes those before it.
    #[cfg_attr(feature = "host", derive(schemars::JsonSchema))]
    pub enum Level {
        Layout = "layout",
        Quality = "quality",
        Full = "full",
    }
}
