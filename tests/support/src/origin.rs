//! A web server on loopback that stands in for the hosts from which a task downloads.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::sync::{Arc, Mutex};

use tiny_http::{Method, Request, Server};

pub const HOST: &str = "files.example.test";

#[derive(Clone, Debug)]
pub struct Seen {
    pub method: String,
    pub path: String,
    /// By lower-case name.
    pub headers: BTreeMap<String, String>,
    pub body: Vec<u8>,
}

#[derive(Clone)]
pub struct Reply {
    pub status: u16,
    pub headers: Vec<(&'static str, String)>,
    pub body: Vec<u8>,
}

impl Reply {
    pub fn ok(body: impl Into<Vec<u8>>) -> Self {
        Self { status: 200, headers: Vec::new(), body: body.into() }
    }

    pub fn status(status: u16) -> Self {
        Self { status, ..Self::ok("") }
    }

    #[must_use]
    pub fn with(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.headers.push((name, value.into()));
        self
    }

    /// tiny_http may not read a new connection until an old one ends, and its own responses can't ask for that.
    fn send(self, request: Request) -> io::Result<()> {
        let headers: String = self.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let (status, length) = (self.status, self.body.len());
        let body = if *request.method() == Method::Head { &[][..] } else { &self.body };
        let mut out = request.into_writer();
        write!(out, "HTTP/1.1 {status} \r\nConnection: close\r\nContent-Length: {length}\r\n{headers}\r\n")?;
        out.write_all(body)?;
        out.flush()
    }
}

type Route = Box<dyn Fn(&Seen) -> Reply + Send>;

pub struct Origin {
    server: Arc<Server>,
    routes: Arc<Mutex<BTreeMap<String, Route>>>,
    seen: Arc<Mutex<Vec<Seen>>>,
}

impl Default for Origin {
    fn default() -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let origin = Self { server: Arc::clone(&server), routes: Arc::default(), seen: Arc::default() };
        let (routes, all) = (Arc::clone(&origin.routes), Arc::clone(&origin.seen));
        std::thread::spawn(move || {
            for mut request in server.incoming_requests() {
                let headers =
                    request.headers().iter().map(|it| (it.field.to_string().to_lowercase(), it.value.to_string()));
                let mut seen = Seen {
                    method: request.method().to_string(),
                    path: request.url().into(),
                    headers: headers.collect(),
                    body: Vec::new(),
                };
                request.as_reader().read_to_end(&mut seen.body).unwrap();
                let path = seen.path.split('?').next().unwrap();
                let reply = routes.lock().unwrap().get(path).map_or(Reply::status(404), |route| route(&seen));
                all.lock().unwrap().push(seen);
                std::thread::spawn(move || reply.send(request));
            }
        });
        origin
    }
}

impl Origin {
    pub fn serve(&self, path: &str, body: impl Into<Vec<u8>>) -> &Self {
        self.reply(path, Reply::ok(body))
    }

    pub fn reply(&self, path: &str, reply: Reply) -> &Self {
        self.route(path, move |_| reply.clone())
    }

    pub fn route(&self, path: &str, route: impl Fn(&Seen) -> Reply + Send + 'static) -> &Self {
        self.routes.lock().unwrap().insert(path.into(), Box::new(route));
        self
    }

    pub fn port(&self) -> u16 {
        self.server.server_addr().to_ip().unwrap().port()
    }

    pub fn address(&self) -> String {
        format!("http://127.0.0.1:{}", self.port())
    }

    /// A policy that fetches [`HOST`] from this server. `more` continues the `[downloads]` table.
    pub fn policy(&self, more: &str) -> String {
        let address = self.address();
        format!("[downloads]\nmirror = {{ 'http://{HOST}' = '{address}', 'https://{HOST}' = '{address}' }}\n{more}\n")
    }

    pub fn seen(&self) -> Vec<Seen> {
        self.seen.lock().unwrap().clone()
    }

    pub fn paths(&self) -> Vec<String> {
        self.seen().into_iter().map(|seen| seen.path).collect()
    }
}

impl Drop for Origin {
    fn drop(&mut self) {
        self.server.unblock();
    }
}
