//! A loopback server that speaks either API, and refuses requests as the real ones do.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use programgen_test_support::tiny_http::{self, Header, Response};
use programgen_test_support::{Value, json, serde_json};

use super::{KEY, script};

#[derive(Clone, Copy, PartialEq)]
pub enum Api {
    Openai,
    Anthropic,
}

pub enum Reply {
    Answer(String),
    CutOff(String),
    Refusal(String),
    Error(u16, String),
    Hang,
}

impl From<Value> for Reply {
    fn from(answer: Value) -> Self {
        Self::Answer(answer.to_string())
    }
}

pub struct Asked {
    pub body: Value,
    pub data: Value,
    /// How many requests came before.
    pub earlier: usize,
}

#[derive(Default)]
struct Seen {
    bodies: Vec<Value>,
    open: usize,
    most_open: usize,
    hanging: Vec<tiny_http::Request>,
}

pub struct Server {
    api: Api,
    http: Arc<tiny_http::Server>,
    seen: Arc<Mutex<Seen>>,
    /// Its own, since the tests share a cache and ports are used again.
    model: String,
}

impl Server {
    pub fn honest(api: Api) -> Self {
        Self::new(api, |asked| script::answer(&asked.data).into())
    }

    pub fn new(api: Api, reply: impl Fn(&Asked) -> Reply + Send + Sync + 'static) -> Self {
        let http = Arc::new(tiny_http::Server::http("127.0.0.1:0").unwrap());
        let model = format!("scripted-{}", std::time::UNIX_EPOCH.elapsed().unwrap().as_nanos());
        let server = Self { api, http: http.clone(), seen: Arc::default(), model };
        let seen = server.seen.clone();
        std::thread::spawn(move || {
            std::thread::scope(|scope| {
                for request in http.incoming_requests() {
                    scope.spawn(|| serve(api, request, &seen, &reply));
                }
            });
        });
        server
    }

    /// The body of `[review]`.
    pub fn table(&self) -> String {
        let (provider, path) = if self.api == Api::Openai { ("openai", "/v1") } else { ("anthropic", "") };
        let (address, model) = (self.http.server_addr(), &self.model);
        format!(
            "provider = '{provider}'\nbase_url = 'http://{address}{path}'\nmodel = '{model}'\napi_key_env = 'REVIEW_KEY'"
        )
    }

    pub fn requests(&self) -> Vec<Value> {
        self.seen.lock().unwrap().bodies.clone()
    }

    pub fn most_at_once(&self) -> usize {
        self.seen.lock().unwrap().most_open
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.http.unblock();
    }
}

fn serve(api: Api, mut request: tiny_http::Request, seen: &Mutex<Seen>, reply: &impl Fn(&Asked) -> Reply) {
    let body: Value = serde_json::from_reader(request.as_reader()).unwrap();
    let earlier = {
        let mut seen = seen.lock().unwrap();
        seen.bodies.push(body.clone());
        seen.open += 1;
        seen.most_open = seen.most_open.max(seen.open);
        seen.bodies.len() - 1
    };
    // Long enough for requests that run side by side to meet.
    std::thread::sleep(Duration::from_millis(20));
    let reply = refusal(api, &request, &body).unwrap_or_else(|| {
        let asked = script::list(&body["messages"]).iter().find(|message| message["role"] == "user").unwrap();
        let data = serde_json::from_str(asked["content"].as_str().unwrap().lines().next().unwrap()).unwrap();
        reply(&Asked { body: body.clone(), data, earlier })
    });
    let (status, response) = match reply {
        Reply::Answer(text) => (200, message(api, &body, &text, false)),
        Reply::CutOff(text) => (200, message(api, &body, &text, true)),
        Reply::Refusal(why) => (200, declined(api, &body, &why)),
        Reply::Error(status, message) => (status, error(api, status, &message)),
        Reply::Hang => return seen.lock().unwrap().hanging.push(request),
    };
    seen.lock().unwrap().open -= 1;
    let mut response = Response::from_string(response.to_string()).with_status_code(status);
    response.add_header(Header::from_bytes("content-type", "application/json").unwrap());
    if status == 429 {
        response.add_header(Header::from_bytes("retry-after", "1").unwrap());
    }
    let _ = request.respond(response);
}

fn refusal(api: Api, request: &tiny_http::Request, body: &Value) -> Option<Reply> {
    let headers =
        request.headers().iter().map(|header| (header.field.to_string().to_lowercase(), header.value.to_string()));
    let headers: BTreeMap<_, _> = headers.collect();
    let header = |name: &str| headers.get(name).map_or("", String::as_str);
    let roles: Vec<_> =
        script::list(&body["messages"]).iter().map(|message| message["role"].as_str().unwrap()).collect();
    let (path, key, turns) = match api {
        Api::Openai => {
            ("/v1/chat/completions", header("authorization").strip_prefix("Bearer "), roles.strip_prefix(&["system"]))
        }
        Api::Anthropic => {
            let is_whole = header("anthropic-version") == "2023-06-01"
                && body["max_tokens"].is_u64()
                && body["system"].is_string();
            ("/v1/messages", Some(header("x-api-key")), is_whole.then_some(roles.as_slice()))
        }
    };
    if request.url() != path || *request.method() != tiny_http::Method::Post {
        Some(Reply::Error(404, "Not found".into()))
    } else if key != Some(KEY) {
        Some(Reply::Error(401, format!("Incorrect API key provided: {}", key.unwrap_or_default())))
    } else if header("content-type") != "application/json"
        || !matches!(turns, Some(["user"] | ["user", "assistant", "user"]))
    {
        Some(Reply::Error(400, "The request is malformed".into()))
    } else {
        None
    }
}

fn message(api: Api, request: &Value, text: &str, cut_off: bool) -> Value {
    match api {
        Api::Openai => json!({
            "id": "chatcmpl-1", "object": "chat.completion", "created": 0, "model": request["model"],
            "choices": [{
                "index": 0, "message": {"role": "assistant", "content": text, "refusal": null},
                "finish_reason": if cut_off { "length" } else { "stop" },
            }],
            "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
        }),
        Api::Anthropic => json!({
            "id": "msg_1", "type": "message", "role": "assistant", "model": request["model"],
            "content": [{"type": "thinking", "thinking": "{first thoughts}", "signature": "s"}, {"type": "text", "text": text}],
            "stop_reason": if cut_off { "max_tokens" } else { "end_turn" }, "stop_sequence": null,
            "usage": {"input_tokens": 1, "output_tokens": 1},
        }),
    }
}

fn declined(api: Api, request: &Value, why: &str) -> Value {
    let mut response = message(api, request, "", false);
    match api {
        Api::Openai => {
            response["choices"][0]["message"] = json!({"role": "assistant", "content": null, "refusal": why})
        }
        Api::Anthropic => {
            response["stop_reason"] = "refusal".into();
            response["stop_details"] = json!({"type": "refusal", "explanation": why});
        }
    }
    response
}

fn error(api: Api, status: u16, message: &str) -> Value {
    let kind = if status == 429 { "rate_limit_error" } else { "invalid_request_error" };
    match api {
        Api::Openai => json!({"error": {"message": message, "type": kind, "param": null, "code": null}}),
        Api::Anthropic => json!({"type": "error", "error": {"type": kind, "message": message}}),
    }
}
