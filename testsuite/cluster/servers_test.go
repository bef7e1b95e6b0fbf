//go:build cluster

package cluster

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"log/slog"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.temporal.io/sdk/client"
	temporallog "go.temporal.io/sdk/log"
	"k8s.io/client-go/util/keyutil"
	"sigs.k8s.io/yaml"

	"github.com/aksflow/aksflow/internal/devserver"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// server is a program that can be killed and started again.
type server struct {
	t       *testing.T
	command func() *exec.Cmd
	// ready returns nil once it answers.
	ready func() error
	// kill ends it without notice, and with all its children.
	kill    syscall.Signal
	process *rig.Process
}

func (s *server) start() {
	s.t.Helper()
	cmd := s.command()
	cmd.Cancel = func() error { return cmd.Process.Signal(s.kill) }
	s.process = rig.Start(s.t, cmd)
	rig.Eventually(s.t, s.ready)
}

func (s *server) crashAndRestart() {
	s.t.Helper()
	s.process.Stop(s.kill)
	s.start()
}

// lastPort counts up from below 32768, since Temporal keeps its ports in a smallint.
var lastPort = 21000

func freePort(t *testing.T) string {
	t.Helper()
	rig.Eventually(t, func() error {
		lastPort++
		_, err := devserver.Reserve(t.Context(), lastPort)
		return err
	})
	return strconv.Itoa(lastPort)
}

func mustRun(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return string(out)
}

// postgresFolder prefers Debian's programs, which are not on PATH.
func postgresFolder(t *testing.T) string {
	t.Helper()
	if debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(debian) > 0 {
		return filepath.Dir(debian[0])
	}
	initdb, err := devserver.Find(t.Context(), "initdb", os.Stderr)
	rig.Must(t, err)
	initdb, err = filepath.EvalSymlinks(initdb)
	rig.Must(t, err)
	return filepath.Dir(initdb)
}

func startPostgres(t *testing.T) (_ *server, port string) {
	t.Helper()
	programs, data, port := postgresFolder(t), t.TempDir(), freePort(t)
	attributes := &syscall.SysProcAttr{}
	if os.Geteuid() == 0 { // PostgreSQL does not run as root.
		const nobody = 65534
		attributes.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
		rig.Must(t, errors.Join(os.Chown(data, nobody, nobody), os.Chmod(filepath.Dir(data), 0o711)))
	}
	command := func(name string, args ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), filepath.Join(programs, name), args...)
		cmd.Dir, cmd.SysProcAttr, cmd.Env = data, attributes, []string{"LC_ALL=C"}
		return cmd
	}
	mustRun(t, command("initdb", "--pgdata="+data, "--username=temporal", "--auth=trust", "--encoding=UTF8", "--no-sync"))
	s := &server{
		t: t, kill: syscall.SIGQUIT,
		command: func() *exec.Cmd { return command("postgres", "-D", data, "-h", "127.0.0.1", "-p", port, "-k", "") },
		ready: func() error {
			return command("pg_isready", "--host=127.0.0.1", "--port="+port, "--username=temporal").Run()
		},
	}
	s.start()
	return s, port
}

// composeFile is what the test takes from docker-compose.yml, so that its settings are tried too.
type composeFile struct {
	Services struct {
		Schema   struct{ Command []string }
		Temporal struct {
			Image       string
			Environment map[string]string
		}
	}
	Configs struct{ Temporal struct{ Content string } }
}

// startTemporal returns the variables and the client that reach it.
func startTemporal(t *testing.T, databasePort string) (_ *server, environ []string, _ client.Client) {
	t.Helper()
	var compose composeFile
	data, readErr := os.ReadFile("../../docker-compose.yml")
	tools, absErr := filepath.Abs("../../bin")
	rig.Must(t, errors.Join(readErr, absErr, yaml.Unmarshal(data, &compose)))
	_, version, _ := strings.Cut(compose.Services.Temporal.Image, ":")
	module := strings.TrimSpace(mustRun(t, exec.CommandContext(t.Context(), "go", "-C", "../../tools/temporal",
		"list", "-m", "-f", "{{.Dir}}", "go.temporal.io/server")))
	rig.ExpectText(t, module, "@v"+version)
	script := strings.NewReplacer("$$", "$", "--ep postgres -p 5432", "--ep 127.0.0.1 -p "+databasePort,
		"/etc/temporal", module).Replace(compose.Services.Schema.Command[0])
	for range 2 { // Compose runs it at every start.
		cmd := exec.CommandContext(t.Context(), "/bin/sh", "-ec", script)
		cmd.Env = []string{"PATH=" + tools, "SQL_PASSWORD=temporal"}
		mustRun(t, cmd)
	}

	folder := t.TempDir()
	dynamic, address := filepath.Join(folder, "dynamic.yaml"), "127.0.0.1:"+freePort(t)
	rig.Must(t, os.WriteFile(dynamic, []byte(compose.Configs.Temporal.Content), 0o600))
	cert, key, secured := certify(t, folder)
	settings := compose.Services.Temporal.Environment
	maps.Copy(settings, map[string]string{
		"POSTGRES_SEEDS": "127.0.0.1", "DB_PORT": databasePort, "BIND_ON_IP": "127.0.0.1",
		"DYNAMIC_CONFIG_FILE_PATH": dynamic, "FRONTEND_GRPC_PORT": strings.Split(address, ":")[1],
		"TEMPORAL_TLS_REQUIRE_CLIENT_AUTH": "true", "TEMPORAL_TLS_SERVER_CA_CERT": cert,
		"TEMPORAL_TLS_CLIENT1_CA_CERT": cert, "TEMPORAL_TLS_CLIENT2_CA_CERT": cert,
		"TEMPORAL_TLS_SERVER_CERT": cert, "TEMPORAL_TLS_SERVER_KEY": key, "TEMPORAL_TLS_FRONTEND_CERT": cert,
		"TEMPORAL_TLS_FRONTEND_KEY":          key,
		"TEMPORAL_TLS_INTERNODE_SERVER_NAME": serverName, "TEMPORAL_TLS_FRONTEND_SERVER_NAME": serverName,
	})
	for port := range strings.FieldsSeq("FRONTEND_HTTP FRONTEND_MEMBERSHIP HISTORY_GRPC HISTORY_MEMBERSHIP " +
		"MATCHING_GRPC MATCHING_MEMBERSHIP WORKER_GRPC WORKER_MEMBERSHIP") {
		settings[port+"_PORT"] = freePort(t)
	}
	temporal, err := client.NewLazyClient(client.Options{
		HostPort: address, ConnectionOptions: client.ConnectionOptions{TLS: secured},
		Logger: temporallog.NewStructuredLogger(slog.New(slog.DiscardHandler)),
	})
	rig.Must(t, err)
	t.Cleanup(temporal.Close)
	s := &server{t: t, kill: syscall.SIGKILL, command: func() *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), filepath.Join(tools, "temporal-server"), "--allow-no-auth", "start")
		for name, value := range settings {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
		return cmd
	}, ready: func() error {
		_, err := temporal.CheckHealth(t.Context(), nil)
		return err
	}}
	s.start()
	return s, []string{
		"TEMPORAL_ADDRESS=" + address, "TEMPORAL_TLS=true", "TEMPORAL_TLS_SERVER_NAME=" + serverName,
		"TEMPORAL_TLS_SERVER_CA_CERT_PATH=" + cert,
		"TEMPORAL_TLS_CLIENT_CERT_PATH=" + cert, "TEMPORAL_TLS_CLIENT_KEY_PATH=" + key,
	}, temporal
}

const serverName = "temporal.test"

// certify makes one certificate that is its own authority, and serves both ends.
func certify(t *testing.T, folder string) (certFile, keyFile string, _ *tls.Config) {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	rig.Must(t, err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: serverName}, DNSNames: []string{serverName}, NotBefore: time.Now().Add(-time.Hour),
		NotAfter: time.Now().Add(time.Hour),
		IsCA:     true, BasicConstraintsValid: true,
	}
	der, certErr := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	keyPEM, keyErr := keyutil.MarshalPrivateKeyToPEM(key)
	certPEM := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
	certFile, keyFile = filepath.Join(folder, "tls.crt"), filepath.Join(folder, "tls.key")
	pair, err := tls.X509KeyPair(certPEM, keyPEM)
	rig.Must(t, errors.Join(certErr, keyErr, err, os.WriteFile(certFile, certPEM, 0o600),
		os.WriteFile(keyFile, keyPEM, 0o600)))
	roots := x509.NewCertPool()
	roots.AddCert(pair.Leaf)
	return certFile, keyFile, &tls.Config{Certificates: []tls.Certificate{pair}, RootCAs: roots, ServerName: serverName}
}
