package cli

import (
	"context"
	"io"
	"log/slog"
	"os"
	"time"

	"github.com/go-logr/logr"
	"github.com/rs/zerolog"
	"golang.org/x/term"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// startLogging sends every library's log through zerolog: JSON, or readable on
// a terminal. Commands other than the long-running ones log only with --debug.
func (g *globals) startLogging(ctx context.Context, out io.Writer, daemon bool) context.Context {
	if isTerminal(out) {
		out = zerolog.ConsoleWriter{Out: out, TimeFormat: time.TimeOnly, NoColor: os.Getenv("NO_COLOR") != ""}
	}
	ours, libraries := zerolog.Disabled, zerolog.Disabled
	if g.debug {
		ours, libraries = zerolog.DebugLevel, zerolog.DebugLevel
	} else if daemon {
		ours, libraries = zerolog.InfoLevel, zerolog.WarnLevel
	}
	base := zerolog.New(out)
	g.libraryLog = slog.New(zerolog.NewSlogHandler(base.Level(libraries)))
	log.SetLogger(logr.FromSlogHandler(g.libraryLog.Handler()))
	// Never at debug level, where client-go would print the Secrets that it reads.
	klog.SetLogger(logr.FromSlogHandler(zerolog.NewSlogHandler(base.Level(max(libraries, zerolog.InfoLevel)))))
	return log.IntoContext(ctx, logr.FromSlogHandler(shallow{zerolog.NewSlogHandler(base.Level(ours))}))
}

// shallow stops at debug level. client-go logs through the logger in a request's
// context, and at its deeper levels it prints bodies.
type shallow struct{ slog.Handler }

func (s shallow) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelDebug && s.Handler.Enabled(ctx, level)
}

func (s shallow) WithAttrs(attrs []slog.Attr) slog.Handler {
	return shallow{s.Handler.WithAttrs(attrs)}
}

func (s shallow) WithGroup(name string) slog.Handler { return shallow{s.Handler.WithGroup(name)} }

// isTerminal takes a reader or a writer.
func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
