package oc_test

import (
	"fmt"
	"io"
	"net"
	"strings"
	"sync"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/internal/testenv"
	"github.com/qontract-go/reconcile/oc"
	"github.com/qontract-go/reconcile/secretreader"
)

// relay passes connections on to a local port while it is up.
type relay struct {
	mu   sync.Mutex
	down bool
	open []net.Conn
}

func (r *relay) serve(listener net.Listener, port int) {
	for {
		near, err := listener.Accept()
		if err != nil {
			return
		}
		r.mu.Lock()
		if r.down {
			_ = near.Close()
		} else if far, err := net.DialTCP("tcp", nil, &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port}); err == nil {
			r.open = append(r.open, near, far)
			go func() { _, _ = io.Copy(near, far) }()
			go func() { _, _ = io.Copy(far, near) }()
		}
		r.mu.Unlock()
	}
}

func (r *relay) setDown(down bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, conn := range r.open {
		_ = conn.Close()
	}
	r.down, r.open = down, nil
}

func reconnectsToTheJumpHost(s site) {
	bastion := testenv.JumpHost(s, s.kube.URL)
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(s, err)
	var line relay
	go line.serve(listener, bastion.Port)
	s.Cleanup(func() { _ = listener.Close(); line.setDown(true) })

	cluster, port := s.cluster(testenv.KubeAdminToken), listener.Addr().(*net.TCPAddr).Port
	_, hostKey, _ := strings.Cut(bastion.KnownHosts, " ")
	cluster.JumpHost = &oc.JumpHost{
		Hostname: "127.0.0.1", Port: port, User: bastion.User, RemotePort: bastion.ProxyPort,
		KnownHosts: fmt.Sprintf("[127.0.0.1]:%d %s", port, hostKey), Identity: oc.Static(secretreader.NewValue(bastion.Identity)),
	}
	clusters := s.mapOf(s.kube.HTTPClient, cluster)
	client, err := clusters.Client(s.Context(), "c1")
	must(s, err)
	read := func() error {
		_, err := client.Version(s.Context())
		return err
	}

	line.setDown(false) // only the connection is lost
	must(s, read())
	equal(s, bastion.Logins(s), 2)

	line.setDown(true)
	fails(s, read(), reconcile.ErrUnavailable, "jump host")
	line.setDown(false)
	must(s, read())
	equal(s, len(converge(s, engine(clusters), declare("c1", s.namespace, configMap(s, "x", "")))), 1)
	equal(s, bastion.Logins(s), 3)
}
