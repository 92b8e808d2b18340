use tiny_http::{Response, Server};

fn main() {
    let port = std::env::var("PORT").unwrap_or_else(|_| "8080".into());
    let server = Server::http(format!("0.0.0.0:{port}")).expect("the port is taken");
    for request in server.incoming_requests() {
        let name = request.url().split_once("?name=").map_or("world", |(_, name)| name);
        let response = Response::from_string(format!("Hello, {name}!"));
        // A caller that has gone is no reason to stop.
        let _ = request.respond(response);
    }
}
