//! Semantic reviewers that are written in Python, one of them with a certificate from a company's own authority.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use programgen_test_support::programbench::{self, Size};
use programgen_test_support::repair::{ids, repair};
use programgen_test_support::review::{CHECK, Setup};
use programgen_test_support::{Scratch, json, needs};

const CERTIFICATES: &str = "key='-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes'
    mkdir store other
    openssl req -x509 $key -subj /CN=other -keyout other.key -out other/ca.pem
    openssl req -x509 $key -subj /CN=company -keyout ca.key -out store/ca.pem
    openssl req -x509 $key -subj /CN=reviewer -keyout server.key -out server.pem -CA store/ca.pem -CAkey ca.key \
        -addext basicConstraints=CA:false -addext subjectAltName=IP:127.0.0.1
    openssl rehash store other";

/// Prints its port, answers every request with status 401, and ends with its stdin.
const SERVER: &str = "
import http.server, ssl, sys, threading
class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers['content-length']))
        self.send_error(401)
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain('server.pem', 'server.key')
server = http.server.HTTPServer(('127.0.0.1', 0), Handler)
server.socket = context.wrap_socket(server.socket, server_side=True)
threading.Thread(target=server.serve_forever, daemon=True).start()
print(server.server_port, flush=True)
sys.stdin.read()
";

#[test]
fn the_machines_authorities_are_trusted_and_no_other() {
    needs::program("openssl");
    needs::program("python3");
    let folder = Scratch::new();
    let made = Command::new("sh").args(["-ec", CERTIFICATES]).current_dir(&*folder).output().unwrap();
    assert!(made.status.success(), "{made:?}");
    let mut python = Command::new("python3");
    python
        .args(["-c", SERVER])
        .current_dir(&*folder)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    let mut server = python.spawn().unwrap();
    let port = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();

    let table = format!("provider = 'openai'\nmodel = 'm'\nbase_url = 'https://127.0.0.1:{port}'");
    let setup = Setup::new(Size::Small, &table);
    for (store, cause) in [("store", "status 401"), ("other", "UnknownIssuer")] {
        let call = setup.verify().args(["--only", CHECK]).env("SSL_CERT_DIR", folder.join(store));
        call.verified().unverified(CHECK, cause);
    }
    server.wait().unwrap();
}

#[test]
fn semantic_failures_are_handed_over_and_the_review_stays_on() {
    needs::program("python3");
    let scratch = Scratch::new();
    let task = programbench::task(&scratch, Size::Small);
    task.append("task.toml", "\n[tests]\nsemantic_review = true\n");
    let reviewer = "import json, sys\nlines = sys.stdin.read().splitlines()\ntests = json.loads(lines[lines.index('DATA') + 1])['tests']\n\
        print(json.dumps({'tests': [dict(id=t['id'], outcomes=t['outcomes'], verdict='coarse') for t in tests]}))";
    let gates = std::fs::read_to_string(programbench::small_policy()).unwrap();
    scratch
        .write("review.py", reviewer)
        .write("policy.toml", gates + "repair_rounds = 1\n[review]\ncommand = ['python3', 'review.py']");
    let script = "grep -v semantic_review task.toml > new && mv new task.toml";
    repair(&scratch, &task, script, &["--level", "quality", "--config", "policy.toml"]).exits(1);

    let failures = scratch.json("out/round-1/failures.json");
    assert_eq!(ids(&failures["failed"]), ["semantic-review"]);
    assert!(failures.to_string().contains("its assertions are coarse"));
    assert_eq!(scratch.json("out/repair.json")["rounds"][1]["failed"], json!(["semantic-review"]));
}
