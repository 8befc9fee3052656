//! A running `profpipe serve` or `record`, and requests to it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};

/// Ends the server when dropped.
pub struct Serving {
    pub child: Child,
    /// What it printed before the URLs.
    pub preamble: String,
    pub url: String,
    pub viewer_url: String,
}

impl Serving {
    pub fn start(mut command: Command) -> Self {
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
        let mut serving =
            Self { child, preamble: String::new(), url: String::new(), viewer_url: String::new() };
        while !serving.url.starts_with("http://127.0.0.1:") {
            serving.preamble.extend([&serving.url, "\n"]);
            serving.url = lines.next().expect("the server ended without printing its URL");
        }
        serving.viewer_url = lines.next().unwrap();
        serving
    }

    /// `127.0.0.1:PORT`.
    pub fn address(&self) -> &str {
        self.url.split('/').nth(2).unwrap()
    }

    /// The profile's, with its token.
    pub fn path(&self) -> &str {
        self.url.split_once(self.address()).unwrap().1
    }

    /// Sends a request line, in which `PROFILE` is its path, and headers. Returns the answer's head, in lower case, and its body.
    pub fn ask(&self, request: &str, headers: &[&str]) -> (String, Vec<u8>) {
        let request = request.replace("PROFILE", self.path());
        let mut stream = TcpStream::connect(self.address()).unwrap();
        write!(
            stream,
            "{request} HTTP/1.1\r\n{}\r\n",
            headers.iter().flat_map(|header| [header, "\r\n"]).collect::<String>()
        )
        .unwrap();
        let mut answer = Vec::new();
        stream.read_to_end(&mut answer).unwrap();
        let body =
            answer.split_off(answer.windows(4).position(|bytes| bytes == b"\r\n\r\n").unwrap() + 4);
        (String::from_utf8(answer).unwrap().to_lowercase(), body)
    }

    pub fn profile(&self) -> serde_json::Value {
        let (_, body) = self.ask("GET PROFILE", &["Host: localhost"]);
        serde_json::from_reader(flate2::read::GzDecoder::new(&body[..])).unwrap()
    }
}

impl Drop for Serving {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
