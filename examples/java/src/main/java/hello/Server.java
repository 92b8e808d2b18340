package hello;

import com.google.gson.Gson;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.Map;

/** Funcflow finds the one main method, and puts the dependencies beside the jar. */
public class Server {
  public static void main(String[] args) throws IOException {
    var port = Integer.parseInt(System.getenv().getOrDefault("PORT", "8080"));
    var server = HttpServer.create(new InetSocketAddress(port), 0);
    server.createContext("/", Server::greet);
    server.start();
  }

  private static void greet(HttpExchange exchange) throws IOException {
    var query = exchange.getRequestURI().getQuery();
    var name = query != null && query.startsWith("name=") ? query.substring("name=".length()) : "world";
    var body = new Gson().toJson(Map.of("message", "Hello, " + name + "!")).getBytes(StandardCharsets.UTF_8);
    exchange.getResponseHeaders().set("Content-Type", "application/json");
    exchange.sendResponseHeaders(200, body.length);
    try (var out = exchange.getResponseBody()) {
      out.write(body);
    }
  }
}
