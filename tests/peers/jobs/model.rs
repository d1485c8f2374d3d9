//! A scripted model on loopback, which answers Terminus in the format of OpenAI's chat API.

use std::sync::Arc;

use programgen_test_support::tiny_http::{Header, Response, Server};
use programgen_test_support::{Value, json, serde_json};

pub struct Model(Arc<Server>);

impl Model {
    /// `scripts` maps an instruction to the model's turns. A turn is a list of `[KEYS, SECONDS]`.
    pub fn new(scripts: Value) -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let requests = Arc::clone(&server);
        std::thread::spawn(move || {
            for mut request in requests.incoming_requests() {
                let asked: Value = serde_json::from_reader(request.as_reader()).unwrap();
                let header: Header = "Content-Type: application/json".parse().unwrap();
                let answer = answer(&scripts, asked["messages"].as_array().unwrap());
                let _ = request.respond(Response::from_string(answer.to_string()).with_header(header));
            }
        });
        Self(server)
    }

    pub fn address(&self) -> String {
        format!("http://{}/v1", self.0.server_addr())
    }
}

impl Drop for Model {
    fn drop(&mut self) {
        self.0.unblock();
    }
}

fn answer(scripts: &Value, messages: &[Value]) -> Value {
    let prompt = messages[0].to_string();
    let (_, turns) =
        scripts.as_object().unwrap().iter().find(|(instruction, _)| prompt.contains(*instruction)).unwrap();
    let turn = &turns[messages.iter().filter(|message| message["role"] == "assistant").count()];
    let keys = turn.as_array().into_iter().flatten().map(|keys| json!({"keystrokes": keys[0], "duration": keys[1]}));
    let reply =
        json!({"analysis": "", "plan": "", "commands": keys.collect::<Value>(), "task_complete": turn.is_null()});
    json!({
        "id": "1",
        "object": "chat.completion",
        "created": 1,
        "model": "scripted",
        "choices": [{"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": reply.to_string()}}],
        "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
    })
}
