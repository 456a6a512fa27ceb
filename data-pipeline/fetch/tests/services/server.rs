//! A server on loopback that plays a script of replies, broken ones too, and records the requests.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

#[derive(Clone)]
pub struct Request {
    /// The path and the query.
    pub target: String,
    headers: Vec<String>,
    pub time: Instant,
}

impl Request {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers
            .iter()
            .find_map(|line| line.split_once(": ").filter(|(key, _)| key.eq_ignore_ascii_case(name)))
            .map(|(_, value)| value)
    }

    pub fn parameter(&self, name: &str) -> Option<&str> {
        self.target.split(['?', '&']).find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))
    }
}

#[derive(Clone)]
pub struct Reply {
    status: u16,
    headers: String,
    body: Vec<u8>,
    /// How much of the body is sent.
    sent: usize,
    /// Before each eighth of the body.
    pause: Duration,
}

impl Reply {
    pub fn new(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self { status, headers: String::new(), body: body.into(), sent: usize::MAX, pause: Duration::ZERO }
    }

    pub fn web_page(status: u16) -> Self {
        Self::new(status, "<!doctype html><title>Sorry</title>").with("Content-Type: text/html; charset=utf-8")
    }

    pub fn with(self, header: &str) -> Self {
        Self { headers: format!("{}{header}\r\n", self.headers), ..self }
    }

    pub fn cut_at(self, sent: usize) -> Self {
        Self { sent, ..self }
    }

    pub fn slowly(self, pause: Duration) -> Self {
        Self { pause, ..self }
    }

    fn send(&self, mut stream: &TcpStream) -> std::io::Result<()> {
        let Self { status, headers, body, sent, pause } = self;
        write!(
            stream,
            "HTTP/1.1 {status} Scripted\r\n{headers}Content-Length: {}\r\nConnection: close\r\n\r\n",
            body.len()
        )?;
        body[..body.len().min(*sent)].chunks(1 + body.len() / 8).try_for_each(|part| {
            thread::sleep(*pause);
            stream.write_all(part)
        })
    }
}

pub struct Server {
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    /// `answer` is given each request with its number.
    pub fn new(answer: impl Fn(usize, &Request) -> Reply + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { url: format!("http://{}", listener.local_addr().unwrap()), requests: Arc::default() };
        let requests = server.requests.clone();
        thread::spawn(move || {
            for (number, stream) in listener.incoming().flatten().enumerate() {
                let mut lines =
                    BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
                let target = lines.next().unwrap().split(' ').nth(1).unwrap().into();
                let request = Request { target, headers: lines.collect(), time: Instant::now() };
                let reply = answer(number, &request);
                requests.lock().unwrap().push(request);
                // The client may well have hung up.
                thread::spawn(move || reply.send(&stream).ok());
            }
        });
        server
    }

    /// The last reply is repeated.
    pub fn playing(script: impl Into<Vec<Reply>>) -> Self {
        let script = script.into();
        Self::new(move |number, _| script[number.min(script.len() - 1)].clone())
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    pub fn targets(&self) -> Vec<String> {
        self.requests().into_iter().map(|request| request.target).collect()
    }
}
