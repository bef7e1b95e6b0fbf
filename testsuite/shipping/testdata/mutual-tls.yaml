httpsProxy: http://proxy.example:3128
temporal:
  address: temporal.example:7233
  tls: {caSecret: temporal-ca, clientCertSecret: temporal-client, serverName: frontend.example}
