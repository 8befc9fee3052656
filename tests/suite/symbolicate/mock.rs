//! A symbol server on loopback that answers as a test tells it to.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::{Value, json};

pub const TOKEN: &str = "s3cret0token";

#[derive(Clone)]
pub struct Request {
    pub path: String,
    pub has_credentials: bool,
    pub body: Value,
}

pub struct Mock {
    pub origin: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Mock {
    /// `respond` gets each request and its number, from 0, and returns all the bytes to send.
    pub fn start<R: AsRef<[u8]>>(
        respond: impl Fn(&Request, usize) -> R + Send + Sync + 'static,
    ) -> Self {
        Self::listen("http", |stream| stream, respond)
    }

    /// The same over HTTPS. Also returns the certificate of the private authority behind it.
    pub fn start_tls<R: AsRef<[u8]>>(
        respond: impl Fn(&Request, usize) -> R + Send + Sync + 'static,
    ) -> (Self, String) {
        let new_key = || rcgen::KeyPair::generate().unwrap();
        let mut authority = rcgen::CertificateParams::default();
        authority.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
        let authority = rcgen::CertifiedIssuer::self_signed(authority, new_key()).unwrap();
        let (server, key) =
            (rcgen::CertificateParams::new(["127.0.0.1".into()]).unwrap(), new_key());
        let chain = vec![server.signed_by(&key, &authority).unwrap().into()];
        #[allow(deprecated)] // It takes the one provider that is built in.
        let config = ServerConfig::builder().with_no_client_auth();
        let key = key.serialize_der().try_into().unwrap();
        let config = Arc::new(config.with_single_cert(chain, key).unwrap());
        let secure =
            move |stream| StreamOwned::new(ServerConnection::new(config.clone()).unwrap(), stream);
        (Self::listen("https", secure, respond), authority.pem())
    }

    fn listen<S: Read + Write + Send + 'static, R: AsRef<[u8]>>(
        scheme: &str,
        wrap: impl Fn(TcpStream) -> S + Send + 'static,
        respond: impl Fn(&Request, usize) -> R + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let origin = format!("{scheme}://{}", listener.local_addr().unwrap());
        let requests = Arc::new(Mutex::new(Vec::new()));
        let (log, respond) = (Arc::clone(&requests), Arc::new(respond));
        std::thread::spawn(move || {
            for (number, stream) in listener.incoming().enumerate() {
                let mut stream = wrap(stream.unwrap());
                let Some(request) = Request::read(&mut stream) else { continue };
                log.lock().unwrap().push(request.clone());
                let respond = Arc::clone(&respond);
                // The client is free to hang up on a reply that it dislikes.
                std::thread::spawn(move || stream.write_all(respond(&request, number).as_ref()));
            }
        });
        Self { origin, requests }
    }

    /// Describes each address by `frame`.
    pub fn answering(frame: impl Fn(u64) -> Value + Send + Sync + 'static) -> Self {
        Self::start(move |request, _| request.answer(&frame))
    }

    pub fn url(&self) -> String {
        format!("{}/{TOKEN}", self.origin)
    }

    pub fn paths(&self) -> Vec<String> {
        self.requests().into_iter().map(|request| request.path).collect()
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}

impl Request {
    fn read(stream: impl Read) -> Option<Self> {
        let mut reader = BufReader::new(stream);
        let lines = reader.by_ref().lines().map_while(Result::ok);
        let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
        let length = head
            .iter()
            .find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
        Some(Self {
            path: head.first()?.split(' ').nth(1)?.to_owned(),
            has_credentials: head.iter().any(|line| line.starts_with("authorization:")),
            body: serde_json::from_reader(BufReader::new(reader.take(length.unwrap_or(0))))
                .unwrap_or_default(),
        })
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
    String::from_utf8(with_headers(status, "", body.to_string().as_bytes())).unwrap()
}

/// Each of the `headers` ends in CR LF.
pub fn with_headers(status: u16, headers: &str, body: &[u8]) -> Vec<u8> {
    let length = body.len();
    let head = format!(
        "HTTP/1.1 {status} -\r\nConnection: close\r\n{headers}Content-Length: {length}\r\n\r\n"
    );
    [head.as_bytes(), body].concat()
}

pub fn redirect(to: &str) -> Vec<u8> {
    with_headers(302, &format!("Location: {to}\r\n"), b"")
}

/// The URL of a port on which nothing listens, for as long as the sockets are kept.
pub fn dead_server() -> (String, (TcpListener, TcpStream)) {
    // The near end of a connection: the port stays ours.
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let connection = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    (format!("http://{}/{TOKEN}", connection.local_addr().unwrap()), (listener, connection))
}
