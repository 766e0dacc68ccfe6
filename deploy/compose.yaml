# One shop. Run ./configure first. Put your own additions in compose.override.yaml. See docs/deployment.md.

x-service: &service
  restart: unless-stopped
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local # it rotates, unlike the default

x-shopsync: &shopsync
  <<: *service
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  init: true
  read_only: true
  cap_drop: [ALL]
  environment:
    SHOPSYNC_SECRETS_DIR: /run/secrets
    SHOPSYNC_REDIS_URL: redis://redis:6379/0
    SHOPSYNC_HTTP__TRUSTED_PROXIES: '["${NETWORK:-172.29.80}.2"]'
  secrets: [store_url, admin_token, shop__database_url, shop__webhook_secret, feed__tokens__site]
  volumes:
    - { type: bind, source: ./shopsync.toml, target: /etc/shopsync/shopsync.toml, read_only: true }
    # On disk, since uploads and imports spool up to a gigabyte each.
    - { type: volume, target: /tmp }
  networks: [default, storage]
  extra_hosts: ["host.docker.internal:host-gateway"]
  depends_on:
    mariadb: { condition: service_healthy }
    redis: { condition: service_healthy }
  # Requests under way get 10 seconds, and a worker must reach the store to hand its run back.
  stop_grace_period: 30s

services:
  api:
    <<: *shopsync
    command: [serve, --host, 0.0.0.0, --port, "8000"]

  worker:
    <<: *shopsync
    command: [worker]
    deploy:
      replicas: 2
    healthcheck:
      disable: true # it has no port; /status counts the workers

  mariadb:
    <<: *service
    image: mariadb:10.11
    environment:
      MARIADB_DATABASE: shopsync
      MARIADB_USER: shopsync_store
      MARIADB_PASSWORD_FILE: /run/secrets/mariadb_password
      MARIADB_ROOT_PASSWORD_FILE: /run/secrets/mariadb_root_password
      MARIADB_ROOT_HOST: localhost
      MARIADB_AUTO_UPGRADE: "1"
    secrets: [mariadb_password, mariadb_root_password]
    volumes: ["store:/var/lib/mysql"]
    networks: [storage]
    healthcheck:
      test: [CMD, healthcheck.sh, --connect, --innodb_initialized]
      interval: 5s
      start_period: 120s
    stop_grace_period: 60s

  redis:
    <<: *service
    image: redis:7-alpine
    # Its jobs only name work that is in the store, so it keeps nothing.
    command: [redis-server, --port, "6379", --save, "", --appendonly, "no"]
    user: redis
    read_only: true
    cap_drop: [ALL]
    networks: [storage]
    healthcheck:
      test: [CMD, redis-cli, -p, "6379", ping]
      interval: 5s

  # With depends_on it would be stopped before the API, and wait on long polls that are yet to be answered.
  proxy:
    <<: *service
    image: caddy:2
    environment:
      DOMAIN: ${DOMAIN:?run ./configure first}
      API: api:8000
    ports: ["80:80", "443:443"]
    read_only: true
    cap_drop: [ALL]
    cap_add: [NET_BIND_SERVICE]
    volumes:
      - { type: bind, source: ./Caddyfile, target: /etc/caddy/Caddyfile, read_only: true }
      - certificates:/data
    tmpfs: [/config]
    networks:
      default:
        ipv4_address: ${NETWORK:-172.29.80}.2
    stop_grace_period: 30s

networks:
  default:
    ipam:
      config:
        - subnet: ${NETWORK:-172.29.80}.0/24
          gateway: ${NETWORK:-172.29.80}.1
          # No other container can be given the proxy's address, which the API trusts.
          ip_range: ${NETWORK:-172.29.80}.128/25
  storage:
    internal: true

volumes:
  store:
  certificates:

secrets:
  store_url: { file: ./secrets/store_url }
  admin_token: { file: ./secrets/admin_token }
  shop__database_url: { file: ./secrets/shop__database_url }
  shop__webhook_secret: { file: ./secrets/shop__webhook_secret }
  feed__tokens__site: { file: ./secrets/feed__tokens__site }
  mariadb_password: { file: ./secrets/mariadb_password }
  mariadb_root_password: { file: ./secrets/mariadb_root_password }
