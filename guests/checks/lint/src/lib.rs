//! The checks that read a task's Python tests. They share a component, so that they share one parser.

use programgen_semantic::tools;

/// A syntax tree is millions of small allocations, at which the default allocator is slow.
#[cfg(target_family = "wasm")]
#[global_allocator]
static ALLOCATOR: talc::wasm::WasmDynamicTalc = talc::wasm::new_wasm_dynamic_allocator();

programgen_sdk::export_checks! {
    "assertion-lint" => programgen_lint::assertion_lint { rules: [programgen_lint::RULES] },
    "semantic-review" => programgen_semantic::semantic_review { rules: [programgen_semantic::RULES] },
}

programgen_tools::export_tools! {
    "review-plan" => tools::plan,
    "review-screen" => tools::screen,
    "review-cross-suite" => tools::cross_suite,
}
