//! A symbol server on loopback that answers as a test tells it to.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

pub const TOKEN: &str = "s3cret0token";

#[derive(Clone)]
pub struct Request {
    pub path: String,
    pub body: Value,
}

pub struct Mock {
    pub origin: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Mock {
    /// `respond` gets each request and its number, from 0, and returns all the bytes to send.
    pub fn start(respond: impl Fn(&Request, usize) -> String + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let origin = format!("http://{}", listener.local_addr().unwrap());
        let requests = Arc::new(Mutex::new(Vec::new()));
        let log = Arc::clone(&requests);
        std::thread::spawn(move || {
            for (number, stream) in listener.incoming().enumerate() {
                let mut stream = stream.unwrap();
                let request = Request::read(&stream);
                log.lock().unwrap().push(request.clone());
                // The client is free to hang up on a reply that it dislikes.
                let _ = stream.write_all(respond(&request, number).as_bytes());
            }
        });
        Self { origin, requests }
    }

    /// Describes each address by `frame`.
    pub fn answering(frame: impl Fn(u64) -> Value + Send + 'static) -> Self {
        Self::start(move |request, _| request.answer(&frame))
    }

    pub fn url(&self) -> String {
        format!("{}/{TOKEN}", self.origin)
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}

impl Request {
    fn read(stream: &TcpStream) -> Self {
        let mut reader = BufReader::new(stream);
        let lines = reader.by_ref().lines().map(Result::unwrap);
        let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
        let length = head
            .iter()
            .find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
        Self {
            path: head[0].split(' ').nth(1).unwrap().to_owned(),
            body: serde_json::from_reader(BufReader::new(reader.take(length.unwrap_or(0))))
                .unwrap_or_default(),
        }
    }

    pub fn addresses(&self) -> Vec<u64> {
        let frames = self.body["jobs"][0]["stacks"][0].as_array().unwrap();
        frames.iter().map(|frame| frame[1].as_u64().unwrap()).collect()
    }

    pub fn answer(&self, frame: impl Fn(u64) -> Value) -> String {
        let frames: Vec<Value> = self.addresses().into_iter().map(frame).collect();
        response(200, json!({ "results": [{ "stacks": [frames], "found_modules": {} }] }))
    }
}

pub fn response(status: u16, body: impl ToString) -> String {
    let body = body.to_string();
    format!(
        "HTTP/1.1 {status} -\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}",
        body.len()
    )
}
