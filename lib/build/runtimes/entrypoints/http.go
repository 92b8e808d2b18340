package main

import (
	"context"
	"log"
	"net/http"
)

func adapt(handle interface{}) http.Handler {
	switch h := handle.(type) {
	case func(http.ResponseWriter, *http.Request):
		return http.HandlerFunc(h)
	case func(context.Context, http.ResponseWriter, *http.Request):
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { h(r.Context(), w, r) })
	}
	log.Fatalf("Handle is a %T; it must take (http.ResponseWriter, *http.Request) and return nothing", handle)
	return nil
}
