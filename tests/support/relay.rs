//! A TCP relay in front of a test's own server, which can cut, refuse or freeze its connections.

use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use url::Url;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Link {
    Up,
    /// Closes every connection, old and new.
    Cut,
    /// Keeps connections open, and passes nothing on.
    Frozen,
    /// Connections stay open and are never heard from again, as in a failover.
    Silent,
}

pub struct Relay {
    /// The server's URL, with the relay's port.
    pub url: String,
    link: watch::Sender<Link>,
}

impl Relay {
    pub async fn to(server_url: &str) -> Self {
        let mut url = Url::parse(server_url).unwrap();
        let port = url.port().unwrap();
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        url.set_port(Some(listener.local_addr().unwrap().port())).unwrap();
        let (link, watched) = watch::channel(Link::Up);
        tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(pass_on(client, port, watched.clone()));
            }
        });
        Self { url: url.into(), link }
    }

    pub fn set(&self, link: Link) {
        self.link.send_replace(link);
    }
}

async fn pass_on(mut client: TcpStream, port: u16, mut link: watch::Receiver<Link>) {
    let Ok(mut server) = TcpStream::connect(("127.0.0.1", port)).await else { return };
    let _ = (client.set_nodelay(true), server.set_nodelay(true));
    copy_while_linked(&mut client, &mut server, &mut link).await;
    drop(server);
    if *link.borrow() == Link::Silent {
        let _ = tokio::io::copy(&mut client, &mut tokio::io::sink()).await;
    }
}

async fn copy_while_linked(client: &mut TcpStream, server: &mut TcpStream, link: &mut watch::Receiver<Link>) {
    let mut copy = std::pin::pin!(tokio::io::copy_bidirectional(client, server));
    loop {
        let state = *link.borrow_and_update();
        if matches!(state, Link::Cut | Link::Silent) {
            return;
        }
        tokio::select! {
            biased;
            changed = link.changed() => if changed.is_err() { return },
            _ = &mut copy, if state == Link::Up => return,
        }
    }
}
