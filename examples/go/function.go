package function

import (
	"cmp"
	"encoding/json"
	"net/http"
)

// Handle answers every request. Funcflow generates the server around it.
func Handle(w http.ResponseWriter, r *http.Request) {
	name := cmp.Or(r.URL.Query().Get("name"), "world")
	w.Header().Set("Content-Type", "application/json")
	json.NewEncoder(w).Encode(map[string]string{"message": "Hello, " + name + "!"})
}
