package project

import "sync"

// ballast spares an estate of ordinary size its garbage collections, which Go would start at 4 MB. That saves a tenth
// of an apply. It is never touched, and unlike a higher GOGC it does not multiply the memory of a large estate.
// A task about one object ends before any collection, and would only be slowed by it.
var ballast = sync.OnceValue(func() []byte { return make([]byte, 16<<20) })
