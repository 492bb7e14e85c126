package api

import (
	"fmt"
	"net/http"
)

// Code says what went wrong, for programs.
type Code string

// The kinds of error.
const (
	CodeInvalid         Code = "invalid"
	CodeUnauthenticated Code = "unauthenticated"
	CodeTooMany         Code = "too_many"
	CodeDenied          Code = "denied"
	CodeNotFound        Code = "not_found"
	CodeNoMatch         Code = "no_match"
	CodeConflict        Code = "conflict"
	CodeStopping        Code = "stopping"
	CodeUnavailable     Code = "unavailable"
	// CodeUncertain means that the change may have been made.
	CodeUncertain Code = "uncertain"
	CodeInternal  Code = "internal"
)

// Error is the body of every answer whose status is not 200.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
}

// Errorf returns an Error.
func Errorf(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return e.Message }

// Status returns the HTTP status that goes with the error.
func (e *Error) Status() int {
	switch e.Code {
	case CodeInvalid:
		return http.StatusBadRequest
	case CodeUnauthenticated:
		return http.StatusUnauthorized
	case CodeTooMany:
		return http.StatusTooManyRequests
	case CodeDenied:
		return http.StatusForbidden
	case CodeNotFound:
		return http.StatusNotFound
	case CodeNoMatch:
		return http.StatusUnprocessableEntity
	case CodeConflict:
		return http.StatusConflict
	case CodeStopping, CodeUnavailable, CodeUncertain:
		return http.StatusServiceUnavailable
	default:
		return http.StatusInternalServerError
	}
}
