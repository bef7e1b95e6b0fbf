package emulator

import (
	"cmp"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
)

const kubeconfigFormat = `apiVersion: v1
clusters:
- cluster:
    certificate-authority-data: %[1]s
    server: https://%[2]s:443
  name: %[3]q
contexts:
- context:
    cluster: %[3]q
    user: %[4]q
  name: %[3]q
current-context: %[3]q
kind: Config
preferences: {}
users:
- name: %[4]q
  user:
    client-certificate-data: %[5]s
    client-key-data: %[6]s
    token: %[7]s
`

// credential is what a cluster's kubeconfigs hold. It is made on first use.
type credential struct {
	authority, client *keyPair
	token             string
}

func newCredential() (*credential, error) {
	authority, err := newKeyPair(authorityTemplate("ca"), nil)
	if err != nil {
		return nil, err
	}
	client, err := newKeyPair(&x509.Certificate{
		Subject:     pkix.Name{CommonName: "masterclient", Organization: []string{"system:masters"}},
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	}, authority)
	return &credential{authority: authority, client: client, token: rand.Text()}, err
}

func (c *call) adminCredential() *reply {
	if c.cluster.spec.Properties.DisableLocalAccounts {
		return badRequest("BadRequest",
			"Getting static credential is not allowed because this cluster is set to disable local accounts.").reply()
	}
	return c.kubeconfig("clusterAdmin")
}

func (c *call) userCredential() *reply { return c.kubeconfig("clusterUser") }

func (c *call) kubeconfig(role string) *reply {
	cl, base := c.cluster, base64.StdEncoding.EncodeToString
	if cl.credential == nil {
		made, err := newCredential()
		if err != nil {
			return refuse(http.StatusInternalServerError, "InternalServerError",
				"Creating the cluster's certificates failed: %v.", err).reply()
		}
		cl.credential = made
		// A leak may hold the key as the kubeconfig has it, or decoded.
		firstKeyLine := strings.Split(string(made.client.keyPEM), "\n")[1]
		c.sub.secrets = append(c.sub.secrets, base(made.client.keyPEM), firstKeyLine, made.token)
	}
	kubeconfig := fmt.Sprintf(kubeconfigFormat,
		base(cl.credential.authority.certPEM), cmp.Or(text(cl.doc, "properties.privateFQDN"), cl.spec.Properties.FQDN),
		cl.name, role+"_"+cl.group+"_"+cl.name,
		base(cl.credential.client.certPEM), base(cl.credential.client.keyPEM), cl.credential.token)
	return jsonReply(http.StatusOK, object{
		"kubeconfigs": []object{{"name": role, "value": base([]byte(cmp.Or(cl.kubeconfig, kubeconfig)))}},
	})
}

// SetKubeconfig gives a cluster the kubeconfig of a real API server, in place of one that leads nowhere.
func (sub *Subscription) SetKubeconfig(group, name, kubeconfig string) error {
	return sub.changeCluster(group, name, func(cl *cluster) error {
		cl.kubeconfig = kubeconfig
		return nil
	})
}
