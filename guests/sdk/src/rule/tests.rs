use super::{Rules, is_complete, section};

crate::rules! {
    const GROUP: Rules;

    /// First.
    ///
    /// Why.
    ///
    /// ### Example
    /// This.
    ///
    /// ### Fix
    /// That.
    #[rule(id = "first")]
    const FIRST: Rule;

    /// Second.
    ///
    /// Why.
    ///
    /// ### Example
    /// This.
    ///
    /// ### Fix
    /// That.
    #[rule(id = "second", waivable = true)]
    const SECOND: Rule;
}

const BODY: &str = "\n\n Why.\n\n ### Example\n This.\n\n ### Fix\n That.\n";

#[test]
fn a_page_needs_text_in_each_of_its_four_parts() {
    let page = format!(" First.{BODY}");
    assert!(is_complete(&page));
    for part in ["First.", " Why.\n\n", "Why.", "### Example", "This.", "### Fix", "That."] {
        assert!(!is_complete(&page.replace(part, "")), "{part}");
    }
}

#[test]
fn the_section_has_the_chosen_rules_of_each_check() {
    const CHECKS: &[(&str, Rules)] =
        &[("a", Rules::All(&[GROUP.only(&[SECOND])])), ("b", Rules::All(&[])), ("c", GROUP.except(&[SECOND]))];
    const SECTION: [u8; section::size(CHECKS)] = section::bytes(CHECKS);
    let expected = format!("a\0second\0waivable\0 Second.{BODY}\0c\0first\0\0 First.{BODY}\0");
    assert_eq!(String::from_utf8_lossy(&SECTION), expected);
}

#[test]
#[should_panic(expected = "not in the group")]
fn a_rule_of_another_group_cannot_be_chosen() {
    const OTHERS: Rules = GROUP.except(&[FIRST]);
    OTHERS.only(&[FIRST]);
}
