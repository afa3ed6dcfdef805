//! Against a server on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::mpsc::{Receiver, channel};

use flate2::Compression;
use flate2::write::GzEncoder;
use tar::{EntryType, Header};

use super::*;
use crate::account::Account;
use crate::programs::downloaded;

const RUNS: &str = "echo 'postgres (PostgreSQL) 18.7'";

/// Shaped like the real ones, with one top folder and a hard link. Its `postgres` is this script.
fn build(script: &str) -> Vec<u8> {
    let script = format!("#!/bin/sh\n{script}\n");
    let mut tar = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    let mut header = Header::new_gnu();
    header.set_mode(0o755);
    header.set_size(script.len() as u64);
    tar.append_data(&mut header, "top/bin/postgres", script.as_bytes()).unwrap();
    header.set_entry_type(EntryType::Link);
    header.set_size(0);
    tar.append_link(&mut header, "top/bin/initdb", "top/bin/postgres").unwrap();
    tar.into_inner().unwrap().finish().unwrap()
}

/// Answers each request with these bytes, and then keeps silent. Also gives the requests' heads.
fn serve(answer: Vec<u8>, expected: &[u8]) -> (Archive, Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/postgresql.tar.gz", listener.local_addr().unwrap());
    let (heads, received) = channel();
    std::thread::spawn(move || {
        let mut open = Vec::new();
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            heads.send(lines.take_while(|line| !line.is_empty()).collect()).ok();
            stream.write_all(&answer).ok();
            open.push(stream);
        }
    });
    (Archive { url, sha256: sha256(expected), longest_silence: LONGEST_SILENCE }, received)
}

fn ok(body: &[u8]) -> Vec<u8> {
    [format!("HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n", body.len()).as_bytes(), body].concat()
}

async fn failure(archive: &Archive, downloads: &Path) -> String {
    format!("{:#}", downloaded(archive, downloads, &Account::Own).await.unwrap_err())
}

#[tokio::test]
async fn a_build_is_fetched_once_and_with_no_credentials() {
    let (build, downloads) = (build(RUNS), tempfile::tempdir().unwrap());
    let (archive, requests) = serve(ok(&build), &build);

    for _ in 0..2 {
        let bin = downloaded(&archive, downloads.path(), &Account::Own).await.unwrap();
        assert!(bin.starts_with(&downloads) && bin.join("initdb").is_file());
    }

    let [request] = &Vec::from_iter(requests.try_iter())[..] else { panic!("not one request") };
    assert!(!request.to_lowercase().contains("authorization"), "{request}");
    assert_eq!(fs::read_dir(&downloads).unwrap().count(), 1);
}

#[tokio::test]
async fn a_build_that_does_not_run_shows_the_loaders_error_and_is_not_fetched_again() {
    let complaint = "error while loading shared libraries: libxml2.so.2";
    let build = build(&format!("echo '{complaint}' >&2; exit 127"));
    let ((archive, requests), downloads) =
        (serve(ok(&build), &build), tempfile::tempdir().unwrap());

    for _ in 0..2 {
        let failure = failure(&archive, downloads.path()).await;
        assert!(failure.contains(complaint), "{failure}");
    }

    assert_eq!(requests.try_iter().count(), 1);
}

#[tokio::test]
async fn another_file_a_refusal_or_silence_is_named_and_leaves_nothing_behind() {
    let expected = build(RUNS);
    let mut cut_short = ok(&expected);
    cut_short.pop();
    for (answer, cause) in [
        (ok(&build("echo other")), "has the SHA-256"),
        (b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n".to_vec(), "404"),
        (Vec::new(), "timed out"),
        (cut_short, "timed out"),
    ] {
        let ((mut archive, _), downloads) =
            (serve(answer, &expected), tempfile::tempdir().unwrap());
        if cause == "timed out" {
            archive.longest_silence = Duration::from_millis(200);
        }

        let failure = failure(&archive, downloads.path()).await;

        assert!(failure.contains(cause), "{failure}");
        assert_eq!(fs::read_dir(&downloads).unwrap().count(), 0);
    }
}
