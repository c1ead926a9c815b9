// Package console serves the web console and the schedule editor: plain
// modules and style sheets, embedded in the binary as they are written.
//
// Under static, editor holds the <cronbridge-editor> element, console holds the
// pages, and shared holds what both use. The files are open to all. Whatever
// they show comes from the API, with the token that the user signs in with.
package console

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"time"
)

//go:embed static
var static embed.FS

// policy lets a page load only our own files and call only our own server.
// Trusted types with no policy make it an error to turn any string into markup.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// Files returns a handler for each of the console's files, by URL path.
func Files() map[string]http.Handler {
	handlers := map[string]http.Handler{}
	err := fs.WalkDir(static, "static", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := static.ReadFile(name)
		handlers[strings.TrimSuffix(strings.TrimPrefix(name, "static"), "index.html")] = file(name, content)
		return err
	})
	if err != nil {
		panic(err) // the files are part of the binary
	}
	return handlers
}

// ForEmbedding reports whether a page that embeds the editor loads the file at a URL path.
func ForEmbedding(urlPath string) bool {
	return strings.HasPrefix(urlPath, "/editor/") || strings.HasPrefix(urlPath, "/shared/")
}

// file serves content that browsers keep, and check by its hash before each
// use, so that an upgrade never mixes old modules with new.
func file(name string, content []byte) http.Handler {
	etag := fmt.Sprintf(`"%.12x"`, sha256.Sum256(content))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", policy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("Cache-Control", "no-cache")
		header.Set("ETag", etag)
		http.ServeContent(w, r, path.Base(name), time.Time{}, bytes.NewReader(content))
	})
}
