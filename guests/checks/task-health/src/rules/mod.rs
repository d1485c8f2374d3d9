//! One rule a file. `checks.toml` has each rule's page.

mod artifact_collision;
mod artifact_overlaps_logs;
mod bad_shebang;
mod bashism;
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
mod root_agent;
mod script_crlf;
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

use programgen_sdk::Report;

use crate::task::Task;

pub const ALL: &[fn(&Task, &mut Report)] = &[
    artifact_collision::check,
    artifact_overlaps_logs::check,
    bad_shebang::check,
    bashism::check,
    copy_source_missing::check,
    dockerfile_not_built::check,
    empty_instruction::check,
    host_mount::check,
    host_variable::check,
    impossible_value::check,
    invalid_compose::check,
    invalid_dockerfile::check,
    invalid_dockerignore::check,
    invalid_dotenv::check,
    invalid_image_name::check,
    leak_into_environment::check,
    lfs_pointer::check,
    no_reward::check,
    outdated_key::check,
    privileged_service::check,
    root_agent::check,
    script_crlf::check,
    shared_verifier::check,
    step_timeout_not_inherited::check,
    template_not_expanded::check,
    tests_not_in_verifier::check,
    trial_download::check,
    unknown_key::check,
    unknown_service::check,
    unpinned_image::check,
    unpinned_package::check,
    unused_harborignore::check,
];
