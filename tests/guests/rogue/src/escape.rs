//! Tries the ways out that WASI has. An error means that the way was shut.

use wasip2::sockets::network::{IpAddressFamily, IpSocketAddress, Ipv4SocketAddress};
use wasip2::sockets::{instance_network, tcp_create_socket, udp_create_socket};

/// `port` is that of the test's own listener on loopback.
pub fn act(action: &str, port: usize) -> Result<(), String> {
    let found = |count: usize| {
        if count == 0 {
            Err("found none".to_owned())
        } else {
            Ok(())
        }
    };
    let loopback = |port| {
        IpSocketAddress::Ipv4(Ipv4SocketAddress {
            port,
            address: (127, 0, 0, 1),
        })
    };
    let shut = |error| format!("{error:?}");
    match action {
        "exit" => wasip2::cli::exit::exit(Ok(())),
        "variables" => found(wasip2::cli::environment::get_environment().len())?,
        "arguments" => found(wasip2::cli::environment::get_arguments().len())?,
        "directories" => found(wasip2::filesystem::preopens::get_directories().len())?,
        "tcp" => {
            let socket =
                tcp_create_socket::create_tcp_socket(IpAddressFamily::Ipv4).map_err(shut)?;
            socket
                .start_connect(&instance_network::instance_network(), loopback(port as u16))
                .map_err(shut)?;
            socket.subscribe().block();
            socket.finish_connect().map_err(shut)?;
        }
        "udp" => {
            let socket =
                udp_create_socket::create_udp_socket(IpAddressFamily::Ipv4).map_err(shut)?;
            socket
                .start_bind(&instance_network::instance_network(), loopback(0))
                .map_err(shut)?;
        }
        _ => {}
    }
    Ok(())
}
