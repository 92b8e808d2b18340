package main

import (
	"context"
	"log"
	"net/http"

	cloudevents "github.com/cloudevents/sdk-go/v2"
)

func adapt(handle interface{}) http.Handler {
	protocol, err := cloudevents.NewHTTP()
	if err != nil {
		log.Fatal(err)
	}
	handler, err := cloudevents.NewHTTPReceiveHandler(context.Background(), protocol, handle)
	if err != nil {
		log.Fatal("Handle is not a CloudEvents receiver: ", err)
	}
	return handler
}
