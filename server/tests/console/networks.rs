//! Services behind a proxy. Private certificates and HTTP/2 are in the browser's tests.

use tokio::io::{AsyncReadExt, AsyncWriteExt, copy_bidirectional};
use tokio::net::{TcpListener, TcpStream};

use crate::harness::*;

/// A SOCKS5 proxy that takes every host name for loopback.
async fn socks_proxy() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("socks5h://{}", listener.local_addr().unwrap());
    tokio::spawn(async move {
        while let Ok((client, _)) = listener.accept().await {
            tokio::spawn(carry(client));
        }
    });
    url
}

async fn carry(mut client: TcpStream) -> std::io::Result<(u64, u64)> {
    let [_version, methods] = client.read_u16().await?.to_be_bytes();
    client.read_exact(&mut vec![0; methods.into()]).await?;
    client.write_all(&[5, 0]).await?;
    let [.., address_kind] = client.read_u32().await?.to_be_bytes();
    assert_eq!(
        address_kind, 3,
        "the name was resolved before the proxy got it"
    );
    let length = client.read_u8().await?;
    client.read_exact(&mut vec![0; length.into()]).await?;
    let mut server = TcpStream::connect(("127.0.0.1", client.read_u16().await?)).await?;
    client.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]).await?;
    copy_bidirectional(&mut client, &mut server).await
}

#[tokio::test]
async fn a_host_that_only_the_proxy_knows_is_reached_through_socks() {
    let kit = HttpKit::start(json!({}));
    let url = kit.url("/mcp").replace("127.0.0.1", "inside.invalid");
    let dir = folder(&remote("kit", "streamable_http", &url), "");
    let app = TestApp::launch(dir, &[], &[("ALL_PROXY", &socks_proxy().await)]);
    assert_ne!(app.connected("kit").await["tool_count"], 0);
}
