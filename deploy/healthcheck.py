"""Exit with status 0 if the site in this container works, even with a camera down, and with 1 if it does not."""

import ssl
import sys
from http.client import HTTPException, HTTPSConnection

# The certificate is for the name that users type. Nothing secret is sent, and nothing leaves the container.
unverified = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
unverified.check_hostname, unverified.verify_mode = False, ssl.CERT_NONE
site = HTTPSConnection("127.0.0.1", 8470, timeout=10, context=unverified)
try:
    site.request("GET", "/health")
    answer = site.getresponse()
except (OSError, HTTPException) as error:
    sys.exit(f"the site does not answer: {error}")
print(answer.read().decode())
sys.exit(answer.status != 200)
