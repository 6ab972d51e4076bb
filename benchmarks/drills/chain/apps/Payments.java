import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.InetSocketAddress;
import java.net.SocketTimeoutException;
import java.net.URL;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Charges a card at the vendor and records it. What it logs of a failure is the library's own exception. */
public class Payments {
    static final Logger log = LoggerFactory.getLogger(Payments.class);
    static final int WORKERS = number("WORKERS");
    static final int WORK_MS = number("WORK_MS");
    static final ThreadPoolExecutor workers =
            new ThreadPoolExecutor(WORKERS, WORKERS, 0, TimeUnit.SECONDS, new ArrayBlockingQueue<>(3));
    static final HikariDataSource database = pool();

    static int number(String name) {
        return Integer.parseInt(System.getenv(name));
    }

    static HikariDataSource pool() {
        HikariConfig config = new HikariConfig();
        config.setJdbcUrl(System.getenv("JDBC_URL"));
        config.setUsername(System.getenv("DB_USER"));
        config.setMaximumPoolSize(number("DB_POOL_SIZE"));
        config.setConnectionTimeout(500);
        config.setValidationTimeout(250);
        config.setInitializationFailTimeout(-1);
        return new HikariDataSource(config);
    }

    public static void main(String[] args) throws IOException {
        HttpServer server = HttpServer.create(new InetSocketAddress(System.getenv("POD_IP"), 8080), 128);
        server.createContext("/healthz", exchange -> answer(exchange, 200));
        server.createContext("/pay", Payments::accept);
        // Takes the pool's connections and never gives them back, as a rare code path might.
        server.createContext("/leak", exchange -> {
            try {
                while (true) {
                    database.getConnection();
                }
            } catch (Exception empty) {
                answer(exchange, 200);
            }
        });
        server.start();
        Executors.newSingleThreadScheduledExecutor().scheduleAtFixedRate(
                () -> log.warn("Failed to export spans to otel-collector:4317", new SocketTimeoutException("deadline exceeded")),
                1, 3, TimeUnit.SECONDS);
        log.info("Started Payments");
    }

    static void accept(HttpExchange exchange) {
        try {
            workers.execute(() -> pay(exchange));
        } catch (RejectedExecutionException error) {
            log.error("Request failed", error);
            answer(exchange, 503);
        }
    }

    static void pay(HttpExchange exchange) {
        try {
            charge();
            try (Connection connection = database.getConnection();
                    PreparedStatement insert = connection.prepareStatement(System.getenv("INSERT_SQL"))) {
                insert.executeUpdate();
            }
            Thread.sleep(WORK_MS);
            log.info("Payment accepted, errors=0");
            answer(exchange, 200);
        } catch (Exception error) {
            log.error("Request failed", error);
            answer(exchange, 500);
        }
    }

    static void charge() throws IOException {
        HttpURLConnection call = (HttpURLConnection) new URL(System.getenv("VENDOR_URL")).openConnection();
        call.setConnectTimeout(number("VENDOR_TIMEOUT_MS"));
        call.setReadTimeout(number("VENDOR_TIMEOUT_MS"));
        call.setRequestProperty("Authorization", System.getenv("VENDOR_API_KEY"));
        call.getInputStream().close();
    }

    static void answer(HttpExchange exchange, int status) {
        try (exchange) {
            exchange.sendResponseHeaders(status, -1);
        } catch (IOException callerHungUp) {
            log.debug("The caller hung up");
        }
    }
}
