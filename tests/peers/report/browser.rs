//! A headless Chromium, driven through its debugging pipe.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use programgen_test_support::{Scratch, Value, json, needs, serde_json};

/// Chromium reads commands from descriptor 3 and answers on 4. It resolves no name, so it can reach nothing.
const START: &str = "exec timeout 300 chromium --headless --no-sandbox --disable-gpu --disable-background-networking \
    --host-resolver-rules='MAP * ~NOTFOUND' --window-size=1400,900 --remote-debugging-pipe --user-data-dir=\"$0\" \
    3<&0 4>&1 </dev/null >/dev/null 2>&1";

pub struct Browser {
    process: Child,
    answers: BufReader<ChildStdout>,
    session: Value,
    last_id: u64,
    /// Uncaught errors, and what the security policy blocked.
    pub complaints: Vec<Value>,
    _profile: Scratch,
}

impl Browser {
    pub fn open(page: &Path) -> Self {
        needs::program("chromium");
        let profile = Scratch::new();
        let mut command = Command::new("sh");
        let mut process =
            command.args(["-c", START]).arg(&*profile).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let answers = BufReader::new(process.stdout.take().unwrap());
        let mut browser =
            Self { process, answers, session: Value::Null, last_id: 0, complaints: Vec::new(), _profile: profile };
        let target = browser.call("Target.createTarget", json!({"url": "about:blank"}))["targetId"].take();
        browser.session =
            browser.call("Target.attachToTarget", json!({"targetId": target, "flatten": true}))["sessionId"].take();
        browser.call("Runtime.enable", json!({}));
        browser.call("Log.enable", json!({}));
        browser.call("Page.navigate", json!({"url": format!("file://{}", page.display())}));
        browser.until("document.querySelector('.shown')?.textContent");
        browser
    }

    fn call(&mut self, method: &str, parameters: Value) -> Value {
        self.last_id += 1;
        let mut message = json!({"id": self.last_id, "method": method, "params": parameters});
        if !self.session.is_null() {
            message["sessionId"] = self.session.clone();
        }
        write!(self.process.stdin.as_ref().unwrap(), "{message}\0").unwrap();
        loop {
            let mut bytes = Vec::new();
            self.answers.read_until(0, &mut bytes).unwrap();
            let mut answer: Value =
                serde_json::from_slice(bytes.strip_suffix(b"\0").expect("Chromium has gone")).unwrap();
            if answer["id"] == self.last_id {
                return answer["result"].take();
            } else if answer["method"] == "Runtime.exceptionThrown" || answer["method"] == "Log.entryAdded" {
                self.complaints.push(answer["params"].take());
            }
        }
    }

    /// The value of an expression; null if it throws.
    pub fn eval(&mut self, expression: &str) -> Value {
        self.call("Runtime.evaluate", json!({"expression": expression, "returnByValue": true}))["result"]["value"]
            .take()
    }

    #[track_caller]
    pub fn until(&mut self, condition: &str) -> &mut Self {
        for _ in 0..1200 {
            if self.eval(&format!("Boolean({condition})")) == true {
                return self;
            }
            std::thread::sleep(std::time::Duration::from_millis(50));
        }
        panic!("never true: {condition}\n{}\n{:?}", self.eval("document.body.innerText"), self.complaints);
    }

    /// The text of each element that matches.
    pub fn texts(&mut self, selector: &str) -> Vec<String> {
        serde_json::from_value(self.eval(&format!("{}.map((node) => node.textContent)", all(selector)))).unwrap()
    }

    /// Waits until an element that matches holds a text.
    #[track_caller]
    pub fn shows(&mut self, selector: &str, text: &str) -> &mut Self {
        self.until(&holding(selector, text))
    }

    /// Clicks with the mouse, so that an element that is covered or out of reach fails the test.
    #[track_caller]
    pub fn click(&mut self, selector: &str, text: &str) -> &mut Self {
        let node = holding(selector, text);
        let place = self
            .until(&node)
            .eval(&format!("{node}.scrollIntoView({{block: 'nearest'}}), {node}.getBoundingClientRect().toJSON()"));
        let middle = |start: &str, size: &str| place[start].as_f64().unwrap() + place[size].as_f64().unwrap() / 2.0;
        for kind in ["mousePressed", "mouseReleased"] {
            let (x, y) = (middle("x", "width"), middle("y", "height"));
            self.call(
                "Input.dispatchMouseEvent",
                json!({"type": kind, "x": x, "y": y, "button": "left", "clickCount": 1}),
            );
        }
        self
    }

    pub fn resize(&mut self, width: u32) -> &mut Self {
        let size = json!({"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false});
        self.call("Emulation.setDeviceMetricsOverride", size);
        // The page adapts in the next frame.
        let frames = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))";
        self.call("Runtime.evaluate", json!({"expression": frames, "awaitPromise": true}));
        self
    }

    /// Clicks an element that saves a file of this name, and returns the file's text.
    #[track_caller]
    pub fn download(&mut self, selector: &str, name: &str) -> String {
        let folder = Scratch::new();
        self.call("Browser.setDownloadBehavior", json!({"behavior": "allow", "downloadPath": folder.to_str()}));
        self.click(selector, "");
        for _ in 0..1200 {
            if let Some(text) = std::fs::read_to_string(folder.join(name)).ok().filter(|text| !text.is_empty()) {
                return text;
            }
            std::thread::sleep(std::time::Duration::from_millis(50));
        }
        panic!("{name} was not saved: {:?}", self.complaints);
    }

    pub fn press(&mut self, key: &str) -> &mut Self {
        self.call("Input.dispatchKeyEvent", json!({"type": "rawKeyDown", "key": key}));
        self
    }

    pub fn write(&mut self, text: &str) -> &mut Self {
        self.call("Input.insertText", json!({"text": text}));
        self
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // Chromium ends when its pipe closes.
        drop(self.process.stdin.take());
        let _ = self.process.wait();
    }
}

fn all(selector: &str) -> String {
    format!("[...document.querySelectorAll({})]", json!(selector))
}

fn holding(selector: &str, text: &str) -> String {
    format!("{}.find((node) => node.textContent.includes({}))", all(selector), json!(text))
}
