package emulator

// rotateCertificates replaces the CA, and rebuilds every node.
func (c *call) rotateCertificates() *reply {
	cl := c.cluster
	if refused := cl.checkIdle(anyOperation); refused != nil {
		return refused.reply()
	}
	return c.accepted(c.startOnWholeCluster("RotatingClusterCertificates", func() {
		cl.credential = nil
		for _, p := range cl.pools {
			p.rolls++
		}
	}))
}

// resetPrincipal stores a secret, and upgrades the image of every pool.
func (c *call) resetPrincipal() *reply {
	cl := c.cluster
	sent, err := parseObject(c.body)
	switch refused := cl.checkWritable(anyOperation); {
	case err != nil:
		return invalidContent(err).reply()
	case refused != nil:
		return refused.reply()
	case cl.spec.hasManagedIdentity():
		return badRequest("BadRequest", "Updating service principal profile is not allowed on MSI cluster.").reply()
	case text(sent, "clientId") == "" || text(sent, "secret") == "":
		return invalidParameter("The service principal needs a client ID and a secret.").reply()
	}
	return c.accepted(c.startOnWholeCluster("RefreshingServicePrincipalProfile", func() {
		cl.secret = text(sent, "secret")
		cl.spec.Properties.ServicePrincipalProfile.ClientID = text(sent, "clientId")
		cl.doc = with(cl.doc, "properties.servicePrincipalProfile.clientId", text(sent, "clientId"))
		for _, p := range cl.pools {
			p.properties = with(p.properties, "nodeImageVersion", c.sub.latestImage())
			p.rolls++
		}
	}))
}
