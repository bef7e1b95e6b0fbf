# aksflow with Temporal on PostgreSQL. It acts on the cluster in your kubeconfig.
#
#   make image VERSION=local ARCH=$(go env GOARCH) && docker load -i dist/aksflow-image.tar
#   RUN_AS=$(id -u) docker compose up
#
# Temporal has no login, so its ports are published on loopback only.
name: aksflow

x-aksflow: &aksflow
  image: aksflow:local
  # No registry has it, and another image of that name must not get the kubeconfig.
  pull_policy: never
  # The owner of the kubeconfig, who alone can read it.
  user: ${RUN_AS:-1000}
  environment:
    KUBECONFIG: /kubeconfig
    TEMPORAL_ADDRESS: temporal:7233
  volumes:
    - type: bind
      source: ${KUBECONFIG:-~/.kube/config}
      target: /kubeconfig
      read_only: true
      bind: {create_host_path: false}
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped

services:
  postgres:
    image: postgres:16
    environment:
      POSTGRES_USER: temporal
      POSTGRES_PASSWORD: &password ${POSTGRES_PASSWORD:-temporal}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, because the server that initialises the volume has only a socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=temporal]
      interval: 2s
      retries: 60
    restart: unless-stopped

  # Runs at every start, and so also upgrades the schema.
  schema:
    image: &tools temporalio/admin-tools:1.31.2
    depends_on:
      postgres: {condition: service_healthy}
    environment:
      SQL_PASSWORD: *password
    entrypoint: [sh, -ec]
    command:
      - |
        sql() { temporal-sql-tool --plugin postgres12 --ep postgres -p 5432 -u temporal --db "$$@"; }
        prepare() {
          sql "$$1" create
          sql "$$1" setup-schema -v 0.0
          sql "$$1" update-schema -d "/etc/temporal/schema/postgresql/v12/$$2/versioned"
        }
        prepare temporal temporal
        prepare temporal_visibility visibility

  temporal:
    image: temporalio/server:1.31.2
    depends_on:
      schema: {condition: service_completed_successfully}
    environment:
      DB: postgres12
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: temporal
      POSTGRES_PWD: *password
      BIND_ON_IP: 0.0.0.0
      DYNAMIC_CONFIG_FILE_PATH: /etc/temporal/dynamic.yaml
      LOG_LEVEL: warn
    configs:
      - {source: temporal, target: /etc/temporal/dynamic.yaml}
    ports:
      - 127.0.0.1:7233:7233
    healthcheck:
      # The image has no temporal command.
      test: [CMD, nc, -z, 127.0.0.1, "7233"]
      interval: 2s
      retries: 60
    restart: unless-stopped

  namespace:
    image: *tools
    depends_on:
      temporal: {condition: service_healthy}
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    entrypoint: [sh, -ec]
    command:
      - |
        temporal operator namespace describe --namespace default >/dev/null 2>&1 ||
          temporal operator namespace create --namespace default --retention 720h
    # The port opens a moment before the server answers.
    restart: on-failure:10

  ui:
    image: temporalio/ui:2.52.0
    depends_on:
      temporal: {condition: service_healthy}
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      # Over plain HTTP some browsers drop the cookie, and then Reset and Cancel fail.
      TEMPORAL_CSRF_COOKIE_INSECURE: "true"
    ports:
      - 127.0.0.1:8233:8080
    restart: unless-stopped

  # Neither depends on Temporal: both wait for it, and the starter keeps the
  # 10-second rule meanwhile.
  starter:
    <<: *aksflow
    command: [starter]

  worker:
    <<: *aksflow
    command: [worker]
    deploy:
      replicas: 2

configs:
  temporal:
    # The server does not start without this file. One partition spares tasks a hop, and an eager activity skips the queue.
    content: |
      system.enableActivityEagerExecution: [{value: true}]
      matching.numTaskqueueReadPartitions: [{value: 1}]
      matching.numTaskqueueWritePartitions: [{value: 1}]
      frontend.enableServerVersionCheck: [{value: false}]

volumes:
  postgres:
