//! The listening sockets, and stopping without losing a call.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use anyhow::{Result, anyhow};
use tokio::net::TcpListener;
use tokio_rustls::TlsAcceptor;

use super::connections::Connections;
use super::{Server, metrics, tls};
use crate::call::App;

/// Time for the handshakes that are under way to finish.
const LAST_ACCEPTS: Duration = Duration::from_millis(20);

pub struct Listeners {
    pub server: Arc<Server>,
    socket: TcpListener,
    tls: Option<TlsAcceptor>,
    metrics: Option<TcpListener>,
}

impl Listeners {
    pub async fn bind(app: Arc<App>, address: &str) -> Result<Self> {
        let config = &app.live().config.server;
        let tls = config.tls.as_ref().map(|files| tls::acceptor(app.clone(), files)).transpose()?;
        let socket = TcpListener::bind(address).await.map_err(|error| {
            let is_taken = error.kind() == std::io::ErrorKind::AddrInUse;
            let advice =
                if is_taken { "\nStop the server that is there, or choose another with --listen." } else { "" };
            anyhow!("cannot listen at {address}: {error}{advice}")
        })?;
        let metrics = match &config.metrics_listen {
            Some(address) => Some(metrics::bind(address).await?),
            None => None,
        };
        Ok(Self { server: Server::new(app, socket.local_addr()?), socket, tls, metrics })
    }

    /// Serves until `stop` gives the time that requests in flight may still take.
    pub async fn serve(self, stop: impl Future<Output = Duration>) {
        let Self { server, socket, tls, metrics } = self;
        if let Some(socket) = metrics {
            let connections = Connections::new(server.clone(), metrics::router(server.clone()), None);
            tokio::spawn(async move { connections.accept_until(&socket, std::future::pending::<()>()).await });
        }
        let connections = Connections::new(server.clone(), server.router(), tls);
        let patience = connections.accept_until(&socket, stop).await;

        server.stopping.store(true, Ordering::Relaxed);
        ignore_new_handshakes(&socket);
        connections.accept_until(&socket, tokio::time::sleep(LAST_ACCEPTS)).await;
        drop(socket);
        connections.close(patience).await;
    }
}

/// Closing a socket resets the connections that wait in its queue, and a proxy does not send a POST twice. So first
/// the queue is kept from growing. A client whose SYN is dropped sends it again, is refused, and can go elsewhere.
#[cfg(target_os = "linux")]
fn ignore_new_handshakes(socket: &TcpListener) {
    use socket2::{SockFilter, SockRef};
    const LOAD_BYTE: u16 = 0x30;
    const JUMP_IF_SET: u16 = 0x45;
    const KEEP_BYTES: u16 = 0x06;
    const FLAGS_OFFSET: u32 = 13;
    const SYN: u32 = 0x02;
    let _ = SockRef::from(socket).attach_filter(&[
        SockFilter::new(LOAD_BYTE, 0, 0, FLAGS_OFFSET),
        SockFilter::new(JUMP_IF_SET, 0, 1, SYN),
        SockFilter::new(KEEP_BYTES, 0, 0, 0),
        SockFilter::new(KEEP_BYTES, 0, 0, u32::MAX),
    ]);
}

#[cfg(not(target_os = "linux"))]
fn ignore_new_handshakes(_: &TcpListener) {}
