// Package abi holds the private C headers that the cgo packages share.
//
// A package whose C includes one of them imports this package, so that Go's build cache sees
// header edits and "go mod vendor" keeps the files. The compatibility promise does not cover it.
package abi

import "embed"

// Headers holds the private headers.
//
//go:embed *.h
var Headers embed.FS
