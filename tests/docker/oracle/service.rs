//! The oracle's service and client, around references that do whatever a query asks.

use programgen_test_support::{Folder, Scratch, needs, repository};

use super::in_container;

/// The service, with two seconds for a query, around an execute-only copy of bash. `ask` queries it as an ordinary user.
const SERVE: &str = r#"
mkdir -p /opt/oracle/reference /work && chmod 777 /work && cd /work
install -m 0111 /bin/bash /opt/oracle/reference/executable
install /given/client.py /usr/local/bin/oracle
sed 's/^MAX_SECONDS = .*/MAX_SECONDS = 2/' /given/service.py >/opt/oracle/service.py
python3 -I /opt/oracle/service.py &
ask() { setpriv --reuid 1000 --regid 1000 --clear-groups oracle -c "$1" && echo "status 0" || echo "status $?"; }
"#;

fn served(queries: &str) -> String {
    let templates = Folder(repository().join("host/src/make/programbench/template"));
    let scratch = Scratch::new();
    let output = in_container(&scratch.copy(&templates, "given"), &format!("{SERVE}{{ {queries}\n}} 2>&1"));
    output.exits(0).stdout.clone()
}

#[test]
fn input_and_files_go_in_and_changes_come_back() {
    needs::docker();
    let said = served(
        r#"mkdir -m 777 'a b' && printf 'old\n' >'a b/é' && touch gone && chown -R 1000 .
        printf '\0\377\n' | ask 'od -An -tx1; cat "a b/é"; echo new >"a b/é"; rm gone; mkdir made; echo oops >&2; exit 7'
        cat 'a b/é'; ls
        ask 'kill -SEGV $$'
        mkfifo /tmp/open && ask 'echo input that never ends is no hindrance' <>/tmp/open"#,
    );
    let first = " 00 ff 0a\nold\noops\nstatus 7\nnew\na b\nmade\n";
    assert_eq!(said, format!("{first}status 139\ninput that never ends is no hindrance\nstatus 0\n"));
}

#[test]
fn a_query_cannot_read_the_reference_back() {
    needs::docker();
    let said = served(
        r#"ln -s /opt/oracle/reference/executable link
        ask 'for path in "$0" /proc/$$/exe /proc/$$/mem link; do { : <"$path"; } 2>/dev/null && echo "opened $path"; done
             ln -s "$0" soft; echo tried'
        find . -type f -size +0 | wc -l"#,
    );
    assert_eq!(said, "tried\nstatus 0\n0\n");
}

#[test]
fn time_output_and_leftovers_are_bounded() {
    needs::docker();
    let said = served(
        r#"ask 'echo started; sleep 600'
        ask yes | tail -n 1
        ask 'setsid sleep 600 & echo note >/tmp/note'
        ask 'head -c 40000000 /dev/zero >large'
        timeout 60 sh -c 'while [ -e /tmp/note ]; do sleep 0.1; done' && echo cleaned
        grep -sl '^sleep.600' /proc/[0-9]*/cmdline | wc -l"#,
    );
    let expected = [
        "started\noracle: the program was stopped after 2 seconds\nstatus 124",
        "oracle: the program was stopped after more than 8 MiB of output\nstatus 124",
        "status 0",
        "oracle: the program left more than 4000 files or 32 MiB\nstatus 125",
        "cleaned\n0\n",
    ];
    assert_eq!(said, expected.join("\n"));
}
