package faults_test

import (
	"context"
	"io"
	"net"
	"sync"
	"testing"

	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// relay forwards loopback connections to a server, except while it is cut. It
// keeps its port throughout, so that nothing else can take it.
type relay struct {
	t        *testing.T
	listener net.Listener

	mu     sync.Mutex
	target string
	// link ends when the relay is cut, and every connection with it.
	link    context.Context
	sever   context.CancelFunc
	refused int
}

func newRelay(t *testing.T, target string) *relay {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	rig.Must(t, err)
	t.Cleanup(func() { rig.Must(t, listener.Close()) })
	r := &relay{t: t, listener: listener, target: target}
	r.mend()
	go func() {
		for {
			caller, err := listener.Accept()
			if err != nil {
				return
			}
			go r.forward(caller)
		}
	}()
	return r
}

func (r *relay) address() string { return r.listener.Addr().String() }

func (r *relay) forward(caller net.Conn) {
	defer caller.Close()
	r.mu.Lock()
	link, target := r.link, r.target
	r.mu.Unlock()
	server, err := new(net.Dialer).DialContext(link, "tcp", target)
	if err != nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.refused++
		return
	}
	defer server.Close()
	open, hangUp := context.WithCancel(link)
	pipe := func(to, from net.Conn) {
		defer hangUp()
		_, _ = io.Copy(to, from) // However one side ends, both do.
	}
	go pipe(server, caller)
	go pipe(caller, server)
	<-open.Done()
}

// cut drops every connection, and each new one until mend.
func (r *relay) cut() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sever()
	r.refused = 0
}

func (r *relay) mend() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.link, r.sever = context.WithCancel(r.t.Context())
}

func (r *relay) redirect(target string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.target = target
}

// waitRefused waits until that many connections have failed since the cut.
func (r *relay) waitRefused(count int) {
	r.t.Helper()
	rig.Eventually(r.t, func() error {
		r.mu.Lock()
		defer r.mu.Unlock()
		return rig.Unless(r.refused >= count, "%d connections were tried during the outage, want %d", r.refused, count)
	})
}
