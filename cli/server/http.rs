//! As much HTTP as one file needs: a thread for each connection, and one request on each.
//!
//! The small server crates either let a stalled connection starve others in their thread pool, or
//! cannot take a listener that is already bound.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::time::Duration;

use http::{Response, StatusCode};
use httparse::Request;

const LONGEST_HEAD: usize = 64 << 10;
const PATIENCE: Duration = Duration::from_secs(60);

pub type Answer<'a> = Response<&'a [u8]>;

pub fn empty<'a>(status: StatusCode) -> Answer<'a> {
    let mut answer = Answer::default();
    *answer.status_mut() = status;
    answer
}

pub fn serve<'a>(listener: &TcpListener, answer: impl Fn(&Request) -> Answer<'a> + Sync) -> ! {
    std::thread::scope(|scope| {
        loop {
            // A client that goes away or stalls is its own loss.
            let handle_connection = |stream| {
                std::thread::Builder::new()
                    .spawn_scoped(scope, || drop(handle_connection(stream, &answer)))
            };
            if listener.accept().and_then(|(stream, _)| handle_connection(stream)).is_err() {
                // Out of descriptors or threads, until some connection ends.
                std::thread::sleep(Duration::from_millis(100));
            }
        }
    })
}

fn handle_connection<'a>(
    mut stream: TcpStream,
    answer: &impl Fn(&Request) -> Answer<'a>,
) -> io::Result<()> {
    stream.set_read_timeout(Some(PATIENCE))?;
    stream.set_write_timeout(Some(PATIENCE))?;
    let mut head = vec![0; LONGEST_HEAD];
    let mut filled = 0;
    let (answer, wants_body) = loop {
        match stream.read(&mut head[filled..])? {
            0 => return Ok(()),
            length => filled += length,
        }
        let mut headers = [httparse::EMPTY_HEADER; 100];
        let mut request = Request::new(&mut headers);
        match request.parse(&head[..filled]) {
            Ok(status) if status.is_complete() => {
                break (answer(&request), request.method != Some("HEAD"));
            }
            Ok(_) if filled < LONGEST_HEAD => {}
            _ => break (empty(StatusCode::BAD_REQUEST), false),
        }
    };

    let mut text = format!("HTTP/1.1 {}\r\nconnection: close\r\n", answer.status()).into_bytes();
    if answer.status() != StatusCode::NO_CONTENT {
        write!(text, "content-length: {}\r\n", answer.body().len())?;
    }
    for (name, value) in answer.headers() {
        text.extend([name.as_str().as_bytes(), b": ", value.as_bytes(), b"\r\n"].concat());
    }
    text.extend(b"\r\n");
    stream.write_all(&text)?;
    if wants_body {
        stream.write_all(answer.body())?;
    }
    // Closing with a request's body unread would reset the connection and lose the answer.
    stream.shutdown(Shutdown::Write)?;
    io::copy(&mut stream.take(1 << 20), &mut io::sink()).map(drop)
}
