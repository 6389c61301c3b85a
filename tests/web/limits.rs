//! Pages that are too large, too deep, too slow or that never arrive.

use axum::body::Body;
use serde_json::json;

use super::formats::gzip;
use super::site::{Site, redirect, reply, stalled};
use super::{LOOPBACK, Reader};
use crate::assert_contains;

#[tokio::test]
async fn ten_redirects_are_followed_and_no_more() {
    let site = Site::new(|asked| match asked.path()[1..].parse::<u32>().unwrap() {
        0 => reply(200, &[("content-type", "text/html")], "<p>Arrived. <a href=next>Next</a></p>"),
        left => redirect(&(left - 1).to_string()),
    })
    .await;
    let reader = Reader::start().await;
    let expected = format!("Arrived. [Next]({0}/next)\n\n(redirected to {0}/0)", site.base);
    assert_eq!(reader.fetch(&site.url("/10")).await, expected);
    assert_contains!(reader.refusal(&site.url("/11")).await, "more than 10 redirects");
}

#[tokio::test]
async fn the_size_limit_counts_bytes_after_decompression() {
    let member = gzip(&vec![b'a'; 21 << 20]);
    let site = Site::new(move |asked| match asked.path() {
        "/packed" => reply(200, &[("content-encoding", "gzip")], member.clone()),
        "/endless" => {
            let chunks = std::iter::repeat_with(|| std::io::Result::Ok("more text ".repeat(6000)));
            reply(200, &[], Body::from_stream(futures::stream::iter(chunks)))
        }
        _ => reply(200, &[], vec![b'a'; (20 << 20) + 1]),
    })
    .await;
    let reader = Reader::start().await;
    for path in ["/packed", "/endless", "/declared"] {
        assert_contains!(reader.refusal(&site.url(path)).await, "too_large: ", "20 MiB");
    }
}

#[tokio::test]
async fn a_body_that_never_comes_ends_at_the_deadline() {
    let reader = Reader::with(&format!("{LOOPBACK}[tenants.acme.limits]\ntimeout = '1s'")).await;
    let site = Site::new(|_| stalled()).await;
    assert_contains!(reader.refusal(&site.base).await, "timeout: stopped at the time limit of 1s", "The site is slow");
}

#[tokio::test]
async fn a_deeply_nested_page_gives_its_text() {
    let reader = Reader::start().await;
    for opening in ["<div>", "<span>", "<b><i>", "<ul><li>", "<blockquote>", "<table><tr><td>"] {
        let site = Site::page(&format!("<p>At the top.</p>{}At the bottom.", opening.repeat(20_000))).await;
        assert_contains!(reader.fetch_with(json!({ "url": site.base })).await, "At the top.", "At the bottom.");
    }
}

#[tokio::test]
async fn a_plea_for_scripts_is_seen_inside_noscripts_that_never_close() {
    let site =
        Site::page(&format!("<script></script><p>Hello.</p>{}Enable JavaScript", "<noscript>".repeat(20_000))).await;
    assert_contains!(Reader::start().await.fetch_with(json!({ "url": site.base })).await, "need JavaScript");
}

#[tokio::test]
async fn words_are_found_past_megabytes_of_blank_lines() {
    let text = format!("# Title\n{}\nThe needle is here.\n", " \n".repeat(1_000_000));
    let site = Site::new(move |_| reply(200, &[("content-type", "text/markdown")], text.clone())).await;
    let found = Reader::start().await.fetch_with(json!({ "url": site.base, "find": "needle" })).await;
    assert_contains!(found, "The needle is here.");
}

#[tokio::test]
async fn a_reply_that_breaks_off_is_an_error_and_not_a_short_page() {
    use tokio::io::{AsyncReadExt, AsyncWriteExt};
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    tokio::spawn(async move {
        for sent in ["HTTP/1.1 200 OK\r\nContent-Length: 999\r\n\r\nthe first half", ""] {
            let (mut stream, _) = listener.accept().await.unwrap();
            assert!(stream.read(&mut [0; 4096]).await.unwrap() > 0);
            stream.write_all(sent.as_bytes()).await.unwrap();
        }
    });
    let reader = Reader::start().await;
    assert_contains!(reader.refusal(&url).await, "unavailable: 127.0.0.1 sent a broken reply");
    assert_contains!(reader.refusal(&url).await, "unavailable: 127.0.0.1 could not be reached");
}
