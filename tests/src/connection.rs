//! JSON-RPC with a real server process, down to the bytes.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

/// Only a failing test waits this long.
const TIMEOUT: Duration = Duration::from_secs(60);

pub struct Connection {
    /// Messages that have arrived and that no `wait_for` has taken, oldest first.
    pub unread: VecDeque<Value>,
    /// Whether the server's requests are answered, with `null`. They are also kept in `unread`.
    pub answers_requests: bool,
    /// When the newest message that `wait_for` has looked at had been read, before it was parsed.
    pub arrived: Instant,
    process: Child,
    input: Option<ChildStdin>,
    messages: Receiver<(Instant, Value)>,
    last_id: i64,
}

impl Connection {
    pub fn start(command: &mut Command) -> Connection {
        let mut process = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut output = BufReader::new(process.stdout.take().unwrap());
        let (sender, messages) = mpsc::channel();
        std::thread::spawn(move || {
            std::iter::from_fn(|| read_message(&mut output)).try_for_each(|it| sender.send(it))
        });
        let input = process.stdin.take();
        let arrived = Instant::now();
        Connection {
            unread: VecDeque::new(),
            answers_requests: true,
            arrived,
            process,
            input,
            messages,
            last_id: 0,
        }
    }

    pub fn process_id(&self) -> u32 {
        self.process.id()
    }

    pub fn send_bytes(&mut self, bytes: &[u8]) {
        self.input.as_mut().unwrap().write_all(bytes).unwrap();
    }

    pub fn send_body(&mut self, body: &str) {
        self.send_bytes(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes());
    }

    pub fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        self.send_body(&message.to_string());
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(json!({ "method": method, "params": params }));
    }

    /// Returns the request's id, for `answer`.
    pub fn begin(&mut self, method: &str, params: Value) -> i64 {
        self.last_id += 1;
        self.send(json!({ "id": self.last_id, "method": method, "params": params }));
        self.last_id
    }

    /// The result, or the error object.
    pub fn answer(&mut self, id: i64) -> Result<Value, Value> {
        let mut response =
            self.wait_for(|message| message["id"] == id && message.get("method").is_none());
        response
            .get_mut("result")
            .map(Value::take)
            .ok_or_else(|| response["error"].take())
    }

    pub fn try_request(&mut self, method: &str, params: Value) -> Result<Value, Value> {
        let id = self.begin(method, params);
        self.answer(id)
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.try_request(method, params)
            .unwrap_or_else(|error| panic!("{method} failed: {error}"))
    }

    /// Takes the oldest message that is `wanted`.
    pub fn wait_for(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        if let Some(index) = self.unread.iter().position(&wanted) {
            return self.unread.remove(index).unwrap();
        }
        loop {
            let received = self.messages.recv_timeout(TIMEOUT);
            let (arrived, message) =
                received.unwrap_or_else(|error| panic!("{error}; unread: {}", json!(self.unread)));
            self.arrived = arrived;
            if self.answers_requests
                && message.get("method").is_some()
                && message.get("id").is_some()
            {
                self.send(json!({ "id": message["id"], "result": null }));
            }
            if wanted(&message) {
                return message;
            }
            self.unread.push_back(message);
        }
    }

    /// The parameters of the server's next request or notification with this method.
    pub fn expect(&mut self, method: &str) -> Value {
        self.wait_for(|message| message["method"] == method)["params"].take()
    }

    pub fn close_input(&mut self) {
        self.input = None;
    }

    pub fn exit_status(&mut self) -> i32 {
        let started = Instant::now();
        loop {
            if let Some(status) = self.process.try_wait().unwrap() {
                return status.code().expect("no signal ended the server");
            }
            assert!(started.elapsed() < TIMEOUT, "the server did not exit");
            std::thread::sleep(Duration::from_millis(5));
        }
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

/// The next message of a server, which must be well-formed, and when it arrived.
pub fn read_message(output: &mut impl BufRead) -> Option<(Instant, Value)> {
    let mut header = String::new();
    while !header.ends_with("\r\n\r\n") {
        output
            .read_line(&mut header)
            .ok()
            .filter(|count| *count > 0)?;
    }
    let length = header
        .lines()
        .find_map(|line| line.strip_prefix("Content-Length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap_or_else(|| panic!("not a header: {header:?}"))];
    output.read_exact(&mut body).ok()?;
    Some((Instant::now(), serde_json::from_slice(&body).unwrap()))
}
