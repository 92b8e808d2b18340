// Serves a Knative Go function. load.go names the function, and adapter.go fits its format to HTTP.
// These files are compiled as part of the function's module, so they use nothing newer than Go 1.13.
package main

import (
	"context"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

// A kept-alive connection stays with its pod after the Service has moved on. The operator says when that is, and each
// connection that is open by then, or soon after, ends with its next answer.
const drainWindow = 10 * time.Second

// In nanoseconds since 1970.
var drainUntil int64

type openedAt struct{}

type check func(context.Context) (bool, error)

func report(healthy check, w http.ResponseWriter, r *http.Request) {
	if healthy != nil {
		if ok, err := healthy(r.Context()); !ok || err != nil {
			http.Error(w, fmt.Sprint("not healthy: ", err), http.StatusServiceUnavailable)
			return
		}
	}
	fmt.Fprintln(w, "OK")
}

func address() string {
	if listen := os.Getenv("LISTEN_ADDRESS"); listen != "" {
		return listen
	}
	if port := os.Getenv("PORT"); port != "" {
		return ":" + port
	}
	return ":8080"
}

func environment() map[string]string {
	variables := map[string]string{}
	for _, pair := range os.Environ() {
		if parts := strings.SplitN(pair, "=", 2); len(parts) == 2 {
			variables[parts[0]] = parts[1]
		}
	}
	return variables
}

func untilSignal() context.Context {
	running, stop := context.WithCancel(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGINT)
	go func() {
		<-signals
		stop()
	}()
	return running
}

func main() {
	running := untilSignal()
	instance, handle := load()
	handler := adapt(handle)
	var ready, alive check
	if f, ok := instance.(interface{ Ready(context.Context) (bool, error) }); ok {
		ready = f.Ready
	}
	if f, ok := instance.(interface{ Alive(context.Context) (bool, error) }); ok {
		alive = f.Alive
	}
	if f, ok := instance.(interface {
		Start(context.Context, map[string]string) error
	}); ok {
		// Start may run for as long as the function does.
		go func() {
			if err := f.Start(running, environment()); err != nil && running.Err() == nil {
				log.Fatal(err)
			}
		}()
	}

	drainKey := os.Getenv("FUNCFLOW_DRAIN_KEY")
	server := &http.Server{
		Addr: address(),
		ConnContext: func(ctx context.Context, _ net.Conn) context.Context {
			return context.WithValue(ctx, openedAt{}, time.Now())
		},
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if drainKey != "" && r.Header.Get("Funcflow-Drain") == drainKey {
				atomic.StoreInt64(&drainUntil, time.Now().Add(drainWindow).UnixNano())
				return
			}
			if r.Context().Value(openedAt{}).(time.Time).UnixNano() < atomic.LoadInt64(&drainUntil) {
				w.Header().Set("Connection", "close")
			}
			switch r.URL.Path {
			case "/health/readiness":
				report(ready, w, r)
			case "/health/liveness":
				report(alive, w, r)
			default:
				handler.ServeHTTP(w, r)
			}
		}),
	}
	go func() {
		if err := server.ListenAndServe(); err != http.ErrServerClosed {
			log.Fatal(err)
		}
	}()

	<-running.Done()
	if err := server.Shutdown(context.Background()); err != nil {
		log.Print(err)
	}
	if f, ok := instance.(interface{ Stop(context.Context) error }); ok {
		if err := f.Stop(context.Background()); err != nil {
			log.Fatal(err)
		}
	}
}
