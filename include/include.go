// Package include holds the public C headers, which are the reference manual of the C API.
//
// A package whose C includes one of them imports this package, so that Go's build cache sees
// header edits and "go mod vendor" keeps the files. The compatibility promise covers the headers,
// not this package.
package include

import "embed"

// Headers holds the public headers.
//
//go:embed threadshim*
var Headers embed.FS
