# Prints the share of the expected tests that a report shows as passed.
#
# usage: awk -f score.awk EXPECTED REPORT
#
# No string in either file has a quote in it, so splitting at quotes gives strings and punctuation by turns.
BEGIN {
    RS = "\""
    while ((getline between <ARGV[1]) > 0 && (getline text <ARGV[1]) > 0) {
        if (between ~ /\]/) in_list = 0
        else if (key == "tests" && between ~ /\[/) in_list = 1
        if (in_list) expected[text] = 1
        key = text
    }
    while ((getline between <ARGV[2]) > 0 && (getline text <ARGV[2]) > 0) {
        if (between !~ /:[ \t\r\n]*$/) key = text
        else if (key == "name") name = text
        else if (key == "status" && text == "passed") passed[name] = 1
        else if (key == "status") not_passed[name] = 1
    }
    for (name in expected) {
        total++
        if ((name in passed) && !(name in not_passed)) passes++
    }
    printf "Score: %d/%d\n", passes, total | "cat >&2"
    printf "%.17g\n", total ? passes / total : 0
}
