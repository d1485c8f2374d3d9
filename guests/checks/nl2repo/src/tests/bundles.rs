use super::*;

fn with_a_bundle() -> MemoryTree {
    let source = "a = 1\n\nb = 2\nc = 3\nd = 4\n";
    unrecorded().file(SOLUTION_PATCH, adding(&[("pkg/__init__.py", source), ("build/lib/pkg/__init__.py", source)]))
}

#[test]
fn a_committed_build_is_no_source() {
    let task = recorded(with_a_bundle());
    assert_eq!(run("mode-policy", task.clone()).metrics["source_lines"], 4);
    assert_eq!(run("coverage", task).metrics["line_coverage"], 0.75);
}

#[test]
fn a_record_that_counted_the_build_still_agrees_but_no_other_count_does() {
    let counting = |lines: u64| {
        recorded_with(with_a_bundle(), |_, measured| {
            measured.metrics.source_lines = Some(lines);
            let coverage = measured.metrics.coverage.as_mut().unwrap();
            (coverage.total_lines, coverage.line_coverage) = (8, 0.375);
        })
    };
    let report = run("mode-policy", counting(8));
    passes(&report);
    assert_eq!(report.metrics["source_lines"], 4);
    passes(&run_under("coverage", counting(8), |policy| policy.min_line_coverage = 0.3));
    fails(&run("mode-policy", counting(9)), "metric_mismatch", "source lines");
}
