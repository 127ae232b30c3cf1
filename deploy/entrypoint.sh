#!/bin/sh
# Gives a new data volume its settings and a certificate, and then runs the container's command.
# A container is reached over a network, and a site sends no password over one without TLS.
set -eu
umask 077
name=${WARDSIGHT_HOSTNAME:-localhost}

case $name in
  *[!A-Za-z0-9.-]*)
    echo "error: WARDSIGHT_HOSTNAME: give a name or an IPv4 address alone, such as ward4.example" >&2
    exit 2 ;;
  *[!0-9.]*) subject="DNS:$name" ;;
  *) subject="IP:$name" ;;
esac

if [ ! -e certificate.pem ] && [ ! -e key.pem ]; then
  # Apple's devices trust no server's certificate that lasts longer than 825 days.
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -days 825 -subj /CN=wardsight \
    -addext "subjectAltName=$subject" -addext extendedKeyUsage=serverAuth \
    -addext basicConstraints=critical,CA:FALSE -keyout key.pem -out certificate.pem
fi

if [ ! -e site.toml ]; then
  cat > site.toml <<SETTINGS
cameras = []

# The container's published port and its health check rely on this host, on port 8470 and on TLS.
[http]
host = "0.0.0.0"
certificate = "certificate.pem"
key = "key.pem"
url = "https://$name:8470"
SETTINGS
fi

exec "$@"
