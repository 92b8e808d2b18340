use tiny_http::{Header, Response, Server};

fn main() {
    let port = std::env::var("PORT").unwrap_or_else(|_| "8080".into());
    let server = Server::http(format!("0.0.0.0:{port}")).expect("the port is taken");
    let json: Header = "Content-Type: application/json".parse().unwrap();
    for request in server.incoming_requests() {
        let name = request
            .url()
            .split_once("?name=")
            .map_or("world", |(_, name)| name);
        let body = serde_json::json!({ "message": format!("Hello, {name}!") });
        let response = Response::from_string(body.to_string()).with_header(json.clone());
        // A caller that has gone is no reason to stop.
        let _ = request.respond(response);
    }
}
