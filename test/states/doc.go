// Package states applies state trees with the real programs, without a master and through one.
package states
