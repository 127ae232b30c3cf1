# Runs a site. Settings and secrets go in `.env` beside this file; docs/install.md has the steps.
name: wardsight

services:
  site:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
      args:
        EXTRAS: ${WARDSIGHT_EXTRAS:-}
    restart: unless-stopped
    init: true
    stop_grace_period: 1m
    ports:
      # Docker's published ports bypass most firewalls, so only this machine is served until you say otherwise.
      - ${WARDSIGHT_LISTEN:-127.0.0.1}:8470:8470
    env_file:
      - path: .env
        required: false
    volumes:
      - data:/var/lib/wardsight
      - weights:/var/cache/wardsight
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    ulimits:
      core: 0 # a core file would hold camera pictures
      nofile: 16384
    logging:
      driver: local # rotates its files

volumes:
  data:
  weights:
