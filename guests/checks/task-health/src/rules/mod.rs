//! Each file has one rule: its page, the function that reports it, any fix, and its tests.

mod artifact_collision;
mod artifact_overlaps_logs;
mod bad_shebang;
mod bashism;
mod constant_reward;
mod copy_source_missing;
mod dockerfile_not_built;
mod empty_instruction;
mod host_mount;
mod host_variable;
mod impossible_value;
mod invalid_compose;
mod invalid_dockerfile;
mod invalid_dockerignore;
mod invalid_dotenv;
mod invalid_image_name;
mod leak_into_environment;
mod lfs_pointer;
mod no_reward;
mod outdated_key;
mod privileged_service;
mod reward_lost;
mod root_agent;
mod script_crlf;
mod script_syntax_error;
mod shared_verifier;
mod step_timeout_not_inherited;
mod template_not_expanded;
mod tests_not_in_verifier;
mod trial_download;
mod unknown_key;
mod unknown_service;
mod unpinned_image;
mod unpinned_package;
mod unused_harborignore;

use programgen_fixes::Fixers;
use programgen_sdk::{Report, Rules};

use crate::task::Task;

pub const FIXERS: Fixers = &[
    (bad_shebang::BAD_SHEBANG, bad_shebang::fix),
    (constant_reward::CONSTANT_REWARD, constant_reward::fix),
    (leak_into_environment::LEAK_INTO_ENVIRONMENT, leak_into_environment::fix),
    (outdated_key::OUTDATED_KEY, outdated_key::fix),
    (reward_lost::REWARD_LOST, reward_lost::fix),
    (script_crlf::SCRIPT_CRLF, script_crlf::fix),
];

/// Gathers the `check` and the `RULES` of each module.
macro_rules! gather {
    ($($module:ident),+ $(,)?) => {
        pub const ALL: &[fn(&Task, &mut Report)] = &[$($module::check),+];
        pub const RULES: Rules = Rules::All(&[$($module::RULES),+]);
    };
}

gather![
    artifact_collision,
    artifact_overlaps_logs,
    bad_shebang,
    bashism,
    constant_reward,
    copy_source_missing,
    dockerfile_not_built,
    empty_instruction,
    host_mount,
    host_variable,
    impossible_value,
    invalid_compose,
    invalid_dockerfile,
    invalid_dockerignore,
    invalid_dotenv,
    invalid_image_name,
    leak_into_environment,
    lfs_pointer,
    no_reward,
    outdated_key,
    privileged_service,
    reward_lost,
    root_agent,
    script_crlf,
    script_syntax_error,
    shared_verifier,
    step_timeout_not_inherited,
    template_not_expanded,
    tests_not_in_verifier,
    trial_download,
    unknown_key,
    unknown_service,
    unpinned_image,
    unpinned_package,
    unused_harborignore,
];
