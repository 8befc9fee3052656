// Writes CPU profiles of one second each, as a service under continuous profiling does.
package main

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"go/format"
	"go/parser"
	"go/token"
	"io"
	"os"
	"regexp"
	"runtime/pprof"
	"time"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func main() {
	source := must(os.ReadFile(os.Args[1]))
	for _, path := range os.Args[2:] {
		must(0, pprof.StartCPUProfile(must(os.Create(path))))
		for start := time.Now(); time.Since(start) < time.Second; {
			files := token.NewFileSet()
			must(0, format.Node(io.Discard, files, must(parser.ParseFile(files, "", source, 0))))
			words := regexp.MustCompile(`\w+`).FindAllString(fmt.Sprintf("%q", source), -1)
			must(0, json.NewEncoder(gzip.NewWriter(io.Discard)).Encode(words))
		}
		pprof.StopCPUProfile()
	}
}
