//! A reviewer whose certificate comes from a company's own authority.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use programgen_test_support::programbench::Size;
use programgen_test_support::{Scratch, has_program};

use crate::{CHECK, Setup};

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
    if !has_program("openssl") || !has_program("python3") {
        return;
    }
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
    if let Some(setup) = Setup::new(Size::Small, &table) {
        for (store, cause) in [("store", "status 401"), ("other", "UnknownIssuer")] {
            let call = setup.verify().args(["--only", CHECK]).env("SSL_CERT_DIR", folder.join(store));
            call.verified().unverified(CHECK, cause);
        }
    }
    server.wait().unwrap();
}
