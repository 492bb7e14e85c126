package file

import "brine/internal/function"

// required goes when the functions have their structs.
func required(name, help string) function.Param {
	return function.Param{Name: name, Required: true, Help: help}
}
