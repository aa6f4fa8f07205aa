package jobmanager

import (
	"encoding/json"
	"net/http"
	"strconv"
	"time"
)

type reply struct {
	status int
	body   []byte
}

func (r reply) write(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/json; charset=UTF-8")
	w.Header().Set("Content-Length", strconv.Itoa(len(r.body)))
	w.WriteHeader(r.status)
	_, _ = w.Write(r.body) // The client has gone.
}

func encode[T any](status int, value T) reply {
	body, err := json.Marshal(value)
	if err != nil {
		return serverError("java.io.IOException: " + err.Error())
	}
	return reply{status, body}
}

func ok[T any](value T) reply { return encode(http.StatusOK, value) }

func failure(status int, messages ...string) reply {
	return encode(status, struct {
		Errors []string `json:"errors"`
	}{messages})
}

// stackTrace stands for the many lines that follow every exception in a reply.
const stackTrace = "\n\tat org.apache.flink.runtime.rest.handler.AbstractHandler.respondAsLeader(AbstractHandler.java)\n"

func badRequest(message string) reply {
	return failure(http.StatusBadRequest, "org.apache.flink.runtime.rest.handler.RestHandlerException: "+message+stackTrace)
}

func notFound(message string) reply {
	return failure(http.StatusNotFound, "org.apache.flink.runtime.rest.NotFoundException: "+message+stackTrace)
}

func serverError(exception string) reply {
	return failure(http.StatusInternalServerError, "Internal server error.",
		"<Exception on server side:\n"+exception+stackTrace+"\nEnd of exception on server side>")
}

// cached is a reply that Flink builds at most once in refreshInterval.
type cached[T any] struct {
	value     T
	expiresAt time.Duration
}

func (c *cached[T]) get(now time.Duration, build func() T) T {
	if now >= c.expiresAt {
		c.value, c.expiresAt = build(), now+refreshInterval
	}
	return c.value
}

// millis is Flink's form of a time, in which 0 is never.
func millis(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMilli()
}
